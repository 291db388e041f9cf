"""Gu and Dib's preparation. Only the column droppers are not a library's own classes."""

from typing import Any, Literal, Self

import numpy as np
import polars as pl
from imblearn.over_sampling import SMOTE, KMeansSMOTE
from imblearn.pipeline import Pipeline
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, PowerTransformer, QuantileTransformer
from sklearn.utils.validation import check_is_fitted, validate_data

from chainsieve.learning.data.dataset import Array
from chainsieve.learning.data.identifiers import MOST_CATEGORIES, is_identifier

Transform = Literal["quantile", "power"]
Sampler = Literal["smote", "kmeans-smote"]


class _ColumnDropper(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns that `_kept` chooses, or all of them if it would keep none."""

    _dtype: Any = np.float64

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the columns. The labels are not used."""
        kept = self._kept(validate_data(self, X, dtype=self._dtype, ensure_all_finite="allow-nan"))
        self.support_ = kept | ~kept.any()
        return self

    def _kept(self, X: Array) -> Array:
        raise NotImplementedError

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = self._dtype is None
        return tags


class IdentifierDropper(_ColumnDropper):
    """Drops ids, row counters, and text columns with more than `most_categories` values.

    Examples
    --------
    >>> table = pl.DataFrame({"user_id": [7, 3, 9], "fee": [0.1, 0.4, 0.2]})
    >>> IdentifierDropper().fit(table).get_feature_names_out().tolist()
    ['fee']
    """

    _dtype = None

    def __init__(self, most_categories: int = MOST_CATEGORIES) -> None:
        self.most_categories = most_categories

    def _kept(self, X: Array) -> Array:
        names = getattr(self, "feature_names_in_", ["x"] * X.shape[1])
        return np.array([self._keeps(name, cells) for name, cells in zip(names, X.T, strict=True)])

    def _keeps(self, name: str, cells: Array) -> bool:
        try:
            return not is_identifier(name, cells.astype(np.float64))
        except (TypeError, ValueError):
            distinct = pl.Series(cells.astype(str)).n_unique()
            return distinct <= self.most_categories and not is_identifier(name)


class CorrelatedDropper(_ColumnDropper):
    """Drops each column whose Pearson correlation with an earlier kept one exceeds `threshold`.

    Examples
    --------
    >>> CorrelatedDropper().fit([[1, 2, 5], [2, 4, 1], [3, 6, 4]]).get_support().tolist()
    [True, False, True]
    """

    def __init__(self, threshold: float = 0.9) -> None:
        self.threshold = threshold

    def _kept(self, X: Array) -> Array:
        strength = np.abs(correlations(X))
        kept = np.zeros(X.shape[1], dtype=bool)
        for column in range(X.shape[1]):
            kept[column] = not (strength[column, kept] > self.threshold).any()
        return kept


class FewValuedDropper(_ColumnDropper):
    """Drops columns with fewer than `fewest` distinct values.

    Examples
    --------
    >>> FewValuedDropper(fewest=3).fit([[1, 0], [2, 1], [3, 0]]).get_support().tolist()
    [True, False]
    """

    def __init__(self, fewest: int = 10) -> None:
        self.fewest = fewest

    def _kept(self, X: Array) -> Array:
        return np.array([len(np.unique(cells[~np.isnan(cells)])) >= self.fewest for cells in X.T])


def correlations(X: Array) -> Array:
    """Pearson's r between columns. Blanks stand at the mean, and a constant column has 0."""
    means = np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
    centred = np.nan_to_num(X - means) * (np.fmax.reduce(X) > np.fmin.reduce(X))
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    return np.asarray(centred.T @ centred)


def prepared(
    classifier: Any,
    *,
    drop: bool = True,
    transform: Transform | None = "quantile",
    sampler: Sampler | None = "smote",
    seed: int = 0,
) -> Pipeline:
    """The classifier, as the step `model`, behind Gu and Dib's preparation in their order.

    Parameters
    ----------
    drop : bool
        Whether to drop constant, correlated and few-valued columns, after median imputation.
    transform : {"quantile", "power"} or None
    sampler : {"smote", "kmeans-smote"} or None

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> list(prepared(SVC(), drop=False).named_steps)
    ['impute', 'reshape', 'resample', 'scale', 'model']
    """
    transforms = {
        "quantile": QuantileTransformer(n_quantiles=200, random_state=seed),
        "power": PowerTransformer(),
    }
    samplers = {
        "smote": SMOTE(random_state=seed),
        "kmeans-smote": KMeansSMOTE(random_state=seed, cluster_balance_threshold=0.05),
    }
    droppers = [
        ("variance", VarianceThreshold()),
        ("correlated", CorrelatedDropper()),
        ("few_valued", FewValuedDropper()),
    ]
    return Pipeline(
        [
            ("impute", SimpleImputer(strategy="median", keep_empty_features=True)),
            *(droppers if drop else []),
            *([("reshape", transforms[transform])] if transform else []),
            *([("resample", samplers[sampler])] if sampler else []),
            ("scale", MinMaxScaler(clip=True)),
            ("model", classifier),
        ]
    )
