import subprocess
import sys

import numpy as np
import pytest

from chainsieve.learning.over_time.drift import DriftMonitor
from chainsieve.learning.over_time.labelling import rank_for_labelling

NAMES = ["amount", "rare", "inputs", "constant", "blank"]


def rows(random, count):
    return np.c_[
        random.lognormal(size=count),
        random.random(count) < 0.02,
        random.poisson(2, count),
        np.ones(count),
        np.full(count, np.nan),
    ]


@pytest.mark.parametrize("count", [30, 100, 3000])
def test_no_alarm_without_drift(count):
    random = np.random.default_rng(0)
    monitor = DriftMonitor(rows(random, 2000), NAMES)
    assert not any(monitor.check(rows(random, count)).alarm for _ in range(100))


@pytest.mark.parametrize(
    ("column", "change", "reason"),
    [
        (0, lambda values: values * 3, "amount is at most"),
        (1, lambda values: 1 - values, "rare is at most 0 in 2% of rows, against 98% before"),
        (2, lambda values: values * np.nan, "inputs is missing in 100% of rows, against 0% before"),
        (3, lambda values: values - 1, "constant is under 1 in 100% of rows, against 0% before"),
        (3, lambda values: values + 1, "constant is at most 1 in 0% of rows"),
        (4, np.ones_like, "blank is missing in 0% of rows, against 100% before"),
    ],
)
def test_an_alarm_names_the_column(column, change, reason):
    random = np.random.default_rng(1)
    monitor, later = DriftMonitor(rows(random, 3000), NAMES), rows(random, 1000)
    later[:, column] = change(later[:, column])
    drift = monitor.check(later)
    assert drift.alarm and drift.level > 1
    assert drift.reasons.startswith(reason) and ";" not in drift.reasons


def test_change_that_is_usual_between_periods_is_no_alarm():
    random = np.random.default_rng(0)
    periods = np.repeat(np.arange(10), 500)
    reference = (random.normal(size=5000) + 2 * (periods % 2))[:, None]
    usual, unusual = random.normal(size=(2, 500, 1)) + np.array([2, 7])[:, None, None]
    assert DriftMonitor(reference, ["x"]).check(usual).alarm
    monitor = DriftMonitor(reference, ["x"], periods)
    assert not monitor.check(usual).alarm and monitor.check(unusual).alarm


def test_too_few_rows_are_unknown_not_quiet():
    random = np.random.default_rng(0)
    drift = DriftMonitor(rows(random, 500), NAMES).check(rows(random, 5) + 100)
    assert drift.alarm is None and "too few" in drift.reasons


def test_the_alarm_needs_only_numpy():
    code = "import sys, chainsieve.learning.over_time.drift; "
    code += "print({'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_labelling_prefers_doubt_then_novelty_and_skips_copies():
    labelled = np.random.default_rng(0).normal(size=(300, 4))
    near, far = labelled[0] + 0.3, np.full(4, 9.0)
    unlabelled = np.array([near, far, far, -far, labelled[1], labelled[2] + 0.3])
    picks = rank_for_labelling(np.array([0.4, 0.5, 0.5, 0, 0.5, 0]), unlabelled, labelled, 10)
    assert list(picks.rows[:4]) == [1, 0, 3, 5]
    assert set(picks.rows[4:]) == {2, 4}
    assert picks.novelty[4:] == pytest.approx(0, abs=0.01)
