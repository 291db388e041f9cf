"""What every selector shares: input checks, and an ordered list of the columns that it keeps."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from chainsieve.learning.estimators.discretising import Codes

Matrix = NDArray[np.floating]


class Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """A supervised selector. After fitting, `selected_` holds the kept columns, best first."""

    def fit(self, X: Any, y: Any) -> Self:
        """Choose columns of X, shaped (rows, features), for predicting the classes y."""
        X, y = validate_data(
            self,
            X,
            y,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite="allow-nan",
        )
        check_classification_targets(y)
        classes = np.unique(y, return_inverse=True)[1]
        self.selected_ = self._select(X.toarray() if issparse(X) else X, classes)
        return self

    def _select(self, X: Matrix, classes: Codes) -> Codes:
        raise NotImplementedError

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
