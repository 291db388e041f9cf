"""The loops that bin a column and grow one tree. Unsigned indexes spare Numba's wrap-around test.

A row's slope and curvature are fixed-point numbers in the two halves of one integer. One addition
then counts both, and a sibling's histogram is exactly its parent's less the other child's.
"""

import numpy as np
from numpy import uint64

from chainsieve.kernels import kernel
from chainsieve.learning.data.dataset import Array

NODE = np.dtype(
    [
        ("left", "u4"),
        ("column", "u4"),
        ("bin", "u4"),
        ("missing_right", "u4"),
        ("value", "f8"),
        ("gain", "f8"),
    ]
)
"""Trees are in breadth-first order. A row above `bin` goes to `left` + 1. A leaf has `left` 0."""

_RIDGE = 1.0
_LEAST_CURVATURE = 0.3
_LEAST_GAIN = 1e-6
_HALF = 32
_LOWER_HALF = (1 << _HALF) - 1
_FULL_SCALE = float(1 << 30)
_BLOCK = 1024


@kernel()
def cut(ranked: Array, cuts: Array) -> None:
    """Fill `cuts` with quantiles of the sorted values, each midway between two, then infinity."""
    known, distinct = min(len(ranked), 1), 1
    for at in range(1, len(ranked)):
        known += ranked[at] == ranked[at]
        distinct += ranked[at] > ranked[at - 1]
    stride = 0.0 if distinct <= len(cuts) else known / len(cuts)
    made, due = 0, stride
    for at in range(1, known):
        if at >= due and ranked[at] > ranked[at - 1] and made < len(cuts) - 1:
            cuts[made] = (np.float64(ranked[at - 1]) + np.float64(ranked[at])) / 2
            made, due = made + 1, at + stride
    for rest in range(made, len(cuts)):
        cuts[rest] = np.inf


@kernel()
def assign_bins(values: Array, cuts: Array, codes: Array) -> None:
    """A binary search of many values in step, which has no branch to mispredict."""
    below = np.empty(_BLOCK, uint64)
    for start in range(uint64(0), uint64(len(values)), uint64(_BLOCK)):
        size, span = min(uint64(_BLOCK), uint64(len(values)) - start), uint64(len(cuts))
        for row in range(size):
            below[row] = 0
        while span > uint64(1):
            half = span >> uint64(1)
            for row in range(size):
                above = values[start + row] > cuts[below[row] + half - uint64(1)]
                below[row] += half * uint64(above)
            span -= half
        for row in range(size):
            known = values[start + row] == values[start + row]
            codes[start + row] = below[row] if known else uint64(len(cuts))


@kernel()
def grow(
    codes: Array,
    columns: Array,
    rows: Array,
    slopes: Array,
    curvatures: Array,
    bins: int,
    depth: int,
) -> Array:
    """The tree that best lowers the loss on these rows, by splits on these columns."""
    total = 1e-30
    for row in range(len(rows)):
        total += max(abs(slopes[row]), curvatures[row])
    scale = _FULL_SCALE / total
    pairs, order = np.empty(len(rows), np.int64), np.empty(len(rows), np.uint32)
    whole = 0
    for row in range(len(rows)):
        pairs[row] = (int(slopes[row] * scale) << _HALF) + int(curvatures[row] * scale)
        order[row] = row
        whole += pairs[row]
    cells = np.empty((len(rows), len(columns)), np.uint8)
    for place in range(uint64(len(columns))):
        source = codes[columns[place]]
        for at in range(uint64(len(rows))):
            cells[at, place] = source[uint64(rows[at])]

    tree = np.zeros(2 << depth, NODE)
    # For each node: its stretch of `order`, its histogram, its depth and its sum of pairs.
    state = np.zeros((len(tree), 5), np.int64)
    state[0, 1], state[0, 4] = len(rows), whole
    histograms = np.empty((1 << (depth - 1), len(columns), bins + 1), np.int64)
    _count(cells, pairs, order, histograms[0])
    spare = np.empty(len(rows), np.uint32)
    node, size, used = -1, 1, 1
    while node + 1 < size:
        node += 1
        start, stop, slot = state[node, 0], state[node, 1], state[node, 2]
        level, whole = state[node, 3], state[node, 4]
        tree[node]["value"] = -(whole >> _HALF) / ((whole & _LOWER_HALF) + _RIDGE * scale)
        if level == depth:
            continue
        gain, place, last, missing_right, left = _best_split(histograms[slot], whole, scale)
        if gain <= _LEAST_GAIN:
            continue
        split = tree[node]
        split["left"], split["column"], split["bin"] = size, columns[place], last
        split["missing_right"], split["gain"] = missing_right, gain
        state[size, 3], state[size, 4] = level + 1, left
        state[size + 1, 3], state[size + 1, 4] = level + 1, whole - left
        if level + 1 < depth:
            blank = -1 if missing_right else bins
            middle = start + _divide(cells, place, last, blank, order[start:stop], spare)
            state[size, 0], state[size, 1] = start, middle
            state[size + 1, 0], state[size + 1, 1] = middle, stop
            small = size + 1 if middle - start > stop - middle else size
            state[small, 2], state[2 * size + 1 - small, 2] = used, slot
            _count(cells, pairs, order[state[small, 0] : state[small, 1]], histograms[used])
            _subtract(histograms[slot], histograms[used])
            used += 1
        size += 2
    # For reasons, a split's value is the mean of its leaves.
    for node in range(size - 1, -1, -1):
        child = np.int64(tree[node]["left"])
        if child:
            share = (state[child, 4] & _LOWER_HALF) / (state[node, 4] & _LOWER_HALF)
            low, high = tree[child]["value"], tree[child + 1]["value"]
            tree[node]["value"] = share * low + (1 - share) * high
    return tree[:size]


