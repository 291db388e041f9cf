"""An ensemble's arrays, arranged as each kernel wants them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainsieve.models.parts import Floats
from chainsieve.models.tree_kernels import ASCENT

# Beyond this mean size, following each row's path is cheaper than visiting every split.
_MOST_SWEPT_NODES = 500


class Paths(NamedTuple):
    """The first arguments of `walk`."""

    nodes: NDArray[np.void]
    gains: Floats
    roots: NDArray[np.uint32]


class Ranked(NamedTuple):
    """The first arguments of `sweep`."""

    used: NDArray[np.int64]
    cuts: Floats
    cut_ends: NDArray[np.int64]
    splits: NDArray[Any]
    trees: NDArray[np.int64]
    gains: Floats
    ascents: NDArray[np.void]


def ranked(paths: Paths) -> Ranked | None:
    """The layout for `sweep`, or None where it would be no faster or does not fit 16 bits."""
    nodes, gains, roots = paths
    parents = np.flatnonzero(nodes["left"] != np.arange(len(nodes)))
    if not len(parents) or len(nodes) > _MOST_SWEPT_NODES * len(roots):
        return None
    sizes = np.diff(roots, append=len(nodes))
    own_root = np.repeat(roots, sizes).astype(np.int64)
    left, columns = nodes["left"][parents], nodes["column"][parents].astype(np.int64)
    used, slots = np.unique(columns // 2, return_inverse=True)
    levels, level = np.unique(nodes["threshold"][parents], return_inverse=True)
    pairs, pair = np.unique(slots * len(levels) + level, return_inverse=True)
    cut_ends = np.searchsorted(pairs, np.arange(len(used) + 1) * len(levels))
    splits = np.column_stack(
        [
            parents - own_root[parents],
            left - own_root[parents],
            2 * slots + columns % 2,
            pair - cut_ends[slots],
        ]
    )
    narrowest = np.min_scalar_type(splits.max() + 1)
    if narrowest.itemsize > 2:
        return None

    ascents = np.zeros(len(nodes), ASCENT)
    for child in (left, left + 1):
        ascents["change"][child] = gains[child] - gains[parents]
        ascents["parent"][child] = splits[:, 0]
        ascents["feature"][child] = columns // 2
    # In breadth-first order, a tree's last node is as deep as any.
    deepest, depths = sizes - 1, np.zeros(len(roots), np.int64)
    climbing = np.flatnonzero(deepest)
    while len(climbing):
        depths[climbing] += 1
        deepest[climbing] = ascents["parent"][roots[climbing] + deepest[climbing]]
        climbing = climbing[deepest[climbing] > 0]
    return Ranked(
        used,
        levels[pairs % len(levels)],
        cut_ends,
        splits.astype(narrowest),
        np.column_stack([roots, np.cumsum(sizes // 2), depths]),
        gains,
        ascents,
    )
