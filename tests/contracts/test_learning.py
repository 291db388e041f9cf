"""The paper's features and samplers, and training on a user's own bytecode."""

import lzma
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import chainsieve
from chainsieve.contracts.analysis.opcodes import NAMES, instructions
from chainsieve.contracts.creators import CreatorFeatures
from chainsieve.contracts.fingerprints import near_copy_groups, sketch
from chainsieve.contracts.ngrams import OpcodeVectorizer
from chainsieve.learning import OutlierSampler
from chainsieve.models.files import model_from_bytes
from chainsieve.papers.onu import RECIPES
from tests.contracts.compiled import COMPILED, code

pytestmark = pytest.mark.usefixtures("scorer")

OPTIMISED = COMPILED.filter(build="optimised")


@pytest.mark.parametrize("lengths", [(1, 1), (2, 3), (1, 3)])
def test_n_grams_are_scikit_learns(lengths):
    codes = [*OPTIMISED["bytecode"], b"\x01", b""]
    texts = [" ".join(NAMES[byte] for byte in instructions(each)) for each in codes]
    ours = OpcodeVectorizer(lengths).fit(codes[:40])
    theirs = TfidfVectorizer(ngram_range=lengths, min_df=0.1, lowercase=False).fit(texts[:40])
    assert sorted(ours.get_feature_names_out()) == sorted(theirs.vocabulary_)
    columns = [theirs.vocabulary_[name] for name in ours.get_feature_names_out()]
    expected = theirs.transform(texts).toarray()[:, columns]
    np.testing.assert_allclose(ours.transform(codes), expected, atol=1e-6)


def test_a_contracts_own_label_never_reaches_its_creator_features():
    creators, labels = [["a"], ["A"], ["b"], [None], [None]], [1, 0, 1, 1, 1]
    features = CreatorFeatures()
    assert features.fit_transform(creators, labels).tolist() == [[1, 0], [1, 1], *[[0, 0]] * 3]
    assert features.transform([["a"], ["c"]]).tolist() == [[2, 1], [0, 0]]


def test_the_outlier_sampler_drops_uncommon_negatives_and_copies_rare_positives():
    negatives, positives = [0, 1, 2, 3, 4, 5, 101.5], [100, 101, 102, 103, 2.5]
    X, y = np.array(negatives + positives)[:, None], np.array([0] * 7 + [1] * 5)
    kept, _ = OutlierSampler(neighbours=3).fit_resample(X, y)
    assert kept.ravel().tolist() == [0, 1, 2, 3, 4, 5, 100, 101, 102, 103, *[2.5] * 4]


def test_a_copy_with_other_constants_joins_its_family():
    doubler = code("Doubler")
    copy = doubler.replace((10**16).to_bytes(7), (5 * 10**16).to_bytes(7))
    assert copy != doubler
    first, second, third = near_copy_groups(
        np.stack([*map(sketch, (doubler, copy, code("Escrow")))])
    )
    assert first == second != third


def test_train_takes_a_table_or_files_of_labelled_bytecode(cli, tmp_path):
    table = OPTIMISED.select("label", name="variant", bytecode=pl.col("bytecode").bin.encode("hex"))
    table.write_csv(tmp_path / "contracts.csv")
    table.select("label", file="name").write_csv(tmp_path / "labels.csv")
    (tmp_path / "code").mkdir()
    for _, name, text in table.iter_rows():
        (tmp_path / "code" / f"{name}.hex").write_text(text)
    for data in (
        [tmp_path / "contracts.csv"],
        [tmp_path / "code", "--labels", tmp_path / "labels.csv"],
    ):
        model = tmp_path / f"{len(data)}.chainsieve"
        rows = cli("train", *data, "--folds", 3, "--out", model, "--format", "json").rows
        assert next(row["value"] for row in rows if row["metric"] == "roc_auc") > 0.8
        judged = chainsieve.contract(
            [code("Doubler", "plain"), code("Escrow", "plain")], model=model
        )
        assert judged["score"][0] > 0.5 > judged["score"][1]
    assert "chainsieve contract" in cli("score", tmp_path / "labels.csv", "--model", model).err


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
def test_every_recipe_of_the_paper_trains_saves_and_scores(recipe, tmp_path):
    X = np.random.default_rng(0).normal(size=(400, 4))
    table = pl.DataFrame(X).with_columns(label=X[:, 0] + X[:, 1] > 0.6)
    trained = chainsieve.train(table, recipe=recipe.name, folds=2, out=tmp_path / "model")
    assert trained.rows.filter(metric="roc_auc")["value"].item() > 0.7
    scores = chainsieve.score(table.drop("label"), model=tmp_path / "model")["score"]
    assert scores.filter(table["label"]).mean() > scores.filter(~table["label"]).mean()


def test_reproduce_runs_on_the_table_and_on_real_contracts(data):
    rows = chainsieve.reproduce("onu", data, only=["naive-bayes", "decision-tree", "opcode"])
    f1 = {row[:2]: row[-1] for row in rows.filter(metric="fraud_f1").iter_rows()}
    assert len(f1) == 6
    assert f1["decision-tree", "paper"] > 0.85
    assert f1["opcode", "paper"] > f1["opcode", "clean"] > 0.3


def test_a_model_that_the_first_release_trained_gives_the_scores_that_it_gave_then():
    """It was trained on the optimised builds of the synthetic contracts."""
    packed = Path(__file__).with_name("cases") / "trained-by-0.1.0.chainsieve.xz"
    model = model_from_bytes(lzma.decompress(packed.read_bytes()))
    rows = chainsieve.contract([code("Doubler"), code("Escrow")], model=model)
    assert rows["score"].to_list() == pytest.approx([0.995, 0.082], abs=0.01)
    assert rows["kind"].to_list() == ["ponzi", None]