@kernel()
def _count(cells: Array, pairs: Array, members: Array, histogram: Array) -> None:
    for place in range(uint64(histogram.shape[0])):
        for code in range(uint64(histogram.shape[1])):
            histogram[place, code] = 0
    for row in members:
        pair = pairs[row]
        for place in range(uint64(cells.shape[1])):
            histogram[place, cells[row, place]] += pair


@kernel()
def _subtract(whole: Array, part: Array) -> None:
    for place in range(uint64(whole.shape[0])):
        for code in range(uint64(whole.shape[1])):
            whole[place, code] -= part[place, code]


@kernel()
def _divide(cells: Array, place: int, last: int, blank: int, members: Array, spare: Array) -> int:
    """Put first the members whose bin is up to `last` or is `blank`, and count them."""
    left = right = uint64(0)
    for at in range(uint64(len(members))):
        row = members[at]
        code = cells[row, uint64(place)]
        goes_left = uint64((code <= last) | (code == blank))
        members[left] = spare[right] = row
        left, right = left + goes_left, right + uint64(1) - goes_left
    for at in range(right):
        members[left + at] = spare[at]
    return int(np.int64(left))


@kernel()
def _best_split(histogram: Array, whole: int, scale: float) -> tuple[float, int, int, int, int]:
    """The gain, the column, the last bin on the left, whether blanks go right, and the left sum."""
    ridge, least = _RIDGE * scale, (_RIDGE + _LEAST_CURVATURE) * scale
    slope, curvature = float(whole >> _HALF), float(whole & _LOWER_HALF) + ridge
    best = unsplit = slope * slope / curvature
    found, bins = (0, 0, 0, 0), histogram.shape[1] - 1
    if curvature + ridge < 2 * least:
        return 0.0, 0, 0, 0, 0
    for place in range(len(histogram)):
        counts = histogram[place]
        for missing_right in range(1, -1 if counts[bins] else 0, -1):
            left = 0 if missing_right else counts[bins]
            for last in range(uint64(bins)):
                left += counts[last]
                low_slope, low = float(left >> _HALF), float(left & _LOWER_HALF) + ridge
                high_slope, high = slope - low_slope, curvature + ridge - low
                fit = low_slope * low_slope * high + high_slope * high_slope * low
                # Multiplied out, since a division in every bin would take most of the time.
                if fit > best * (1 + 1e-12) * (low * high) and min(low, high) >= least:
                    best, found = (
                        fit / (low * high),
                        (place, int(np.int64(last)), missing_right, left),
                    )
    return (best - unsplit) / scale, found[0], found[1], found[2], found[3]


@kernel()
def add_leaves(tree: Array, codes: Array, bins: int, margins: Array) -> None:
    """Add each row's leaf to its margin. A split is decided for a block of rows at once."""
    places = np.zeros(len(margins), np.uint8)
    values = np.empty(len(tree), np.float32)
    for node in range(len(tree)):
        split = tree[node]
        values[node] = split["value"]
        if split["left"]:
            column, here, last = codes[split["column"]], np.uint8(node), np.uint8(split["bin"])
            blank = np.uint8(255 if split["missing_right"] else bins)
            left, right = np.uint8(split["left"]), np.uint8(split["left"] + 1)
            for row in range(uint64(len(margins))):
                child = right if (column[row] > last) & (column[row] != blank) else left
                places[row] = child if places[row] == here else places[row]
    for row in range(uint64(len(margins))):
        margins[row] += values[places[row]]
