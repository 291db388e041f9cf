import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainsieve.bitcoin.graph import Graph, neighbour_means, structure


def features(values, edges, times=None):
    graph = Graph.from_edges(len(values), np.array(edges, int).reshape(-1, 2), times)
    own = {"fee": np.array(values, float)}
    return own | dict(structure(graph)) | dict(neighbour_means(graph, own))


def test_a_small_graph_worked_by_hand():
    #  0, 1 -> 2 -> 3 -> 4 and 2 -> 5, with a repeated edge and a loop
    edges = [(0, 2), (1, 2), (2, 3), (3, 4), (2, 5), (2, 5), (4, 4)]
    found = features([1, 3, 10, np.nan, 7, 5], edges)
    nan = np.nan
    expected = {
        "fee": [1, 3, 10, nan, 7, 5],
        "parents_count": [0, 0, 2, 1, 1, 1],
        "children_count": [1, 1, 2, 1, 0, 0],
        "parents_mean_fee": [nan, nan, 2, 10, nan, 10],
        "children_mean_fee": [10, 10, 5, 7, nan, nan],
        "parents_max_children_count": [0, 0, 1, 2, 1, 2],
        "children_mean_children_count": [2, 2, 0.5, 0, nan, nan],
        "parents_paths_2_hops": [0, 0, 0, 2, 1, 2],
        "parents_paths_3_hops": [0, 0, 0, 0, 2, 0],
        "parents_depth": [0, 0, 1, 2, 3, 2],
        "children_depth": [3, 3, 2, 1, 0, 0],
        "parents_unbranched_depth": [0, 0, 1, 0, 1, 0],
    }
    for name, values in expected.items():
        np.testing.assert_array_equal(found[name], values, err_msg=name)
    assert found["parents_log_pagerank"][3] == pytest.approx(math.log(1 + 0.85 * 2.7 / 2))


@given(st.integers(0, 1000))
def test_later_transactions_never_change_earlier_features(seed):
    random = np.random.default_rng(seed)
    times = np.sort(random.integers(4, size=30))
    values, edges = random.normal(size=30), random.integers(30, size=(70, 2))
    past = int(np.count_nonzero(times <= times[12]))
    before = features(values[:past], edges[(edges < past).all(axis=1)], times[:past])
    for name, column in features(values, edges, times).items():
        np.testing.assert_allclose(column[:past], before[name], rtol=1e-5, err_msg=name)


def test_the_order_of_rows_does_not_matter():
    random = np.random.default_rng(0)
    values, edges = random.normal(size=40), random.integers(40, size=(90, 2))
    order = random.permutation(40)
    shuffled = features(values[order], np.argsort(order)[edges])
    for name, column in features(values, edges).items():
        np.testing.assert_allclose(shuffled[name], column[order], atol=1e-5, err_msg=name)


def test_a_huge_hub_costs_no_more_than_its_edges():
    spokes = np.arange(1, 100_001)
    edges = np.r_[np.c_[spokes[::2], 0 * spokes[::2]], np.c_[0 * spokes[::2], spokes[1::2]]]
    assert features(np.zeros(100_001), edges)["children_paths_2_hops"][1] == 50_000


def test_a_mean_of_huge_values_stays_finite():
    found = features([1e37] * 101, [(parent, 100) for parent in range(100)])
    assert found["parents_mean_fee"][100] == pytest.approx(1e37)
