import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainsieve import InputError
from chainsieve.learning import ChaosFeatures, ChaosNetClassifier
from chainsieve.learning.estimators import chaos


def walked(stimulus, start, threshold, epsilon, neuron, length):
    """The definition, one step at a time."""
    points, activity = [], start
    while len(points) < length and not abs(stimulus - activity) < epsilon:
        points.append(activity)
        if activity < threshold:
            activity /= threshold
        else:
            top = 1 - activity if neuron == "skew-tent" else activity - threshold
            activity = top / (1 - threshold)
    rate = sum(point > threshold for point in points) / max(len(points), 1)
    entropy = -sum(p * math.log2(p) for p in (rate, 1 - rate) if p)
    return [rate, sum(point**2 for point in points), len(points), entropy]


def test_matches_the_reference_implementation(data):
    expected = pl.read_csv(data / "expected" / "chaos_features.csv")
    assert expected.height == 164
    for neuron, rows in expected.group_by("initial_activity", "threshold", "epsilon"):
        features = ChaosFeatures(*neuron).fit_transform(rows.select("stimulus").to_numpy())
        wanted = rows.select("firing_rate", "energy", "firing_time", "entropy").to_numpy()
        np.testing.assert_allclose(features, wanted, rtol=1e-9, atol=1e-12)


@given(
    st.floats(0, 1),
    st.floats(0.01, 0.99),
    st.floats(0.001, 0.5),
    st.sampled_from(["skew-tent", "skew-binary"]),
)
def test_the_look_up_equals_the_walk_even_at_the_edges(start, threshold, epsilon, neuron):
    path = chaos.trajectory(start, threshold, 4, neuron)
    edges = np.concatenate([path - epsilon, path + epsilon, np.linspace(0, 1, 5)])
    stimuli = np.concatenate([edges, np.nextafter(edges, 2), np.nextafter(edges, -1)]).clip(0, 1)
    features = ChaosFeatures(start, threshold, epsilon, neuron=neuron, trajectory_length=200)
    wanted = [walked(x, start, threshold, epsilon, neuron, 200) for x in stimuli]
    np.testing.assert_allclose(features.fit_transform(stimuli[:, None]), wanted, atol=1e-9)


def test_columns_are_all_rates_then_energies_times_and_entropies():
    features = ChaosFeatures().fit([[0.2, 0.65]])
    each = np.array([walked(x, 0.039, 0.07, 0.023, "skew-tent", 10_000) for x in (0.2, 0.65)])
    np.testing.assert_allclose(features.transform([[0.2, 0.65]])[0], each.T.ravel())
    assert list(features.get_feature_names_out()[1:3]) == ["x1_firing_rate", "x0_energy"]


def test_values_outside_the_range_count_as_the_nearer_end():
    features = ChaosFeatures().fit([[0.5]])
    assert (features.transform([[-3.0], [1e300]]) == features.transform([[0.0], [1.0]])).all()


def test_a_neuron_that_never_comes_close_fires_for_its_whole_trajectory():
    stuck_at_zero = ChaosFeatures(0.0, 0.5, 0.01, trajectory_length=500)
    assert stuck_at_zero.fit_transform([[0.7]]).tolist() == [[0, 0, 500, 0]]


@pytest.mark.parametrize("neuron", [(1.5, 0.5, 0.1), (0.5, 1.0, 0.1), (0.5, 0.5, 0.0)])
def test_impossible_parameters_are_refused(neuron):
    with pytest.raises(InputError, match="threshold in"):
        ChaosFeatures(*neuron).fit([[0.5]])


def test_chaosnet_picks_the_class_mean_at_the_smallest_angle():
    random = np.random.default_rng(0)
    X, y = random.random((60, 3)), np.array(["a", "b", "c"] * 20)
    features = ChaosFeatures(0.34, 0.499, 0.05).fit_transform(X)
    means = np.array([features[y == label].mean(axis=0) for label in "abc"])
    nearest = (features @ means.T / np.linalg.norm(means, axis=1)).argmax(axis=1)
    predicted = ChaosNetClassifier(0.34, 0.499, 0.05).fit(X, y).predict(X)
    assert predicted.tolist() == ["abc"[index] for index in nearest]
