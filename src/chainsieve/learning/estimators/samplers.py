"""Resampling for a rare class: Onu et al.'s outlier sampler, beside imbalanced-learn's."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from imblearn.base import BaseSampler
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import NearMiss, NeighbourhoodCleaningRule, RandomUnderSampler
from scipy.sparse import issparse
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from chainsieve.learning.data.dataset import Array


class OutlierSampler(BaseSampler):  # type: ignore[misc]
    """Drops uncommon negatives and replicates rare positives (our reading of Onu et al.).

    A row is an outlier if most of its nearest neighbours, on standardised features, are of the
    other class. A negative outlier is dropped, and a positive one gains a copy for each such
    neighbour. The smallest class is the positive one. It takes no class ratio.

    Parameters
    ----------
    neighbours : int

    Attributes
    ----------
    sample_indices_ : ndarray of shape (new rows,)
        The rows that were kept, with their copies.

    Examples
    --------
    >>> X, y = np.arange(8.0).reshape(-1, 1), [0, 0, 0, 1, 0, 0, 0, 0]
    >>> OutlierSampler(neighbours=2).fit_resample(X, np.array(y))[1].tolist()
    [0, 0, 0, 1, 1, 1, 0, 0, 0, 0]
    """

    _sampling_type = "bypass"
    _parameter_constraints: ClassVar[dict[str, Any]] = {}
    sampling_strategy = "auto"

    def __init__(self, neighbours: int = 5) -> None:
        self.neighbours = neighbours

    def _fit_resample(self, X: Array, y: Array) -> tuple[Array, Array]:
        classes, sizes = np.unique(y, return_counts=True)
        positive = y == classes[::-1][sizes[::-1].argmin()]
        search = NearestNeighbors(n_neighbors=min(self.neighbours, len(y) - 1))
        search.fit(StandardScaler(with_mean=not issparse(X)).fit_transform(X))
        nearest = search.kneighbors(return_distance=False)
        strangers = (positive[nearest] != positive[:, None]).sum(axis=1)
        outlier = 2 * strangers > nearest.shape[1]
        copies = np.where(outlier, np.where(positive, 1 + strangers, 0), 1)
        if not copies[~positive].any():
            copies[~positive] = 1
        self.sample_indices_ = np.repeat(np.arange(len(y)), copies)
        return X[self.sample_indices_], y[self.sample_indices_]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.sampler_tags.sample_indices = True
        return tags


SAMPLERS: dict[str, Callable[[int], Any]] = {
    "outlier-sampler": lambda _: OutlierSampler(),
    "smote": lambda seed: SMOTE(random_state=seed),
    "under-sampling": lambda seed: RandomUnderSampler(random_state=seed),
    "near-miss": lambda _: NearMiss(),
    "neighbourhood-cleaning": lambda _: NeighbourhoodCleaningRule(),
}
"""By name, each made from a seed."""
