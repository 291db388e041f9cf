import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import chainsieve
from chainsieve.errors import InputError
from chainsieve.models.files import load_model

DAY = 86_400
MONDAY = 1_704_067_200  # 2024-01-01


@pytest.fixture(scope="module")
def table():
    """Synthetic: 12 steps. At step 9 fraud stops showing in `a`, shows in `b`, and `size` jumps."""
    random = np.random.default_rng(0)
    step = np.repeat(np.arange(1, 13), 150)
    fraud, late = random.random(len(step)) < 0.2, step >= 9
    a, b, size = random.normal(size=(3, len(step)))
    columns = {"a": a + 6 * (fraud & ~late), "b": b + 6 * (fraud & late), "size": size + 3 * late}
    ids = [f"tx{number}" for number in range(len(step))]
    return pl.DataFrame({"id": ids, "step": step, **columns, "label": fraud.astype(int)})


def walk(table, **options):
    return chainsieve.walk_forward(table, time="step", recipe=LogisticRegression(), **options)


def test_a_frozen_model_fails_after_the_change(table):
    rows = walk(table, retrain="never")
    assert rows["period"].to_list() == [7, 8, 9, 10, 11, 12]
    assert set(rows["trained_from"]) == {1} and set(rows["trained_to"]) == {6}
    assert rows["fraud_f1"][:2].min() > 0.95 and rows["fraud_f1"][2:].max() < 0.15
    assert rows["alarm"].to_list() == [False] * 2 + [True] * 4


def test_figures_are_those_of_a_model_fitted_to_the_window_alone(table):
    row = walk(table, window=2, delay=1, start=11).row(0, named=True)
    assert (row["period"], row["trained_from"], row["trained_to"]) == (11, 8, 9)
    seen, unseen = (table.filter(pl.col("step").is_in(steps)) for steps in ([8, 9], [11]))
    columns = ["a", "b", "size"]
    flagged = LogisticRegression().fit(seen[columns], seen["label"]).predict(unseen[columns]) == 1
    fraud = unseen["label"].to_numpy() == 1
    assert (row["caught"], row["false_alarms"]) == (sum(flagged & fraud), sum(flagged & ~fraud))
    assert (row["tested"], row["fraud"]) == (150, fraud.sum())


def test_retraining_recovers_but_cannot_foresee(table):
    rows = walk(table, window=1)
    assert rows["trained_from"].to_list() == rows["trained_to"].to_list() == [6, 7, 8, 9, 10, 11]
    assert rows["fraud_f1"][2] < 0.15 and rows["fraud_f1"][3:].min() > 0.95
    assert walk(table)["trained_from"].to_list() == [1] * 6


@pytest.mark.parametrize(("delay", "ends"), [(0, [6, 6, 6, 9, 9, 9]), (1, [5, 5, 5, 5, 9, 9])])
def test_an_alarm_retrains_once_its_labels_are_known(table, delay, ends):
    assert walk(table, retrain="drift", window=1, delay=delay)["trained_to"].to_list() == ends


def test_periods_without_fraud_or_labels_have_no_figures_and_train_nothing(table):
    label = pl.when(pl.col("step") == 7).then(0).when(pl.col("step") != 8).then("label")
    rows = walk(table.with_columns(label=label), window=1)
    assert rows["tested"][:3].to_list() == [150, 0, 150]
    assert rows["fraud_f1"][:2].to_list() == [None, None]
    assert rows["trained_to"][:4].to_list() == [6, 6, 6, 9]


def test_out_saves_a_model_of_the_latest_window(table, tmp_path):
    walk(table, window=3, out=tmp_path / "m.chainsieve")
    model = load_model(tmp_path / "m.chainsieve")
    assert model.provenance["rows"] == 450
    old, new = model.predictor.scores([[6, 0, 3], [0, 6, 3]])
    assert old < 0.5 < new


def test_drift_needs_no_label_column_and_never_reads_one(table):
    rows = chainsieve.drift(table.drop("label"), time="step")
    assert rows["alarm"].to_list() == [False] * 2 + [True] * 4
    assert rows["reasons"][2].startswith("size is at most")
    assert chainsieve.drift(table.with_columns(label=pl.col("step") - 2), time="step").equals(rows)


