"""Every estimator of our own that `chainsieve.learning` exports has an example, and it runs."""

import doctest
from importlib import import_module

import pytest

from chainsieve import learning

EXPORTED = [getattr(learning, name) for name in learning.__all__]
OURS = [each for each in EXPORTED if {"estimators", "selection"} & set(each.__module__.split("."))]


@pytest.mark.parametrize("estimator", OURS, ids=lambda estimator: estimator.__name__)
def test_the_example_runs(estimator):
    if estimator is learning.LSTMClassifier:
        pytest.importorskip("torch")
    names = dict(vars(import_module(estimator.__module__)))
    example = doctest.DocTestParser().get_doctest(estimator.__doc__, names, "example", None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
