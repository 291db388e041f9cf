"""Chaos features, the ensembles' searches and the default recipe. Needs the Kaggle table."""

import math
import tempfile
import time

import numba
import numpy as np
from sklearn.base import clone

from benchmarks.harness import CHAINSIEVE, DATA, Figure, best_seconds, run_process
from chainsieve.learning import ChaosFeatures, Search, StackingEnsemble, VotingEnsemble
from chainsieve.learning.estimators.chaos import trajectory
from chainsieve.learning.estimators.preparation import prepared
from chainsieve.learning.estimators.tuning import merit, out_of_fold
from chainsieve.learning.evaluation.splits import inner_folds
from chainsieve.learning.general_recipes import best_three
from chainsieve.papers.kaggle_table import FILE_NAME, KaggleTable

_SEARCH_ROWS = 1500


@numba.njit
def _walk(stimuli, path, threshold, epsilon):
    """One pass along a ready-made trajectory for each cell."""
    result = np.zeros((stimuli.shape[0], 4, stimuli.shape[1]))
    for row in range(stimuli.shape[0]):
        for column in range(stimuli.shape[1]):
            steps, fired, energy = 0, 0, 0.0
            while steps < len(path) and not abs(stimuli[row, column] - path[steps]) < epsilon:
                fired += path[steps] > threshold
                energy += path[steps] ** 2
                steps += 1
            rate = fired / max(steps, 1)
            result[row, 0, column] = rate
            result[row, 1, column] = energy
            result[row, 2, column] = steps
            if 0 < rate < 1:
                result[row, 3, column] = -rate * math.log2(rate) - (1 - rate) * math.log2(1 - rate)
    return result.reshape(len(stimuli), -1)


def _chaos(neuron):
    stimuli = np.random.default_rng(0).random((20_000, 14))
    features, path = ChaosFeatures(*neuron).fit(stimuli), trajectory(*neuron[:2], 10_000)
    walked = _walk(stimuli, path, *neuron[1:])
    np.testing.assert_allclose(features.transform(stimuli), walked, atol=1e-9)
    ours = best_seconds(lambda: features.transform(stimuli), repeats=9)
    theirs = best_seconds(lambda: _walk(stimuli, path, *neuron[1:]))
    work = f"Chaos features, epsilon {neuron[2]}"
    return Figure(work, stimuli.size / ours, "values/s", "Numba walk", stimuli.size / theirs)


def _search(work, ensemble, combine, X, y):
    """The peer refits the members in every fold for each candidate, and ranks them the same."""
    start = time.perf_counter()
    trials = clone(ensemble).fit(X, y).trials_
    ours = time.perf_counter() - start
    folds = inner_folds(X, y, None, ensemble.folds, ensemble.random_state)
    start = time.perf_counter()
    for parameters, score in trials:
        unseen = np.column_stack([out_of_fold(m, X, y, None, folds) for m in ensemble.members])
        assert math.isclose(merit(y, combine(unseen, parameters, folds), "fraud_f1"), score)
    theirs = time.perf_counter() - start
    work = f"{work}, {len(trials)} candidates, {len(y):,} rows"
    return Figure(work, ours, "s", "refitting for each", theirs)


def run():
    for neuron in ((0.38, 0.06, 0.29), (0.039, 0.07, 0.023), (0.34, 0.499, 0.001)):
        yield _chaos(neuron)

    table = KaggleTable(DATA).clean
    rows = np.random.default_rng(0).permutation(len(table))[:_SEARCH_ROWS]
    X, y = table.features[rows], table.labels[rows]
    members = [prepared(member) for member in best_three(0)]
    VotingEnsemble(members, search=Search(trials=1)).fit(X[:200], y[:200])

    def vote(unseen, weights, _):
        return np.average(unseen, axis=1, weights=list(weights.values()))

    def stack(unseen, chosen, folds):
        return out_of_fold(chosen["learner"], unseen, y, None, folds)

    yield _search("Vote weights", VotingEnsemble(members), vote, X, y)
    yield _search("Meta-learner", StackingEnsemble(members), stack, X, y)

    with tempfile.TemporaryDirectory() as folder:
        data = DATA / "tables" / FILE_NAME
        seconds, _ = run_process(CHAINSIEVE, "train", data, "--out", f"{folder}/model")
        yield Figure("`train`, default recipe, Kaggle table", seconds, "s")
        seconds, _ = run_process(CHAINSIEVE, "score", data, "--model", f"{folder}/model", repeats=2)
        yield Figure("`score` of its 9,841 rows, with reasons", seconds, "s")
