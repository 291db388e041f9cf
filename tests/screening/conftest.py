import pytest

from tests.screening.support import World


@pytest.fixture
def world():
    return World()
