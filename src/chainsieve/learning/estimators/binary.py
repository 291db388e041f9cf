"""The scikit-learn contract for a two-class estimator, so that each one states only its method."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from chainsieve.errors import InputError
from chainsieve.learning.estimators.discretising import Codes, Floats


class BinaryClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Checks the input and maps the two classes to 0 and 1."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the classes y from X, shaped (rows, features)."""
        self._fit(*self._checked(X, y))
        return self

    def _checked(self, X: Any, y: Any) -> tuple[Floats, Codes]:
        X, y = validate_data(self, X, y, **self._input_rules())
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise InputError(
                f"Only binary classification is supported. Found {len(self.classes_)} class(es)."
            )
        return X, codes

    def _input_rules(self) -> dict[str, Any]:
        blanks = self.__sklearn_tags__().input_tags.allow_nan
        return {"dtype": np.float64, "ensure_all_finite": "allow-nan" if blanks else True}

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, shaped (rows, 2)."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **self._input_rules())
        positive = self._positive_probability(X)
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> NDArray[Any]:
        """The more probable class of each row."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likelier])

    def _fit(self, X: Floats, y: Codes) -> None:
        raise NotImplementedError

    def _positive_probability(self, X: Floats) -> Floats:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
