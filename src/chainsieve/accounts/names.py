"""The former name of `feature_names`, until its callers have moved."""

from chainsieve.accounts.feature_names import MEASURE_NAMES

__all__ = ["MEASURE_NAMES"]
