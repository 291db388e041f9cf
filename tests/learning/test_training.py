import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import chainsieve
from chainsieve.learning import general_recipes, train_model
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.evaluation.splits import Split
from chainsieve.learning.recipes import DEFAULT
from chainsieve.models.files import load_model, save_model
from chainsieve.papers import chaosnet
from chainsieve.research.catalogue import load_dataset
from tests.learning.tables import accounts, blanked, figures

TABLE = accounts()
QUICK = ("--recipe", "logistic-regression")


@pytest.fixture
def csv(tmp_path):
    def write(table, name="table.csv", **options):
        table.write_csv(tmp_path / name, **options)
        return tmp_path / name

    return write


def lightened(recipe):
    """The recipe with few trees: what matters here is that it saves."""

    def shrink(estimator):
        for member in getattr(estimator, "members", []):
            shrink(member)
        for name, value in estimator.get_params().items():
            if name == "rounds" or name.endswith("n_estimators"):
                estimator.set_params(**{name: 15})
            elif name == "model":
                shrink(value)
        return estimator

    return replace(recipe, build=lambda seed: shrink(recipe.build(seed)))


@pytest.mark.parametrize(
    "recipe", [DEFAULT, *general_recipes.RECIPES, *chaosnet.RECIPES], ids=lambda recipe: recipe.name
)
def test_every_recipe_saves_and_scores_as_its_estimator_does(recipe, cli, csv, tmp_path):
    if recipe.name == "lstm":
        pytest.importorskip("torch")
    dataset = load_dataset(DataRequest([TABLE]))
    training = train_model(dataset, lightened(recipe), Split("holdout"))
    save_model(training.model, tmp_path / "model")
    unseen = accounts(150, seed=9).with_columns(pl.col("days").replace(pl.col("days").max(), None))
    rows = cli("score", csv(unseen), "--model", tmp_path / "model", "--format", "json").rows
    wanted = training.estimator.predict_proba(unseen.drop("address", "flag").to_numpy())[:, 1]
    assert np.mean(np.abs([row["score"] for row in rows] - wanted) < 1e-3) > 0.95
    assert [row["address"] for row in rows] == unseen["address"].to_list()
    assert all(row["reasons"] for row in rows)
    recipe.build(0).set_params(**{name: values[-1] for name, values in recipe.grid.items()})


def test_a_blank_leak_does_not_make_a_model_that_collapses_on_zeros():
    unseen = blanked(accounts(1000, seed=3))

    def recalls(**options):
        model = chainsieve.train(blanked(TABLE), recipe="xgboost", folds=2, **options).model
        scores = [chainsieve.score(t, model=model)["score"] for t in (unseen, unseen.fill_null(0))]
        return [(column.filter(unseen["flag"] == 1) > 0.5).mean() for column in scores]

    with_blanks, with_zeros = recalls()
    assert with_blanks == with_zeros > 0.7


def test_keep_leaks_shows_what_the_leak_was_worth():
    table = blanked(TABLE.with_columns(pl.col("tokens") * 2), share=1)
    leaky = chainsieve.evaluate(table, recipe="default", folds=2, keep_leaks=True)
    repaired = chainsieve.evaluate(table, recipe="default", folds=2)
    assert figures(leaky)["fraud_f1"] > 0.99 > 0.93 > figures(repaired)["fraud_f1"]


def test_leaking_blanks_with_no_real_zeros_and_dates_and_counters_are_not_features():
    table = blanked(TABLE.sort("flag"), "days").with_columns(
        serial=pl.int_range(pl.len()), seen=1_500_000_000 + pl.int_range(pl.len()) * 90_000
    )
    model = chainsieve.train(table, recipe="logistic-regression").model
    assert list(model.feature_names) == ["sent", "mean amount", "tokens"]


def test_thresholds_hold_on_new_rows_for_a_model_that_memorises():
    memoriser = KNeighborsClassifier(15, weights="distance")
    model = chainsieve.train(accounts(2000), recipe=memoriser).model
    ordinary = accounts(3000, seed=4).filter(flag=0)
    assert 0.002 < (chainsieve.score(ordinary, model=model)["verdict"] != "low").mean() < 0.025