@pytest.mark.parametrize(
    "spelled",
    [
        lambda seconds: seconds,
        lambda seconds: seconds * 1000,
        lambda seconds: pl.from_epoch(seconds).dt.to_string("%Y-%m-%d %H:%M:%S"),
    ],
    ids=["seconds", "milliseconds", "text"],
)
def test_dates_are_divided_into_calendar_periods(table, spelled):
    seconds = MONDAY + (pl.col("step") - 1) * 7 * DAY + pl.int_range(pl.len()) % 7 * DAY
    dated = table.with_columns(step=spelled(seconds))
    rows = chainsieve.drift(dated, time="step", start="2024-02-19")
    assert [str(start.date()) for start in rows["period"][:2]] == ["2024-02-19", "2024-02-26"]
    assert rows["alarm"].to_list() == [False] + [True] * 4
    assert chainsieve.drift(dated, time="step", period="month")["rows"].len() == 2


def test_many_distinct_numbers_get_round_periods(table):
    blocks = table.with_columns(step=800_000 + pl.int_range(pl.len()))
    assert chainsieve.drift(blocks, time="step")["period"][:2].to_list() == [800_900, 800_950]
    assert chainsieve.drift(blocks, time="step", period=1000)["rows"].to_list() == [800]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": 1}, "after the first period, 1"),
        ({"start": 13}, "no later than the last, 12"),
        ({"start": "2024-01-01"}, "must be a number"),
        ({"period": 0}, "more than 0"),
        ({"period": 100}, "1 period"),
        ({"delay": 6}, "lack fraud or ordinary"),
        ({"window": 0}, "at least 1"),
        ({"retrain": "daily"}, "always, drift or never"),
    ],
)
def test_bad_options_are_named(table, options, message):
    with pytest.raises(InputError, match=message):
        walk(table, **options)


def test_label_next_points_at_the_new_pattern(table):
    partly = table.with_columns(label=pl.when(pl.col("step") < 8).then("label"))
    picks = chainsieve.label_next(partly, time="step", count=20, recipe=LogisticRegression())
    steps = picks.join(table, on="id")["step"]
    assert picks["rank"].to_list() == list(range(1, 21)) and picks["id"].n_unique() == 20
    assert steps.min() >= 8 and (steps >= 9).sum() >= 16
    with pytest.raises(InputError, match="no unlabelled row"):
        chainsieve.label_next(table)


def test_the_commands(cli, table, tmp_path):
    file, model, page = (tmp_path / name for name in ("t.csv", "m.chainsieve", "walk.html"))
    table.with_columns(label=pl.when(pl.int_range(pl.len()) % 9 > 0).then("label")).write_csv(file)
    common = (file, "--time", "step")
    assert cli("walk-forward", *common, "--retrain", "never", "--out", model, "-o", page).code == 0
    # Three measures in each of six periods.
    assert page.read_text().count("<circle") == 18 and "size is at most" in page.read_text()
    assert cli("drift", *common, "--start", 9, "--format", "json").rows[0]["alarm"] is True
    picks = cli("label-next", *common, "--model", model, "--start", 12, "--format", "json").rows
    assert {pick["id"] for pick in picks} == {f"tx{n}" for n in range(1650, 1800) if n % 9 == 0}
    refused = cli("drift", file)
    assert refused.code == 2 and "--time" in refused.err


def test_leaks_are_repaired_as_in_evaluate(table):
    leaky = table.with_columns(note=pl.when(pl.col("label") == 0).then(pl.col("a") * 0 + 5))
    options = {"time": "step", "recipe": "bitcoin", "retrain": "never", "start": 9}
    leaky = leaky.drop("a")
    assert chainsieve.walk_forward(leaky, keep_leaks=True, **options)["fraud_f1"].min() == 1
    assert chainsieve.walk_forward(leaky, **options)["fraud_f1"].max() < 0.4
