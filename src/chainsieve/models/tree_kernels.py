"""The loops that send rows through trees. `trees` checks everything that they index with."""

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from chainsieve.kernels import kernel
from chainsieve.models.parts import Floats

# Paths followed at once. They are independent, so the processor overlaps their memory reads.
LANES = 512

NODE = np.dtype([("threshold", "f8"), ("left", "u4"), ("column", "u4")])
"""A row goes to `left`, or to the node after it if its `column` is above `threshold`."""


@kernel()
def walk(
    nodes: NDArray[np.void],
    values: Floats,
    roots: NDArray[np.uint32],
    rows: Floats,
    margins: Floats,
    contributions: Floats,
) -> None:
    """Add each row's leaves to `margins`, and each step to `contributions` unless that is empty.

    A leaf is its own left child, with a threshold that nothing is above. Each feature has two
    columns: in the first a missing value goes left, and in the second it goes right.
    """
    count, width = rows.shape
    explaining = len(contributions) > 0
    block = min(count, LANES, 1 + 32768 // width)
    group = LANES // block
    cells = np.empty(2 * block * width)
    lane_node = np.empty(LANES, uint32)
    lane_row = np.empty(LANES, uint32)
    stride = uint64(2 * width)
    for start in range(0, count, block):
        size = min(block, count - start)
        for row in range(size):
            for feature in range(width):
                cell = rows[start + row, feature]
                at = 2 * (row * width + feature)
                cells[at] = cell
                cells[at + 1] = min(cell, 1.7976931348623157e308) if cell == cell else np.inf
        for first in range(0, len(roots), group):
            lanes = 0
            for tree in range(first, min(first + group, len(roots))):
                for row in range(size):
                    lane_node[lanes] = roots[tree]
                    lane_row[lanes] = row
                    lanes += 1
            active = uint64(lanes)
            while active:
                kept = uint64(0)
                for lane in range(active):
                    here, owner = lane_node[lane], lane_row[lane]
                    node = nodes[here]
                    column = uint64(node["column"])
                    above = cells[owner * stride + column] > node["threshold"]
                    child = node["left"] + uint64(above)
                    change = values[child] - values[here]
                    margins[uint64(start) + owner] += change
                    if explaining:
                        contributions[uint64(start) + owner, column >> uint64(1)] += change
                    lane_node[kept], lane_row[kept] = child, owner
                    kept += uint64(nodes[child]["left"] != child)
                active = kept
