import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainsieve.errors import InputError
from chainsieve.models.model import Thresholds


@given(st.integers(0, 2**32), st.integers(1, 5000), st.sampled_from([0, 1, 2, 12]))
def test_thresholds_never_overspend_their_budgets(seed, count, digits):
    scores = np.round(np.random.default_rng(seed).random(count), digits)
    verdicts = Thresholds.from_ordinary_scores(scores).verdicts(scores)
    assert np.mean(verdicts != "low") <= 0.01
    assert np.mean(verdicts == "high") <= 0.001


def test_distinct_scores_spend_the_whole_budget():
    scores = np.linspace(0, 0.5, 10_000)
    verdicts = Thresholds.from_ordinary_scores(scores).verdicts(scores).tolist()
    assert (verdicts.count("high"), verdicts.count("elevated")) == (10, 90)


def test_a_threshold_belongs_to_the_level_that_it_starts():
    thresholds, scores = Thresholds(0.5, 0.9), [0.49, 0.5, 0.89, 0.9, 1.0, np.nan]
    expected = ["low", "elevated", "elevated", "high", "high", "unknown"]
    assert thresholds.verdicts(scores).tolist() == expected
    assert [thresholds.verdict(score) for score in scores] == expected


@pytest.mark.parametrize("scores", [[], [0.1, np.nan]])
def test_thresholds_need_scores(scores):
    with pytest.raises(InputError, match="ordinary cases"):
        Thresholds.from_ordinary_scores(scores)
