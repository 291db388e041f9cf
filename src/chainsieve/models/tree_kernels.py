"""The two loops that send rows through trees. `trees` checks everything that they index with.

Both add exactly the same numbers. `walk` follows paths, and suits few rows or huge trees. `sweep`
visits every split, but decides it for 32 or 64 rows in one instruction.
"""

import math
from typing import Any

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from chainsieve.kernels import kernel
from chainsieve.models.parts import Floats

LARGEST = float(np.finfo(np.float64).max)
# Paths followed at once. They are independent, so the processor overlaps their memory reads.
LANES = 512
_STEPS_BETWEEN_CHECKS = 6
# One running sum would make each addition wait for the last.
_PARTIAL_SUMS = 8
SWEPT_ROWS = 512
# Rows whose contributions fit in the fastest cache together.
_ASCENDING_ROWS = 64

LOGISTIC, IDENTITY, ISOLATION, NO_LINK = range(4)

NODE = np.dtype([("threshold", "f8"), ("left", "u4"), ("column", "u4")])
"""A row goes to `left`, or to the node after it if its `column` is above `threshold`.

Each feature has two columns: in the first a missing value goes left, and in the second it goes
right. A leaf is its own left child, tests an extra column that is above nothing, and keeps its
gain (its value less the root's) in place of a threshold.
"""

ASCENT = np.dtype([("change", "f8"), ("parent", "u4"), ("feature", "u4")])
"""The step into a node: what it added, where in the tree it came from, and which feature chose."""


@kernel(inline="always")
def linked(margin: float, link: int) -> float:
    if link == LOGISTIC:
        return 1.0 / (1.0 + math.exp(-max(margin, -700.0)))
    if link == IDENTITY:
        return min(max(margin, 0.0), 1.0)
    return math.exp(min(margin, 0.0) * math.log(2.0)) if link == ISOLATION else margin


@kernel()
def walk(
    nodes: NDArray[np.void],
    gains: Floats,
    roots: NDArray[np.uint32],
    base: float,
    link: int,
    rows: Floats,
    scores: Floats,
    contributions: Floats | None,
) -> None:
    """Fill `scores`, and add each step's change in gain to its feature's contribution."""
    count, width = rows.shape
    block = min(count, LANES, 1 + 32768 // width)
    group = LANES // block
    stride = uint64(2 * width + 2)
    cells = np.empty(uint64(block) * stride)
    sums = np.empty((block, _PARTIAL_SUMS))
    places, owners = np.empty(LANES, uint32), np.empty(LANES, uint32)
    for start in range(0, count, block):
        size, offset = min(block, count - start), uint64(start)
        for row in range(size):
            at = row * (2 * width + 2)
            for feature in range(width):
                cell = rows[start + row, feature]
                cells[at + 2 * feature] = limited = LARGEST if cell > LARGEST else cell
                cells[at + 2 * feature + 1] = limited if cell == cell else np.inf
            cells[at + 2 * width] = np.nan
            for part in range(_PARTIAL_SUMS):
                sums[row, part] = 0.0
        for first in range(0, len(roots), group):
            lanes = uint64(0)
            for row in range(size):
                for tree in range(uint64(first), uint64(min(first + group, len(roots)))):
                    places[lanes], owners[lanes] = roots[tree], row
                    lanes += uint64(1)
            while lanes:
                for _ in range(_STEPS_BETWEEN_CHECKS):
                    for lane in range(lanes):
                        here, owner = places[lane], owners[lane]
                        node = nodes[here]
                        column = uint64(node["column"])
                        above = cells[owner * stride + column] > node["threshold"]
                        child = node["left"] + uint64(above)
                        places[lane] = child
                        if contributions is not None:
                            chooser = min(column >> uint64(1), uint64(width - 1))
                            contributions[offset + owner, chooser] += gains[child] - gains[here]
                walking = uint64(0)
                for lane in range(lanes):
                    here, owner = places[lane], owners[lane]
                    node = nodes[here]
                    arrived = node["left"] == here
                    gain = node["threshold"] if arrived else 0.0
                    sums[owner, lane % uint64(_PARTIAL_SUMS)] += gain
                    places[walking], owners[walking] = here, owner
                    walking += uint64(not arrived)
                lanes = walking
        for row in range(size):
            total = 0.0
            for part in range(_PARTIAL_SUMS):
                total += sums[row, part]
            scores[start + row] = linked(total + base, link)


@kernel()
def sweep(
    used: NDArray[np.int64],
    cuts: Floats,
    cut_ends: NDArray[np.int64],
    splits: NDArray[Any],
    trees: NDArray[np.int64],
    gains: Floats,
    ascents: NDArray[np.void],
    base: float,
    link: int,
    rows: Floats,
    scores: Floats,
    contributions: Floats | None,
) -> None:
    """As `walk`, on rows ranked among each `used` feature's sorted `cuts`.

    A row of `splits` holds the node, its left child, its column and the rank of its cut, in the
    narrowest type that fits. A row of `trees` holds its root, the end of its splits and its depth.
    """
    ranks = np.zeros((2 * len(used), SWEPT_ROWS), splits.dtype)
    places = np.empty(SWEPT_ROWS, splits.dtype)
    cells = np.empty(SWEPT_ROWS)
    below = np.empty(SWEPT_ROWS, uint64)
    for start in range(0, len(rows), SWEPT_ROWS):
        size = uint64(min(SWEPT_ROWS, len(rows) - start))
        offset = uint64(start)
        for slot in range(len(used)):
            first, span = uint64(cut_ends[slot]), uint64(cut_ends[slot + 1] - cut_ends[slot])
            feature, top = uint64(used[slot]), span
            for row in range(size):
                cell = rows[offset + row, feature]
                cells[row] = LARGEST if cell > LARGEST else cell
                below[row] = first
            while span > uint64(1):
                half = span >> uint64(1)
                for row in range(size):
                    below[row] += half * uint64(cuts[below[row] + half] < cells[row])
                span -= half
            for row in range(size):
                rank = below[row] - first + uint64(cuts[below[row]] < cells[row])
                ranks[2 * slot, row] = rank
                ranks[2 * slot + 1, row] = rank if cells[row] == cells[row] else top
        for row in range(size):
            scores[offset + row] = 0.0
        begin = uint64(0)
        for tree in range(len(trees)):
            root, end = uint64(trees[tree, 0]), uint64(trees[tree, 1])
            for row in range(SWEPT_ROWS):
                places[row] = 0
            for split in range(begin, end):
                node, left = splits[split, 0], splits[split, 1]
                column, cut = splits[split, 2], splits[split, 3]
                for row in range(SWEPT_ROWS):
                    child = left + uint64(ranks[column, row] > cut)
                    places[row] = child if places[row] == node else places[row]
            begin = end
            for row in range(size):
                scores[offset + row] += gains[root + places[row]]
            if contributions is not None:
                for low in range(uint64(0), size, uint64(_ASCENDING_ROWS)):
                    high = min(low + uint64(_ASCENDING_ROWS), size)
                    for _ in range(trees[tree, 2]):
                        for row in range(low, high):
                            ascent = ascents[root + places[row]]
                            change, parent = ascent["change"], ascent["parent"]
                            contributions[offset + row, ascent["feature"]] += change
                            places[row] = parent
        for row in range(size):
            scores[offset + row] = linked(scores[offset + row] + base, link)
