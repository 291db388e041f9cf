import pytest

from chainsieve.contracts.scorer import ContractScorer
from tests.service.fixtures import chain

__all__ = ["chain"]


@pytest.fixture(scope="session")
def scorer():
    scorer = ContractScorer()
    scorer.warm_up()
    return scorer