def test_a_model_too_coarse_for_the_budget_never_calls_its_top_score_low(caplog):
    model = chainsieve.train(TABLE, recipe=KNeighborsClassifier(1)).model
    assert "flags nothing" in caplog.text
    rows = chainsieve.score(accounts(seed=1), model=model)
    assert set(rows.select("score", "verdict").rows()) == {(0, "low"), (1, "unknown")}


def test_columns_are_matched_by_name_and_categories_by_value(cli, csv, tmp_path):
    kind = pl.when((pl.col("flag") == 1) ^ (pl.int_range(pl.len()) % 8 == 0)).then(pl.lit("new"))
    table = TABLE.with_columns(kind=kind.otherwise(pl.lit("old")))
    assert cli("train", csv(table), "--out", tmp_path / "model", "--recipe", "xgboost").code == 0
    respelled = table.select(reversed(table.columns)).with_columns(
        pl.col("kind").str.to_uppercase().replace("NEW", "ＮＥＷ")
    )
    other = csv(respelled.rename({"mean amount": " Mean_Amount"}), "other.csv", separator=";")
    scored = chainsieve.score(table, model=tmp_path / "model")
    assert chainsieve.score(other, model=tmp_path / "model").equals(scored)
    assert scored["reasons"].str.contains("kind is new|kind is not old").any()
    refused = cli("score", csv(table.drop("days"), "less.csv"), "--model", tmp_path / "model")
    assert (refused.code, "'days'" in refused.err) == (2, True)


def test_reasons_name_the_column_that_makes_a_row_unusual():
    model = chainsieve.train(TABLE, recipe="logistic-regression").model
    row = pl.DataFrame({"sent": [45], "mean amount": [0.05], "days": [1.5], "tokens": [3]})
    ((identifier, verdict, _, reasons),) = chainsieve.score(row, model=model).rows()
    assert (identifier, verdict) == ("1", "high")
    assert "days is 1.5 (ordinary median " in reasons
    assert "tokens" not in reasons


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (pl.col("flag") == 1, {}),
        (pl.col("flag").cast(pl.Float64), {}),
        (pl.col("flag").replace_strict({0: "Normal", 1: " FRAUD"}), {}),
        (pl.col("flag").replace_strict({0: 1, 1: 2}), {"positive": "2"}),
    ],
)
def test_labels_as_people_write_them(labels, options):
    dataset = load_dataset(DataRequest([TABLE.with_columns(flag=labels)], **options))
    assert dataset.labels.tolist() == TABLE["flag"].to_list()


def test_several_files_are_one_table_and_blank_labels_are_not_trained_on():
    later = TABLE[200:].select(reversed(TABLE.columns))
    unlabelled = accounts(50, seed=2).with_columns(flag=None)
    parts = chainsieve.evaluate([TABLE[:200], later, unlabelled], recipe=GaussianNB())
    whole = chainsieve.evaluate(TABLE.to_pandas(), recipe=GaussianNB())
    assert figures(parts)["roc_auc"] == figures(whole)["roc_auc"] > 0.85


AS_TEXT = TABLE.cast(pl.String)
REFUSALS = [
    (TABLE, ["--label", "truth"], "has no label column 'truth'"),
    (TABLE.rename({"flag": "truth"}), [], "with --label"),
    (TABLE.filter(flag=0), [], "one class only"),
    (TABLE.clear(), [], "no labelled rows"),
    (TABLE.with_columns(pl.col("flag") + 1), [], "--positive"),
    (AS_TEXT.with_columns(AS_TEXT["days"].scatter(300, "many")), [], "row 302: days is 'many'"),
    (pl.concat([TABLE.filter(flag=0), TABLE.filter(flag=1)[:3]]), [], "too few rows for 5 folds"),
    (TABLE.select("address", "flag"), [], "no number columns"),
    (TABLE, ["--split", "time"], "--time"),
    (TABLE, ["--split", "grouped"], "--group"),
    (TABLE, ["--folds", "1"], "at least 2 folds"),
    (TABLE, ["--drop", "nothing"], "'nothing'"),
    (TABLE, ["--recipe", "xgbost"], "no recipe named 'xgbost'"),
    (TABLE, ["--recipe", "no_such_module:thing"], "cannot load"),
]


