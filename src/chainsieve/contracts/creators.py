"""Features of the account that deployed a contract."""

from collections import Counter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin


class CreatorFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """One column of creators, as addresses or numbers, to their record in the training rows.

    A training row's own label never counts towards its features. A missing creator has the
    record of a new one, since which creators are known says how the data was collected.
    """

    def fit(self, X: Any, y: Any) -> Self:
        creators = _creators(X)
        self.contracts_ = Counter(filter(None, creators))
        self.ponzis_ = Counter(c for c, label in zip(creators, y, strict=True) if c and label == 1)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        records = [(self.contracts_[creator], self.ponzis_[creator]) for creator in _creators(X)]
        return np.array(records, np.float64).reshape(-1, 2)

    def fit_transform(self, X: Any, y: Any) -> NDArray[np.float64]:
        records = self.fit(X, y).transform(X)
        own = np.column_stack([np.ones(len(records)), np.asarray(y) == 1])
        others: NDArray[np.float64] = np.maximum(records - own, 0)
        return others

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        return np.array(["other_contracts_of_creator", "other_ponzis_of_creator"], object)


def _creators(X: Any) -> list[str]:
    """As text, which is empty for None and NaN."""
    cells = np.asarray(X, object).ravel()
    return ["" if cell is None or cell != cell else str(cell).lower() for cell in cells]
