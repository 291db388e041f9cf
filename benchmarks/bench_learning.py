"""The default recipe beside LightGBM and FLAML, and chaos features. Needs the Kaggle table.

All three are tested on the same folds of the cleaned table, under three seeds. Each peer gets one
thread, and as many seconds a fit as the default recipe took of CPU time.
"""

import math
import tempfile
import time
from functools import partial

import numba
import numpy as np
from flaml import AutoML
from lightgbm import LGBMClassifier
from sklearn.metrics import f1_score

from benchmarks.harness import CHAINSIEVE, DATA, Figure, best_seconds, run_process
from chainsieve.learning import ChaosFeatures, DerivedBoostingClassifier, Split
from chainsieve.learning.estimators.chaos import trajectory
from chainsieve.papers.kaggle_table import FILE_NAME, KaggleTable

SEEDS = (0, 1, 2)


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


def _tested(table, fit):
    """The mean fraud F1 of the seeds, and the CPU seconds of one fit."""
    scores, seconds = [], []
    for seed in SEEDS:
        predictions = np.zeros(len(table))
        for train, test in Split(seed=seed).divide(table):
            start = time.process_time()
            model = fit(table.features[train], table.labels[train], seed)
            seconds.append(time.process_time() - start)
            predictions[test] = model.predict(table.features[test])
        scores.append(f1_score(table.labels, predictions))
    return np.mean(scores), np.mean(seconds)


def _lightgbm(X, y, seed, rounds):
    """With the default recipe's row and class weighting, and half of the columns a tree."""
    weight = (len(y) / y.sum() - 1) ** 0.75
    sampling = {"subsample": 0.8, "subsample_freq": 1, "colsample_bytree": 0.5}
    model = LGBMClassifier(n_estimators=rounds, learning_rate=0.05, scale_pos_weight=weight)
    return model.set_params(**sampling, random_state=seed, n_jobs=1, verbose=-1).fit(X, y)


def _flaml(X, y, seed, seconds):
    model = AutoML(task="classification", metric="f1", time_budget=seconds, n_jobs=1, verbose=0)
    model.fit(X, y, seed=seed)
    return model


def _beside_peers(table):
    def default(X, y, seed):
        return DerivedBoostingClassifier(random_state=seed).fit(X, y)

    X, y = (column[len(table) // 5 :] for column in (table.features, table.labels))
    default(X[::10], y[::10], 0)  # Loads the compiled kernels.
    results = {"default recipe": _tested(table, default)}
    seconds = results["default recipe"][1]
    start = time.process_time()
    _lightgbm(X, y, 0, 500)
    rounds = round(500 * seconds / (time.process_time() - start))
    results[f"LightGBM, {rounds} trees"] = _tested(table, partial(_lightgbm, rounds=rounds))
    results["FLAML"] = _tested(table, partial(_flaml, seconds=seconds))
    for name, (f1, taken) in results.items():
        yield Figure(f"Kaggle table, {name}: fraud F1", f1, "")
        yield Figure(f"Kaggle table, {name}: one fit", taken, "s of CPU")


def run():
    for neuron in ((0.38, 0.06, 0.29), (0.039, 0.07, 0.023), (0.34, 0.499, 0.001)):
        yield _chaos(neuron)
    yield from _beside_peers(KaggleTable(DATA).clean)
    with tempfile.TemporaryDirectory() as folder:
        data = DATA / "tables" / FILE_NAME
        seconds, _ = run_process(CHAINSIEVE, "train", data, "--out", f"{folder}/model")
        yield Figure("`train`, default recipe, Kaggle table", seconds, "s")
        seconds, _ = run_process(CHAINSIEVE, "score", data, "--model", f"{folder}/model", repeats=2)
        yield Figure("`score` of its 9,841 rows, with reasons", seconds, "s")
