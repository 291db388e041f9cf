import subprocess
import sys

import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from chainsieve.errors import InputError
from chainsieve.models import tree_kernels
from chainsieve.models.convert import to_predictor
from chainsieve.models.files import save_model
from chainsieve.models.model import Model, Thresholds
from chainsieve.models.trees import LEAF, TreeEnsemble

CUTS = [-np.inf, -1.0, 0.0, 0.5, 2.0, np.inf]


@pytest.fixture(scope="module")
def booster(gappy_table):
    return xgboost.XGBClassifier(n_estimators=40, n_jobs=1).fit(*gappy_table)


def random_trees(random, width, most_splits, cuts):
    features = []
    for _ in range(random.integers(1, 5)):
        tree, waiting, splits = [], 1, random.integers(0, most_splits)
        while waiting:
            split = splits > 0 and (waiting == 1 or random.random() < 0.6)
            tree.append(random.integers(width) if split else LEAF)
            waiting, splits = waiting + (1 if split else -1), splits - split
        features.append(tree)
    count = sum(map(len, features))
    return TreeEnsemble(
        width,
        np.array([len(tree) for tree in features], np.int32),
        np.concatenate(features).astype(np.int32),
        random.choice(cuts, count),
        random.random(count) < 0.5,
        random.normal(size=count),
    )


def margin_by_hand(trees, row):
    total, root = trees.base, 0
    for size in trees.sizes:
        node = root
        while (feature := trees.features[node]) != LEAF:
            cell = min(row[feature], sys.float_info.max)
            right = trees.missing_right[node] if np.isnan(cell) else cell > trees.thresholds[node]
            node = root + 1 + 2 * np.count_nonzero(trees.features[root:node] != LEAF) + right
        total, root = total + trees.values[node], root + size
    return total


@given(st.integers(0, 2**32), st.sampled_from([1, 4, 120, 300, 900]), st.booleans())
def test_any_trees_give_the_same_bits_in_every_batch_size(seed, most_splits, many_cuts):
    random = np.random.default_rng(seed)
    cuts = random.normal(size=2000) if many_cuts else CUTS
    trees = random_trees(random, int(random.integers(1, 4)), most_splits, cuts)
    rows = random.choice([*cuts[:50], np.nan, np.inf], (700, trees.width))

    scores, contributions = trees.explain(rows)

    expected = [margin_by_hand(trees, row) for row in rows[:20]]
    np.testing.assert_allclose(trees.margins(rows)[:20], expected, atol=1e-9)
    for part in (slice(0, 1), slice(3, 40), slice(510, 700)):
        np.testing.assert_array_equal(trees.scores(rows[part]), scores[part])
        np.testing.assert_array_equal(trees.explain(rows[part])[1], contributions[part])


def test_the_interpreter_gives_the_compiled_result(booster, gappy_table, monkeypatch):
    rows = gappy_table[0]
    trees = to_predictor(booster, rows)
    compiled = trees.explain(rows)
    monkeypatch.setattr(tree_kernels.walk, "sized", lambda _: tree_kernels.walk.interpreted)
    for interpreted, expected in zip(trees.explain(rows[:5]), compiled, strict=True):
        np.testing.assert_array_equal(interpreted, expected[:5])


def test_contributions_are_xgboosts_path_attribution(booster, gappy_table):
    rows = gappy_table[0]
    expected = booster.get_booster().predict(
        xgboost.DMatrix(rows), pred_contribs=True, approx_contribs=True
    )
    found = to_predictor(booster, rows).explain(rows)[1]
    np.testing.assert_allclose(found, expected[:, :-1], atol=1e-5)


@pytest.mark.parametrize(
    "estimator", [xgboost.XGBClassifier(n_estimators=5, n_jobs=1), RandomForestClassifier(3)]
)
def test_values_on_and_beside_a_threshold_go_the_librarys_way(estimator, table):
    rows, labels = table[0][:, :1], table[1]
    trees = to_predictor(estimator.fit(rows, labels), rows)
    cuts = trees.thresholds[trees.features != LEAF]
    edges = np.concatenate([cuts, np.nextafter(cuts, 9), np.nextafter(cuts, -9)])[:, None]
    for probe in (edges, edges.astype(np.float32)):
        expected = estimator.predict_proba(probe)[:, 1]
        np.testing.assert_allclose(trees.scores(probe), expected, atol=1e-6)


def test_joined_ensembles_add_their_weighted_margins(booster, gappy_table):
    rows, labels = gappy_table
    first = to_predictor(booster, rows)
    second = to_predictor(xgboost.XGBClassifier(n_estimators=3, n_jobs=1).fit(rows, labels), rows)
    joined = TreeEnsemble.concatenate([first, second], [0.25, 2.0])
    expected = 0.25 * first.margins(rows) + 2 * second.margins(rows)
    np.testing.assert_allclose(joined.margins(rows), expected, atol=1e-9)


def test_rows_of_another_width_are_refused(booster, table):
    with pytest.raises(InputError, match="rows of 8 features"):
        to_predictor(booster, table[0]).scores(np.zeros((3, 7)))


def test_one_row_is_explained_with_numpy_alone(booster, table, tmp_path):
    model = Model("table", list("abcdefgh"), to_predictor(booster, table[0]), Thresholds(0.5, 0.9))
    save_model(model, tmp_path / "model")
    script = (
        "import sys; from chainsieve.models.files import load_model;"
        "load_model(sys.argv[1]).predictor.explain([[0.0] * 8]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"], text=True)
    assert not {"numba", "scipy", "sklearn", "xgboost", "pandas", "skops"} & set(loaded.split())
