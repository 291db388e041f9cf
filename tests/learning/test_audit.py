import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import chainsieve
from tests.learning.tables import accounts, blanked

TABLE = accounts(600)
FRAUD, ROW = pl.col("flag") == 1, pl.int_range(pl.len())
NOISE = pl.Series(np.random.default_rng(5).random(600))
FEATURES = ["sent", "mean amount", "days", "tokens"]
SECONDS = (1.5e9 + 1e8 * NOISE + 7e7 * pl.col("flag")).cast(pl.Int64)


def found(table, **options):
    rows = chainsieve.audit(table, label="flag", **options).rows
    return set(rows.select("finding", "column").iter_rows())


@pytest.mark.parametrize("rows", [30, 200, 5000])
@pytest.mark.parametrize("seed", range(4))
def test_clean_data_gives_no_findings(rows, seed):
    random = np.random.default_rng(seed + 100)
    table = accounts(rows, seed).with_columns(
        pl.Series("patchy", np.where(random.random(rows) < 0.2, np.nan, random.random(rows))),
        pl.Series("wei", random.lognormal(21, 1, rows).round()) * (1 + pl.col("flag")),
        pl.Series("seen", random.integers(1_500_000_000, 1_700_000_000, rows)),
        pl.Series("kind", random.choice(["wallet", "contract"], rows)),
    )
    assert found(table) == set()


def test_rows_that_are_equal_by_chance_are_not_repeats():
    flags = np.random.default_rng(0).integers(0, 2, (500, 4))
    assert found(pl.DataFrame(flags, ["flag", "a", "b", "c"])) == set()


LEAKS = {
    "blanks": (blanked(TABLE), {("blanks", "tokens")}),
    "blank text": (
        TABLE.with_columns(note=pl.when(~FRAUD | (NOISE < 0.5)).then(pl.col("address"))),
        {("blanks", "note")},
    ),
    "one value": (
        TABLE.with_columns(days=pl.when(FRAUD & (NOISE < 0.3)).then(77.7).otherwise("days")),
        {("single-value", "days")},
    ),
    "rising column": (
        TABLE.with_columns(reports=pl.col("flag") + NOISE),
        {("separating-column", "reports")},
    ),
    "middle band": (
        TABLE.with_columns(band=pl.when(FRAUD).then(NOISE).otherwise(NOISE + (ROW % 2) * 4 - 2)),
        {("separating-column", "band")},
    ),
    "hidden timestamp": (
        TABLE.with_columns(gap=pl.when(ROW % 4 == 0).then(ROW).otherwise(SECONDS)),
        {("dates", "gap")},
    ),
    "date text": (
        TABLE.with_columns(opened=pl.from_epoch(SECONDS).dt.to_string("%Y-%m-%d")),
        {("dates", "opened")},
    ),
    "sorted": (TABLE.sort("flag"), {("row-order", None)}),
    "short blocks": (TABLE.sort(ROW // 20, "flag"), {("row-order", None)}),
    "repeats": (pl.concat([TABLE, TABLE[:9]]), {("repeated-ids", None), ("repeated-rows", None)}),
    "conflicts": (
        pl.concat([TABLE, TABLE[:9].with_columns(flag=1 - pl.col("flag"))]).drop("address"),
        {("repeated-rows", None), ("label-conflicts", None)},
    ),
}


@pytest.mark.parametrize("name", LEAKS)
def test_each_planted_leak_is_found_and_nothing_else(name):
    table, expected = LEAKS[name]
    assert found(table) == expected


def test_empty_rows_are_left_out_of_training_and_score_as_unknown():
    empty = TABLE.select(FRAUD & (NOISE < 0.25)).to_series()
    table = TABLE.with_columns(pl.col(FEATURES) * ~empty)
    trained = chainsieve.train(table, recipe="logistic-regression")
    assert trained.study.findings[0].id == "empty-rows"
    assert trained.model.provenance["rows"] == 600 - empty.sum()
    verdicts = chainsieve.score(table, model=trained.model)["verdict"]
    assert (verdicts == "unknown").to_list() == empty.to_list()


def test_the_command_can_fail_a_build(cli, tmp_path):
    blanked(TABLE).write_csv(leaky := tmp_path / "leaky.csv")
    TABLE.write_csv(clean := tmp_path / "clean.csv")
    assert cli("audit", leaky, "--label", "flag", "--fail-on", "high").code == 1
    assert cli("audit", clean, "--fail-on", "elevated", "--format", "json").rows == []


def test_finds_the_known_leaks_of_the_public_tables(data):
    def sizes(name):
        rows = chainsieve.audit(data / "tables" / name, label="flag").rows
        return set(rows.select("finding", "column", "rows").iter_rows())

    assert sizes("transaction_dataset.csv") >= {
        ("blanks", "Total ERC20 tnxs", 829),
        ("single-value", "Total ERC20 tnxs", 4399),
        ("empty-rows", "total transactions (including tnx to create contract", 529),
        ("repeated-ids", None, 25),
    }
    assert ("dates", "maxTimeBetweenRecTnx", 8808) in sizes("eth_illicit_features.parquet")


def test_the_commands_that_fit_nothing_start_without_scikit_learn():
    program = (
        "import sys, chainsieve; chainsieve.audit, chainsieve.drift, chainsieve.evaluate; "
        "assert not {'sklearn', 'scipy.stats'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
