from pathlib import Path

import pytest

from chainsieve.entities.store import AddressList, save_list
from tests.explorer.conftest import _no_outside_settings, server
from tests.service.fixtures import chain, start

__all__ = ["_no_outside_settings", "chain", "server", "start"]

CASES = Path(__file__).parents[1] / "tracing/cases"
"""Synthetic exports."""


@pytest.fixture
def sanctioned():
    """The address that the cases' money comes from, on a list of sanctions."""
    address = "0x098b716b8aaf21512996dc57eb0615e2383e2f96"
    save_list(AddressList.of("ofac", "block", [address]))
    return address