@pytest.mark.parametrize(("table", "options", "cause"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_bad_input_is_refused_before_any_fitting(table, options, cause, cli, csv, tmp_path):
    run = cli("train", csv(table), "--out", tmp_path / "model", *options)
    assert run.code == 2
    assert cause in run.err
    assert "Testing" not in run.err
    assert not (tmp_path / "model").exists()


def test_neither_the_model_nor_the_figures_overwrite_the_data(cli, csv, tmp_path):
    path = csv(TABLE)
    assert "is the training data" in cli("train", path, "--out", path).err
    assert "cannot write" in cli("train", path, "--out", tmp_path).err
    assert pl.read_csv(path).equals(TABLE)


def test_an_interrupted_run_leaves_the_old_model(cli, csv, tmp_path):
    class Interrupted(GaussianNB):
        def fit(self, X, y):
            if len(y) == TABLE.height:
                raise KeyboardInterrupt
            return super().fit(X, y)

        def as_predictor(self, background):
            return load_model(tmp_path / "model").predictor

        def predict_proba(self, X):
            fraud = self.as_predictor(X).scores(X)
            return np.column_stack([1 - fraud, fraud])

    chainsieve.train(TABLE, recipe="logistic-regression", out=tmp_path / "model")
    before = (tmp_path / "model").read_bytes()
    with pytest.raises(KeyboardInterrupt):
        chainsieve.train(TABLE, recipe=Interrupted(), out=tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == before


def test_your_own_estimator_from_a_file(cli, csv, tmp_path):
    (tmp_path / "mine.py").write_text("from sklearn.naive_bayes import GaussianNB as bayes\n")
    recipe = f"{tmp_path / 'mine.py'}:bayes"
    assert cli("train", csv(TABLE), "--recipe", recipe, "--out", tmp_path / "model").code == 0
    assert load_model(tmp_path / "model").provenance["recipe"] == "GaussianNB"


def test_tuning_is_recorded_and_a_second_run_reuses_its_trials(cli, csv, tmp_path, home):
    arguments = ("train", csv(TABLE), *QUICK, "--tune", "grid", "--split", "holdout")
    assert "Best of 5 candidates" in cli(*arguments, "--out", tmp_path / "model").err
    assert "model__C" in load_model(tmp_path / "model").provenance["tuned"]
    kept = {path: path.stat().st_mtime_ns for path in (home / "trials").iterdir()}
    again = cli(*arguments, "--out", tmp_path / "again", "--time-budget", "600")
    assert (len(kept), again.code) == (10, 0)
    assert {path: path.stat().st_mtime_ns for path in (home / "trials").iterdir()} == kept


def test_a_time_column_makes_the_split_by_time_and_is_no_feature():
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2025, 2, 3)).dt.to_string("%d.%m.%Y")
    result = chainsieve.evaluate(
        TABLE.with_columns(seen=days), recipe=GaussianNB(), time="seen", test_from="2025-01-01"
    )
    (evaluation,) = result.study.evaluations
    assert evaluation.rows.tolist() == list(range(366, 400))
    assert "seen" not in evaluation.dataset.feature_names


def test_the_learning_curve_rises_and_stops_where_the_data_does(cli, csv):
    rows = cli(
        "evaluate", csv(TABLE), "--learning-curve", "--recipe", "knn", "--format", "json"
    ).rows
    curve = {row["examples"]: row["value"] for row in rows if row["metric"] == "macro_f1"}
    assert list(curve) == [5, 10, 20, 50]
    assert curve[50] > curve[5]


def test_the_report_has_every_picture_and_keeps_names_as_text(cli, csv, tmp_path):
    table = blanked(TABLE).rename({"tokens": "<script>$\\x{$"})
    recipes = (*QUICK, "--recipe", "knn", "--folds", "2")
    assert cli("evaluate", csv(table), *recipes, "--output", tmp_path / "report.html").code == 0
    page = (tmp_path / "report.html").read_text()
    assert page.count("data:image/png") == 10
    assert "<script>" not in page
    assert "&lt;script&gt;" in page


def test_scoring_a_table_loads_no_training_library(csv, tmp_path):
    recipe = lightened(DEFAULT)
    chainsieve.train(TABLE, recipe=recipe, split="holdout", out=tmp_path / "model")
    code = (
        "import sys, chainsieve; chainsieve.score(sys.argv[1], model=sys.argv[2]); "
        "print(sorted({'sklearn', 'xgboost', 'pandas', 'torch'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, csv(TABLE), tmp_path / "model"]
    assert subprocess.check_output(command, text=True).strip() == "[]"
