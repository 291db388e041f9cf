import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.decomposition import PCA
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from chainsieve.errors import InputError
from chainsieve.learning.estimators.discretising import bin_codes, cut_points
from chainsieve.learning.selection import (
    CombinedSelector,
    CorrelationSelector,
    GainRatioSelector,
    InformationGainSelector,
    PCARankingSelector,
    ReliefFSelector,
)
from chainsieve.learning.selection.base import Selector

SELECTORS = [
    CorrelationSelector(),
    InformationGainSelector(2),
    GainRatioSelector(2),
    PCARankingSelector(2),
    ReliefFSelector(2, samples=20),
    CombinedSelector(),
]


def correlated(seed, rows=300, features=7):
    random = np.random.default_rng(seed)
    causes = random.normal(size=(rows, 3))
    X = causes @ random.normal(size=(3, features)) + random.normal(size=(rows, features)) / 2
    return X, (causes.sum(axis=1) > 0.5).astype(int)


def brute_force(X, y):
    """The merit of every subset. Symmetric uncertainty is scikit-learn's normalised MI."""
    codes = bin_codes(X, cut_points(X, y))
    varied = [index for index, column in enumerate(codes) if np.ptp(column)]
    relevance = {a: normalized_mutual_info_score(codes[a], y) for a in varied}
    pairs = {
        (a, b): normalized_mutual_info_score(codes[a], codes[b])
        for a, b in itertools.combinations(varied, 2)
    }
    return {
        subset: sum(relevance[a] for a in subset)
        / math.sqrt(size + 2 * sum(pairs[pair] for pair in itertools.combinations(subset, 2)))
        for size in range(1, len(varied) + 1)
        for subset in itertools.combinations(varied, size)
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("selector", SELECTORS, ids=lambda selector: type(selector).__name__)
def test_the_scikit_learn_contract(selector):
    check_estimator(selector)


@pytest.mark.parametrize("seed", range(12))
def test_cfs_against_brute_force(seed):
    X, y = correlated(seed)
    merits = brute_force(X, y)
    thorough = CorrelationSelector(patience=2**7).fit(X, y)
    assert tuple(thorough.get_support(indices=True)) == max(merits, key=merits.get)
    usual = CorrelationSelector().fit(X, y)
    assert usual.merit_ == pytest.approx(merits[tuple(usual.get_support(indices=True))])
    assert usual.merit_ >= 0.98 * max(merits.values())


def test_cfs_drops_copies_and_noise():
    random = np.random.default_rng(0)
    a, b, noise = random.normal(size=(3, 2000))
    table = pd.DataFrame({"a": a, "copy": 3 * a, "noise": noise, "b": b, "constant": 1.0})
    assert list(CorrelationSelector().fit(table, a + b > 0).get_feature_names_out()) == ["a", "b"]


def test_cfs_keeps_everything_when_nothing_is_informative():
    assert CorrelationSelector().fit(np.ones((20, 3)), [0, 1] * 10).get_support().all()


def test_cuts_fall_between_the_classes_and_skip_noise():
    values = np.arange(300.0)
    noise = np.random.default_rng(0).normal(size=300)
    cuts = cut_points(np.c_[values, noise], ((values >= 100) & (values < 220)).astype(int))
    assert [list(points) for points in cuts] == [[99.5, 219.5], []]


@given(st.integers(0, 1000))
def test_entropy_rankings_match_scikit_learn(seed):
    X, y = correlated(seed, rows=80, features=2)
    X[::7, 0] = np.nan
    codes = bin_codes(X, cut_points(X, y))
    gain = np.array([mutual_info_score(column, y) for column in codes])
    own = np.array([mutual_info_score(column, column) or 1 for column in codes])
    assert InformationGainSelector().fit(X, y).scores_ == pytest.approx(gain / math.log(2))
    assert GainRatioSelector().fit(X, y).scores_ == pytest.approx(gain / own)


def test_pca_ranking_matches_scikit_learn():
    X, y = correlated(1)
    pca = PCA(0.95).fit(scale(X))
    expected = pca.explained_variance_ratio_ @ np.abs(pca.components_)
    assert PCARankingSelector().fit(X, y).scores_ == pytest.approx(expected)


def test_relief_finds_features_that_matter_only_together():
    X = np.random.default_rng(0).uniform(size=(600, 6))
    y = (X[:, 1] > 0.5) ^ (X[:, 4] > 0.5)
    assert set(ReliefFSelector(2).fit(X, y).selected_) == {1, 4}
    assert not InformationGainSelector().fit(X, y).scores_.any()


def test_relief_weights_worked_by_hand():
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert list(ReliefFSelector(neighbours=1).fit(X, [0, 0, 1, 1]).scores_) == [1, -1]


class Fixed(Selector):
    def __init__(self, ranked):
        self.ranked = ranked

    def _select(self, X, classes):
        return np.array(self.ranked)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("union", {0, 1, 2, 3, 5, 6}), ("intersection", {0, 2}), ("modified-union", {0, 2, 6})],
)
def test_equations_1_to_3(rule, expected):
    lists = {"first": Fixed([0, 1, 2, 3]), "second": Fixed([6, 5, 0, 2])}
    assert set(CombinedSelector(rule, top=0.25, **lists).fit(*correlated(0)).selected_) == expected


@pytest.mark.parametrize("selector", SELECTORS, ids=lambda selector: type(selector).__name__)
def test_sparse_input_selects_the_same(selector):
    X, y = correlated(3)
    X = X.clip(0)
    assert list(selector.fit(csr_matrix(X), y).selected_) == list(selector.fit(X, y).selected_)


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (InformationGainSelector(0), "positive count"),
        (GainRatioSelector(1.5), "share"),
        (CorrelationSelector(patience=0), "patience"),
        (CombinedSelector("sum"), "not union"),
        (CombinedSelector("intersection", first=Fixed([0]), second=Fixed([1])), "in common"),
    ],
)
def test_bad_settings_are_named(selector, message):
    with pytest.raises(InputError, match=message):
        selector.fit(*correlated(0))
