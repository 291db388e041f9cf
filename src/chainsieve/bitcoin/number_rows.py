"""A parser for a large CSV of one integer id and then plain numbers, as Elliptic's features are.

It takes that one spelling only, and leaves every other file and every fault to the table reader.
"""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from chainsieve.kernels import kernel

Bytes = NDArray[np.uint8]

_NEWLINE, _RETURN, _COMMA, _POINT, _MINUS, _PLUS, _LOWER_E, _UPPER_E = b"\n\r,.-+eE"
_ZERO, _ONE, _TEN = np.uint64(ord("0")), np.uint64(1), np.uint64(10)
_FULL = np.uint64(10**17)
_MOST_POWER = 60
_POWERS = 10.0 ** np.arange(-_MOST_POWER, _MOST_POWER + 1)
_LONGEST_ROW = 1 << 16


def parse_rows(text: Bytes, width: int) -> tuple[NDArray[np.int64], NDArray[np.float32]] | None:
    """The ids, and the other columns shaped (width - 1, rows) with NaN for a blank; or None."""
    if not len(text) or text[-1] != _NEWLINE:
        return None
    threads = os.cpu_count() or 1
    marks = (len(text) * part // threads for part in range(1, threads))
    cuts = [mark + int(np.argmax(text[mark:][:_LONGEST_ROW] == _NEWLINE)) + 1 for mark in marks]
    if any(text[cut - 1] != _NEWLINE for cut in cuts):
        return None
    parts = np.split(text, cuts)
    with ThreadPoolExecutor(threads) as pool:
        starts = [0, *itertools.accumulate(pool.map(_count_rows.compiled, parts))]
        # Every field takes a byte at least, which bounds the memory that a file can ask for.
        if starts[-1] * width > len(text):
            return None
        ids, columns = np.empty(starts[-1], np.int64), np.empty((width - 1, starts[-1]), np.float32)
        parse = _parse.compiled
        parsed = pool.map(lambda part, start: parse(part, start, ids, columns), parts, starts)
        return (ids, columns) if all(parsed) else None


@kernel()
def _count_rows(text: Bytes) -> int:
    rows = 0
    for at in range(len(text)):
        rows += text[at] == _NEWLINE
    return rows


@kernel(forceinline=True)
def _digits(text: Bytes, at: np.uint64, value: np.uint64) -> tuple[np.uint64, np.uint64, int]:
    """Append digits to the value. Gives the next position, the value, and how many did not fit."""
    dropped = 0
    while np.uint64(text[at]) - _ZERO < _TEN:
        if value < _FULL:
            value = value * _TEN + (np.uint64(text[at]) - _ZERO)
        else:
            dropped += 1
        at += _ONE
    return at, value, dropped


@kernel()
def _parse(text: Bytes, row: int, ids: NDArray[np.int64], columns: NDArray[np.float32]) -> bool:
    """Fill rows from `row` on. The text ends in a newline, which no inner loop can pass."""
    at = none = np.uint64(0)  # An unsigned index is not checked for being negative.
    while at < np.uint64(len(text)):
        start = at
        at, value, dropped = _digits(text, at, none)
        if at == start or dropped:
            return False
        ids[row] = value
        for column in range(len(columns)):
            if text[at] != _COMMA:
                return False
            negative = text[at + _ONE] == _MINUS
            start = at + _ONE + np.uint64(negative)
            at, value, power = _digits(text, start, none)
            if at == start:
                if negative:
                    return False
                columns[column, row] = np.nan
                continue
            if text[at] == _POINT:
                start = at + _ONE
                at, value, dropped = _digits(text, start, value)
                power -= int(np.int64(at - start)) - dropped
            if text[at] == _LOWER_E or text[at] == _UPPER_E:
                sign = text[at + _ONE]
                start = at + _ONE + np.uint64(sign in (_MINUS, _PLUS))
                at, exponent, _ = _digits(text, start, none)
                if at == start:
                    return False
                power += int(np.int64(exponent)) * (-1 if sign == _MINUS else 1)
            if abs(power) > _MOST_POWER:
                return False
            scale = _POWERS[power + _MOST_POWER] * (1 - 2 * negative)
            columns[column, row] = np.int64(value) * scale
        at += np.uint64(text[at] == _RETURN)
        if text[at] != _NEWLINE:
            return False
        at += _ONE
        row += 1
    return True
