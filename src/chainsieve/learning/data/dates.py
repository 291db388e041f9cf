"""Dates that a spreadsheet has saved as numbers: days since 1900."""

import re

import numpy as np

from chainsieve.learning.data.dataset import Array

# From 2000 to 2050, and, where only the values speak, from Bitcoin's first block to 2035.
_NAMED_RANGE = (36_526, 54_789)
_UNNAMED_RANGE = (39_816, 49_310)
_EPOCH_DAYS = 25_569

_DATE_WORD = re.compile(
    r"(?i)date|time|stamp|day|seen|creat|updat|open|clos|join|regist|born|since|when|active"
    r"|(^|[ _])(at|on|dt)$"
)
_QUANTITY_WORD = re.compile(
    r"(?i)block|height|step|nonce|gas|price|amount|value|balance|fee|usd|count(?![a-z])"
    r"|diff|between|minutes|mins|seconds"
)


def holds_serial_dates(name: str, numbers: Array, *, as_time: bool = False) -> bool:
    """Whether the values fit, and the column's name or the user (`as_time`) says it is a time."""
    return (as_time or bool(_DATE_WORD.search(name))) and _fits(name, numbers, _NAMED_RANGE)


def may_hold_serial_dates(name: str, numbers: Array) -> bool:
    """Whether the values fit, and the column's name does not say that they are something else."""
    return _fits(name, numbers, _UNNAMED_RANGE)


def as_unix_time(number: float) -> float:
    """A serial date as Unix seconds. Any other number stays as it is."""
    return (
        (number - _EPOCH_DAYS) * 86_400 if _fits("", np.array([number]), _NAMED_RANGE) else number
    )


def _fits(name: str, numbers: Array, bounds: tuple[int, int]) -> bool:
    known = numbers[np.isfinite(numbers) & (numbers != 0)]  # A spreadsheet writes 0 for no date.
    inside = len(known) and bounds[0] <= known.min() and known.max() <= bounds[1]
    return bool(inside) and not _QUANTITY_WORD.search(name)
