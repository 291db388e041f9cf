"""Fitted preparation steps that treat each column by itself."""

import math
from dataclasses import dataclass

import numpy as np

from chainsieve.kernels import kernel
from chainsieve.models.parts import Floats, Integers, Step, require, require_array

# scikit-learn clips a normal quantile transform at this probability.
_TAIL = 1e-7


@dataclass(eq=False)
class Select(Step):
    """Keeps some columns."""

    width: int
    columns: Integers

    def __post_init__(self) -> None:
        require_array(self.columns, "the list of kept columns", np.int32, None)
        require(
            len(self.columns) and self.columns.min() >= 0 and self.columns.max() < self.width,
            "a step keeps no column, or one that does not exist",
        )

    def apply(self, rows: Floats) -> Floats:
        return rows.take(self.columns, axis=1)

    @property
    def output_width(self) -> int:
        return len(self.columns)

    @property
    def origins(self) -> Integers:
        return self.columns


@dataclass(eq=False)
class Impute(Step):
    """Replaces missing values."""

    fills: Floats

    def __post_init__(self) -> None:
        require_array(self.fills, "the list of fill values", np.float64, None, finite=False)
        self.width = len(self.fills)

    def apply(self, rows: Floats) -> Floats:
        return np.where(np.isnan(rows), self.fills, rows)


@dataclass(eq=False)
class Affine(Step):
    """`(x - centre) / scale + offset`, then clipped to `bounds` if there are two."""

    centres: Floats
    scales: Floats
    offset: float = 0.0
    bounds: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        require_array(self.centres, "the list of centres", np.float64, None, finite=False)
        self.width = len(self.centres)
        require_array(self.scales, "the list of scales", np.float64, self.width, finite=False)
        require(self.scales.all() and len(self.bounds) in (0, 2), "a scaler is malformed")

    def apply(self, rows: Floats) -> Floats:
        scaled = (rows - self.centres) / self.scales + self.offset
        return scaled.clip(self.bounds[0], self.bounds[1]) if self.bounds else scaled


@dataclass(eq=False)
class Power(Step):
    """The Yeo-Johnson transform."""

    exponents: Floats

    def __post_init__(self) -> None:
        require_array(self.exponents, "the list of exponents", np.float64, None)
        self.width = len(self.exponents)

    def apply(self, rows: Floats) -> Floats:
        exponents = np.where(rows >= 0, self.exponents, 2.0 - self.exponents)
        # The limit at 0 is the logarithm, which a tiny exponent gives to full precision.
        exponents[exponents == 0] = 1e-100
        with np.errstate(over="ignore"):
            sizes: Floats = np.expm1(exponents * np.log1p(np.abs(rows))) / exponents
        return np.copysign(sizes, rows, out=sizes)


@dataclass(eq=False)
class Quantile(Step):
    """Maps each value to its rank in training, or to the normal deviate of that rank."""

    quantiles: Floats
    """For each column, its values at evenly spaced ranks."""
    normal: bool

    def __post_init__(self) -> None:
        require_array(self.quantiles, "the quantile table", np.float64, None, None, finite=False)
        require(self.quantiles.size, "the quantile table is empty")
        self.width = len(self.quantiles)

    def apply(self, rows: Floats) -> Floats:
        ranks = np.array(rows, order="C")
        _rank.sized(10 * ranks.size)(ranks, self.quantiles, self.normal)
        return ranks


@kernel()
def _rank(cells: Floats, quantiles: Floats, normal: bool) -> None:
    last = quantiles.shape[1] - 1
    edge = _TAIL if normal else 0.0
    for column in range(cells.shape[1]):
        table = quantiles[column]
        for row in range(cells.shape[0]):
            cell = cells[row, column]
            if cell != cell or table[0] != table[0]:
                cells[row, column] = np.nan
                continue
            if cell - edge <= table[0]:
                rank = 0.0
            elif cell + edge >= table[last]:
                rank = 1.0
            else:
                below = _last_below(table, cell)
                above = min(below + 1, last)
                if table[above] == cell:  # A run of equal quantiles gives its middle.
                    rank = (above + _last_below(table, np.nextafter(cell, np.inf))) / (2 * last)
                else:
                    rank = (below + (cell - table[below]) / (table[above] - table[below])) / last
            cells[row, column] = _normal_deviate(rank) if normal else rank


@kernel()
def _last_below(table: Floats, value: float) -> int:
    position, span = 0, len(table)
    while span > 1:
        half = span // 2
        position += half * (table[position + half] < value)
        span -= half
    return position


@kernel()
def _normal_deviate(rank: float) -> float:
    """Abramowitz and Stegun's estimate 26.2.22, made exact by two steps of Halley's method."""
    tail = max(min(rank, 1.0 - rank), _TAIL - 2.220446049250313e-16)
    root = math.sqrt(-2.0 * math.log(tail))
    deviate = (2.30753 + 0.27061 * root) / (1.0 + root * (0.99229 + 0.04481 * root)) - root
    for _ in range(2):
        excess = 0.5 * math.erfc(-deviate / math.sqrt(2.0)) - tail
        newton = excess * math.sqrt(2.0 * math.pi) * math.exp(0.5 * deviate * deviate)
        deviate -= newton / (1.0 + 0.5 * deviate * newton)
    return deviate if rank < 0.5 else -deviate
