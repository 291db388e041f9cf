"""Finding a few thousand texts among millions, again and again, with no index to build."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import polars as pl

from chainsieve.accounts.arrays import keys
from chainsieve.accounts.measures import Array
from chainsieve.kernels import kernel

T = TypeVar("T")
R = TypeVar("R")

_FILTER_SIZE = 1 << 16  # It stays in the processor's nearest caches.


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, items))


class SearchedColumn:
    """A search reads two bytes of each row, and the whole key only where those match."""

    def __init__(self, texts: pl.Series) -> None:
        self._keys = keys(texts)
        self._tags = self._keys.astype(np.uint16)

    def rows_by_key(self, wanted: Array) -> tuple[Array, Array]:
        """The rows that have one of these distinct keys, and the place of each one's key."""
        order = np.argsort(wanted.astype(np.uint16), kind="stable")
        counts = np.bincount(wanted.astype(np.uint16), minlength=_FILTER_SIZE)
        starts = np.concatenate([[0], np.cumsum(counts)])
        rows, places = np.empty((2, len(self._keys)), np.int64)
        search = _search.sized(len(self._keys) / 5)
        count = search(self._tags, self._keys, counts > 0, starts, wanted[order], rows, places)
        return rows[:count], order[places[:count]]


@kernel()
def _search(
    tags: Array,
    whole: Array,
    passing: Array,
    starts: Array,
    wanted: Array,
    rows: Array,
    places: Array,
) -> int:
    """`wanted` is sorted by tag, and each tag's keys begin at its entry of `starts`."""
    count = 0
    for row in range(len(tags)):
        if passing[tags[row]]:
            tag = int(tags[row])
            for place in range(starts[tag], starts[tag + 1]):
                if wanted[place] == whole[row]:
                    rows[count], places[count] = row, place
                    count += 1
                    break
    return count
