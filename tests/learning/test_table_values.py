"""Infinities, a spreadsheet's dates, and column names that a query would take for patterns."""

from pathlib import Path

import polars as pl
import pytest

import chainsieve
from tests.learning.tables import accounts

TABLE = accounts()
ISO, SERIAL = (Path(__file__).with_name(f"dates_{kind}.csv") for kind in ("iso", "serial"))
QUICK = {"recipe": "logistic-regression"}


@pytest.mark.parametrize("spelling", ["inf", "-Infinity", "1e999"])
def test_training_names_an_infinite_cell(cli, tmp_path, spelling):
    text = TABLE.cast(pl.String)
    text.with_columns(text["days"].scatter(7, spelling)).write_csv(path := tmp_path / "table.csv")
    run = cli("train", path, "--out", tmp_path / "model")
    assert run.code == 2 and f"row 9: days is '{spelling}'" in run.err
    assert cli("audit", path, "--drop", "days").code == 0


def test_a_value_too_large_for_the_models_is_reported(caplog):
    chainsieve.audit(TABLE.with_columns(TABLE["days"].clone().scatter(7, 2.0**256)))
    assert "Values beyond 1e+37 count as that much in days" in caplog.text


def test_a_row_with_an_infinity_is_unknown_and_the_others_are_scored():
    model = chainsieve.train(TABLE, **QUICK).model
    changed = TABLE.with_columns(TABLE["days"].clone().scatter(0, float("inf")))
    before, after = (chainsieve.score(table, model=model) for table in (TABLE, changed))
    assert after.row(0)[1:] == ("unknown", None, "days is infinite, which the model cannot judge")
    assert after[1:].equals(before[1:])


def test_serial_dates_are_left_out_as_written_ones_are():
    written, serial = chainsieve.audit(ISO), chainsieve.audit(SERIAL)
    assert serial.study.given.feature_names == written.study.given.feature_names == ("sent",)
    assert serial.rows.equals(written.rows) and "dates" in serial.rows["finding"]


def test_serial_dates_under_any_name_are_not_learned_if_they_tell_the_class():
    table = pl.read_csv(SERIAL)
    for name, features in (("x1", ("sent",)), ("gas used", ("gas used", "sent"))):
        model = chainsieve.train(table.rename({"first_seen": name}), **QUICK).model
        assert model.feature_names == features


@pytest.mark.parametrize("start", ["2021-01-01", 44197])
def test_serial_dates_as_the_time(start):
    written = chainsieve.drift(ISO, time="first_seen", period="quarter", start="2021-01-01")
    assert chainsieve.drift(SERIAL, time="first_seen", period="quarter", start=start).equals(
        written
    )
    dated = TABLE.with_columns(day=pl.int_range(pl.len()) + 43_900)
    tested = chainsieve.evaluate(dated, time="day", test_from=start, **QUICK)
    assert tested.scores["row"].to_list() == list(range(298, 401))


def test_block_heights_stay_numbers():
    table = TABLE.with_columns(block=pl.int_range(pl.len()) + 44_000)
    assert chainsieve.drift(table, time="block", period=100)["period"].to_list() == [44_200, 44_300]


@pytest.mark.parametrize("name", ["^a.*$", "*"])
@pytest.mark.parametrize("column", ["days", "kind", "seen", "note"])
def test_a_column_named_like_a_pattern_is_only_a_column(cli, tmp_path, name, column):
    place = pl.int_range(pl.len())
    table = TABLE.with_columns(
        kind=pl.format("k{}", place % 3),
        seen=(place + 18_000).cast(pl.Date),
        note=pl.format("n{}", place),
    )
    header, rest = table.write_csv().split("\n", 1)
    (path := tmp_path / "table.csv").write_text(f"{header.replace(column, name)}\n{rest}")
    quick = ("--recipe", "logistic-regression", "--folds", 2)
    assert cli("train", path, *quick, "--out", tmp_path / "model").code == 0
    scored = cli("score", path, "--model", tmp_path / "model", "--format", "json").rows
    plain = chainsieve.score(table, model=chainsieve.train(table, folds=2, **QUICK).model)
    assert [row["score"] for row in scored] == pytest.approx(plain["score"].to_list(), abs=1e-4)
    assert cli("drift", path, "--time", name if column == "seen" else "seen").code == 0
