"""Which unlabelled rows would teach a model most: doubtful, unfamiliar, and unlike each other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin_min

Floats = NDArray[np.floating]

_COMPARED_ROWS = 2_000
_CANDIDATES_PER_PICK = 10
_SCALE_POINTS = np.linspace(0, 1, 33)
# Keeps a row in the running when the model is sure of it but has seen nothing like it.
_LEAST_DOUBT = 0.02
_STRANGER = 2.0


@dataclass(frozen=True, slots=True)
class Picks:
    """Rows to label, best first. Each field has one value a pick."""

    rows: NDArray[np.intp]
    doubt: Floats
    """1 at a score of 0.5, and 0 at a score of 0 or 1."""
    novelty: Floats
    """Distance to the nearest labelled row or earlier pick; 1 is usual among labelled rows."""


def rank_for_labelling(
    scores: Floats, unlabelled: Floats, labelled: Floats, count: int, seed: int = 0
) -> Picks:
    """Pick rows of `unlabelled` one by one, each time the most doubtful and novel."""
    random = np.random.default_rng(seed)
    labelled = labelled[random.permutation(len(labelled))[:_COMPARED_ROWS]]
    some = unlabelled[random.permutation(len(unlabelled))[:_COMPARED_ROWS]]
    sample = np.concatenate([labelled, some])
    labelled, unlabelled = _as_ranks(labelled, sample), _as_ranks(unlabelled, sample)

    usual_gap = _usual_gap(labelled)
    doubt = 1 - np.abs(2 * scores - 1)
    novelty = pairwise_distances_argmin_min(unlabelled, labelled)[1] / usual_gap
    pool = np.argsort(-_worth(doubt, novelty), kind="stable")[: count * _CANDIDATES_PER_PICK]
    candidates, novelty = unlabelled[pool] / usual_gap, novelty[pool]
    picked, gaps = [], []
    for _ in range(min(count, len(pool))):
        best = int(np.argmax(_worth(doubt[pool], novelty)))
        picked.append(pool[best])
        gaps.append(novelty[best])
        novelty = np.minimum(novelty, np.linalg.norm(candidates - candidates[best], axis=1))
        novelty[best] = -1
    return Picks(np.array(picked), doubt[picked], np.array(gaps))


def _worth(doubt: Floats, novelty: Floats) -> Floats:
    """Near-copies count for less and strangers for more. A mild outlier teaches nothing extra."""
    strangeness = np.minimum(novelty, 1) + np.maximum(novelty - _STRANGER, 0)
    return np.asarray((doubt + _LEAST_DOUBT) * strangeness)


def _as_ranks(X: Floats, sample: Floats) -> Floats:
    """Each value's place in its column, from 0 to 1, so that units and outliers do not count."""
    ranks = np.full(X.shape, 0.5, dtype=np.float32)
    for target, column, known in zip(ranks.T, X.T, sample.T, strict=True):
        if len(known := known[~np.isnan(known)]):
            edges = np.quantile(known, _SCALE_POINTS, method="lower")
            target[:] = np.where(
                np.isnan(column), -0.5, np.searchsorted(edges, column) / len(edges)
            )
    return ranks


def _usual_gap(labelled: Floats) -> float:
    distances = euclidean_distances(np.unique(labelled, axis=0))
    np.fill_diagonal(distances, np.inf)
    return float(np.median(distances.min(axis=1)))
