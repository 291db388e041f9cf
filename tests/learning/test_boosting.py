"""The default recipe's booster, against XGBoost and against its own saved trees."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score
from xgboost import XGBClassifier

from chainsieve.learning import DerivedBoostingClassifier
from chainsieve.learning.estimators import boosting_kernels as kernels
from chainsieve.learning.estimators.boosting import Booster, _binned


def crossed(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 6))
    return X, (X[:, 0] * X[:, 1] + X[:, 2] + random.normal(size=rows) / 2 > 1.5).astype(int)


def test_it_ranks_as_well_as_xgboost_though_each_tree_sees_few_rows():
    (X, y), (unseen, truth) = crossed(12_000), crossed(5000, seed=1)
    trees, gains = Booster(150, 0.1, 64, 5, 1.0, 0, tree_rows=2000).fit(X.T.copy(), y)
    peer = XGBClassifier(n_estimators=150, learning_rate=0.1, max_bin=64, max_depth=5).fit(X, y)
    theirs = roc_auc_score(truth, peer.predict_proba(unseen)[:, 1])
    assert roc_auc_score(truth, trees.scores(unseen)) > theirs - 0.003 > 0.95
    assert set(np.argsort(-gains)[:3]) == {0, 1, 2}


@pytest.mark.parametrize("like", [-1, 1, None], ids=["low", "high", "alone"])
def test_blanks_go_with_the_values_that_they_resemble(like):
    values = np.tile([-1.0, 1.0, np.nan], 100)
    y = (np.isnan(values) | (values == like)).astype(int)
    trees, _ = Booster(20, 0.5, 16, 1, 1.0, 0).fit(values[None], y)
    assert ((trees.scores(values[:, None]) > 0.5) == y).all()


@given(st.lists(st.floats(-1e37, 1e37) | st.just(np.nan), min_size=1), st.integers(2, 128))
def test_a_value_lies_in_its_bin(values, bins):
    values = np.array(values)
    (codes,), (cuts,) = _binned(values[None], np.array([0]), bins)
    assert (cuts[1:] >= cuts[:-1]).all() and cuts[-1] == np.inf
    assert codes.tolist() == np.where(np.isnan(values), bins, cuts.searchsorted(values)).tolist()


@pytest.mark.parametrize("depth", [1, 4, 7])
def test_each_leaf_is_the_newton_step_of_the_rows_that_reach_it(depth):
    X, y = crossed(3000)
    X[::7, 2] = np.nan
    codes, _ = _binned(X.T.copy(), np.arange(6), 14)
    slopes, curvatures = (0.5 - y).astype("f4"), np.full(len(y), 0.25, "f4")
    tree = kernels.grow.compiled(
        codes, np.arange(6), np.arange(3000), slopes, curvatures, 14, depth
    )
    steps = np.zeros(len(y), "f4")
    kernels.add_leaves.compiled(tree, codes, 14, steps)
    tree["value"], leaves = np.arange(len(tree)), np.zeros(len(y), "f4")
    kernels.add_leaves.compiled(tree, codes, 14, leaves)
    leaves = leaves.astype(int)
    wanted = -np.bincount(leaves, slopes) / (np.bincount(leaves, curvatures) + 1)
    np.testing.assert_allclose(steps, wanted[leaves], atol=1e-3)
    assert len(set(leaves)) > 2 ** (depth - 1)


def test_a_few_valued_column_does_not_betray_which_rows_were_sampled(monkeypatch):
    monkeypatch.setattr("chainsieve.learning.estimators.derived_boosting._SAMPLED_A_CLASS", 800)
    (X, y), (unseen, truth) = crossed(5000), crossed(3000, seed=1)
    for rows in (X, unseen):
        rows[:, 2] = rows[:, 2].round().clip(-2, 2)
    fitted = DerivedBoostingClassifier(rounds=100).fit(X, y)
    assert f1_score(truth, fitted.predict(unseen)) > 0.7
