"""The order of a result, for one frame or for more rows than fit in memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from chainsieve.scale.chunks import Content, route
from chainsieve.scale.spill import Spill, spilling

_IS_BOUNDARY = "is_boundary"


def riskiest_first(rows: pl.DataFrame) -> pl.DataFrame:
    """By verdict, score and address, with the accounts that could not be judged last."""
    order = pl.col("verdict").cast(pl.Enum(["high", "elevated", "low", "unknown"]))
    return rows.sort(order, -pl.col("score"), "address", nulls_last=True)


class Sorter:
    """Takes random shares of a result, and gives it back in ranges, `riskiest_first`."""

    def __init__(self, spill: Spill, ranges: int) -> None:
        self._spill = spill
        self._ranges = ranges
        self._boundaries: pl.DataFrame | None = None

    def add(self, rows: pl.DataFrame) -> None:
        if self._boundaries is None or self._boundaries.is_empty():
            # One share is a sample of the whole, so its quantiles make ranges of about one size.
            picks = np.arange(1, self._ranges if rows.height else 0) * rows.height // self._ranges
            self._boundaries = riskiest_first(rows)[picks].with_columns(
                pl.lit(True).alias(_IS_BOUNDARY)
            )
        marked = rows.with_columns(pl.lit(False).alias(_IS_BOUNDARY))
        merged = riskiest_first(pl.concat([self._boundaries, marked]))
        kept = ~merged[_IS_BOUNDARY]
        ranges = merged[_IS_BOUNDARY].cum_sum().filter(kept).to_numpy()
        self._spill.add(route(merged.filter(kept).drop(_IS_BOUNDARY), Content.SCORES, ranges))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        if self._boundaries is not None and self._boundaries.is_empty():
            yield self._boundaries.drop(_IS_BOUNDARY)
        for index in range(self._ranges):
            if frames := [chunk.rows() for chunk in self._spill.read(index)]:
                yield riskiest_first(pl.concat(frames))


@contextmanager
def in_order(
    shares: Iterable[pl.DataFrame], accounts: Iterable[str] | None, ranges: int
) -> Iterator[Iterable[pl.DataFrame]]:
    """Every account riskiest first, or the named `accounts` in their order."""
    if accounts is not None:
        order = pl.DataFrame({"address": list(accounts)}, {"address": pl.String})
        yield [order.join(pl.concat(shares), on="address", maintain_order="left")]
        return
    with spilling() as spill:
        sorter = Sorter(spill, ranges)
        for rows in shares:
            sorter.add(rows)
        yield sorter
