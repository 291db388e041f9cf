"""Saved models on new labels, held-out scores, and recipes side by side."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import chainsieve
from tests.learning.tables import accounts, figures

TABLE, NEW = accounts(), accounts(600, seed=5)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "mine.chainsieve"
    chainsieve.train(TABLE, recipe="logistic-regression", out=path)
    return path


def test_a_saved_model_is_measured_by_the_scores_and_verdicts_that_it_gives(model, caplog):
    found = figures(chainsieve.evaluate(NEW, model=model))
    scored, fraud = chainsieve.score(NEW, model=model), NEW["flag"] == 1
    assert found["roc_auc"] == pytest.approx(roc_auc_score(fraud, scored["score"]))
    assert found["recall_at_elevated"] == (scored["verdict"].filter(fraud) != "low").mean() > 0
    assert found["fpr_at_high"] == (scored["verdict"].filter(~fraud) == "high").mean()
    assert found["train_seconds"] is None
    assert "was trained on" not in caplog.text


def test_rows_that_the_model_has_seen_or_cannot_judge_are_counted(model, caplog):
    blank = NEW[:3].select("address", "flag")
    result = chainsieve.evaluate(
        pl.concat([TABLE[:50], blank, NEW[3:]], how="diagonal"), model=model
    )
    assert "Left out 3 rows" in caplog.text and "was trained on 50 of these 647" in caplog.text
    assert not {51, 52, 53} & set(result.scores["row"])


def test_the_command_takes_several_models_and_reports_no_local_path(cli, model, tmp_path):
    NEW.write_csv(path := tmp_path / "new.csv")
    arguments = ("evaluate", path, "--model", model, "--model", model)
    assert cli(*arguments).out.split()[:4] == ["metric", *["mine.chainsieve"] * 2, "#2"]
    assert cli(*arguments, "--output", tmp_path / "report.html").code == 0
    page = (tmp_path / "report.html").read_text()
    assert "Models tested on new.csv" in page and str(tmp_path.parent) not in page


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--recipe", "knn"], "give no recipe"),
        (["--folds", 3], "--folds is for recipes"),
        (["--model", "accounts"], "judges account histories"),
        (["--model", "absent"], "cannot read the model"),
        (["--scores", "new.csv"], "name another file for --scores"),
    ],
)
def test_what_does_not_go_with_a_saved_model(cli, model, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    NEW.write_csv("new.csv")
    run = cli("evaluate", "new.csv", "--model", model, *options)
    assert run.code == 2 and cause in run.err


def test_held_out_scores_name_the_rows_of_the_file(cli, tmp_path):
    unlabelled = accounts(20, seed=2).with_columns(flag=None)
    table = pl.concat([unlabelled, TABLE[:1], TABLE], how="vertical_relaxed")
    table.write_csv(tmp_path / "table.csv")
    options = ("--recipe", "random-forest", "--out", tmp_path / "model", "--format", "json")
    run = cli("train", tmp_path / "table.csv", *options, "--scores", tmp_path / "scores.parquet")
    scores = pl.read_parquet(tmp_path / "scores.parquet")
    assert scores["id"].to_list() == TABLE["address"].to_list()
    assert table[scores["row"] - 1]["address"].equals(scores["id"])
    assert set(scores["fold"]) == set(range(5))
    reported = next(row["value"] for row in run.rows if row["metric"] == "roc_auc")
    assert roc_auc_score(scores["label"], scores["score"]) == pytest.approx(reported, abs=1e-4)
    assert reported < 0.97  # A forest scores its own training rows perfectly.


def test_two_estimators_of_one_class_get_their_own_names_and_figures():
    stump, deep = (DecisionTreeClassifier(max_depth=depth) for depth in (1, 4))
    result = chainsieve.evaluate(TABLE, recipe=[stump, deep, stump], folds=2)
    names = [f"DecisionTreeClassifier(max_depth={end}" for end in ("1)", "4)", "1) #2")]
    assert result.comparison.columns == ["metric", *names]
    _, first, second, third = result.comparison.row(by_predicate=pl.col("metric") == "roc_auc")
    assert first == third != second
    folds = np.array(result.scores["fold"]).reshape(3, -1)
    assert (folds == folds[0]).all()
    named = chainsieve.evaluate(TABLE, recipe={"stump": stump, "near": "knn"}, folds=2)
    assert named.comparison.columns == ["metric", "stump", "near"]
