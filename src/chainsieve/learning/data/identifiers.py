"""Columns that name or count rows, and so must never be features."""

import re

import numpy as np

from chainsieve.learning.data.dataset import Array

ID_COLUMNS = ("address", "id", "txId", "hash", "txhash", "transaction_hash", "account", "wallet")

MOST_CATEGORIES = 20
"""A text column with more distinct values than this is free text."""

_NAME = re.compile(
    r"(?i:|_*(index|idx|id|txid|uuid|address|hash|row|row[ _]?(no|num|number))_*|unnamed.*"
    r"|__index_level_\d+__|.*[ _](id|uuid))|.*[a-z](Id|ID)"
)
_NAMELESS_FIRST = "column_1"
_FEWEST_ROWS = 30


def is_identifier(name: str, numbers: Array | None = None) -> bool:
    """Whether the name says so, or the numbers count the rows, in any order."""
    if _NAME.fullmatch(name.strip()):
        return True
    if numbers is None or len(numbers) < _FEWEST_ROWS or (numbers != np.floor(numbers)).any():
        return False
    if name == _NAMELESS_FIRST and len(np.unique(numbers)) == len(numbers):
        return True  # The index that pandas writes, perhaps of a shuffled sample.
    counts_up = (np.diff(numbers) == 1).mean() > 0.9 and len(np.unique(numbers)) > len(numbers) / 4
    return bool(counts_up or (np.diff(np.sort(numbers)) == 1).mean() > 0.9)
