"""Model files of release 0.1.0 name these classes by this module, so it has to stay."""

from chainsieve.learning.estimators.bayes import (
    BayesianLogisticRegression,
    BayesianNetworkClassifier,
)

__all__ = ["BayesianLogisticRegression", "BayesianNetworkClassifier"]
