import numpy as np
import pytest

from benchmarks.synthetic_elliptic import made_up_rows
from chainsieve.learning.estimators.fitting import fraud_scores
from chainsieve.learning.selection import CorrelationSelector
from chainsieve.models.convert import to_predictor
from chainsieve.models.files import model_bytes, model_from_bytes
from chainsieve.models.model import Model, Thresholds
from chainsieve.papers.elliptic_cfs import RECIPES, experiments
from chainsieve.papers.reproduction import run_paper
from chainsieve.research.catalogue import find_recipe


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
def test_every_recipe_learns_and_survives_saving(recipe):
    X, _ = made_up_rows(900)
    X = X[:, :8] * 16
    y = (X[:, 0] > 0.5).astype(int)
    X[::11, 3] = np.nan
    fitted = recipe.build(0).fit(X[:700], y[:700])
    scores = fraud_scores(fitted, X[700:])
    if "pca" not in recipe.name:
        assert np.corrcoef(scores, y[700:])[0, 1] > 0.6
    model = Model("table", tuple("abcdefgh"), to_predictor(fitted, X[:700]), Thresholds(0.5, 0.9))
    saved = model_from_bytes(model_bytes(model))
    np.testing.assert_allclose(saved.predictor.scores(X[700:]), scores, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("svm", {"kernel": "rbf"}),
        ("knn", {"n_neighbors": 7}),
        ("decision-tree", {"max_depth": 4}),
        ("logistic", {"random_state": 1}),
        ("random-forest", {"n_estimators": 50, "max_depth": 100, "random_state": 15}),
        ("mlp", {"hidden_layer_sizes": (165, 50), "activation": "logistic", "max_iter": 10}),
    ],
)
def test_table_1(name, settings):
    assert settings.items() <= find_recipe(f"elliptic-{name}").build(0)[-1].get_params().items()


def test_only_the_paper_protocol_selects_on_test_rows(pristine, monkeypatch):
    seen, fit = [], CorrelationSelector.fit
    monkeypatch.setattr(
        CorrelationSelector, "fit", lambda self, X, y: seen.append(X.shape) or fit(self, X, y)
    )
    run_paper("elliptic-cfs", pristine, ["knn-cfs"])
    classes = (pristine / "elliptic_txs_classes.csv").read_text().splitlines()[1:]
    known = [not line.endswith("unknown") for line in classes]
    assert seen == [(sum(known), 165), (sum(known[:340]), 165)]


def test_table_2_is_complete(pristine):
    table = [e for e in experiments(pristine) if e.published["macro_f1"] is not None]
    assert len({e.model for e in table}) == 10 and len(table) == 20


def test_reproduce_on_the_real_step(cli, data):
    arguments = ("--data", data / "elliptic", "--only", "decision-tree", "--format", "json")
    rows = cli("reproduce", "elliptic-cfs", *arguments).rows
    assert rows[0]["metric"] == "fraud_f1"
    macro = {row["protocol"]: row for row in rows if row["metric"] == "macro_f1"}
    assert macro["paper"]["published"] == 0.83 and macro["clean"]["measured"] > 0.85


def test_reproduce_names_data_of_another_kind(cli, tmp_path):
    (tmp_path / "table.csv").write_text("a,label\n1,0\n2,1\n")
    refused = cli("reproduce", "elliptic-cfs", "--data", tmp_path)
    assert refused.code == 2 and "three files" in refused.err
