"""Two selections merged into one: equations 1 to 3 of the Elliptic ensemble paper."""

from typing import Literal

import numpy as np
from sklearn.base import clone

from chainsieve.errors import InputError
from chainsieve.learning.estimators.discretising import Codes
from chainsieve.learning.selection.base import Matrix, Selector
from chainsieve.learning.selection.ranking import (
    InformationGainSelector,
    PCARankingSelector,
    share_of,
)

Rule = Literal["union", "intersection", "modified-union"]

# Two lists that each hold more than half of the features always have one in common.
_DEFAULT_SHARE = 0.6


class CombinedSelector(Selector):
    """Keeps the union, the intersection or the modified union of two selectors' lists.

    Parameters
    ----------
    rule : {"union", "intersection", "modified-union"}
    first, second : Selector or None
        The defaults keep the best 60% by information gain and by PCA ranking.
    top : float
        The modified union takes this share of either list, and of the rest only what both hold.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> one, two = InformationGainSelector(k=1), InformationGainSelector(k=2)
    >>> both = CombinedSelector("intersection", first=one, second=two)
    >>> both.fit(X, X[:, 2] > 0.5).selected_.tolist()
    [2]
    """

    def __init__(
        self,
        rule: Rule = "modified-union",
        *,
        first: Selector | None = None,
        second: Selector | None = None,
        top: float = 0.2,
    ) -> None:
        self.rule = rule
        self.first = first
        self.second = second
        self.top = top

    def _select(self, X: Matrix, classes: Codes) -> Codes:
        # The union is the modified union in which all is top; the intersection, in which none is.
        top = {"union": 1.0, "intersection": 0.0, "modified-union": self.top}.get(self.rule)
        if top is None:
            raise InputError(f"rule {self.rule!r} is not union, intersection or modified-union")
        if not 0 <= top <= 1:
            raise InputError(f"top must be a share from 0 to 1, not {top}")
        self.first_ = clone(self.first or InformationGainSelector(_DEFAULT_SHARE)).fit(X, classes)
        self.second_ = clone(self.second or PCARankingSelector(_DEFAULT_SHARE)).fit(X, classes)
        (first_top, first_rest), (second_top, second_rest) = (
            np.split(ranked, [share_of(len(ranked), top)])
            for ranked in (self.first_.selected_, self.second_.selected_)
        )
        kept = [*first_top, *second_top, *first_rest[np.isin(first_rest, second_rest)]]
        if not kept:
            raise InputError("the two selectors have no feature in common: let them keep more")
        return np.array(list(dict.fromkeys(kept)))
