"""Feature selectors, as scikit-learn transformers. All take missing values and sparse input."""

from chainsieve.learning.selection.combining import CombinedSelector
from chainsieve.learning.selection.correlation import CorrelationSelector
from chainsieve.learning.selection.ranking import (
    GainRatioSelector,
    InformationGainSelector,
    PCARankingSelector,
    ReliefFSelector,
)

__all__ = [
    "CombinedSelector",
    "CorrelationSelector",
    "GainRatioSelector",
    "InformationGainSelector",
    "PCARankingSelector",
    "ReliefFSelector",
]
