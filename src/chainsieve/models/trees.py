"""Tree ensembles as flat arrays: boosters, forests and single trees from any library."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainsieve.models import tree_kernels
from chainsieve.models.parts import (
    LOGISTIC_SLOPE,
    Floats,
    Integers,
    Predictor,
    as_rows,
    require,
    require_array,
)
from chainsieve.models.tree_layouts import Paths, Ranked, ranked

LEAF = -1
LINKS = {
    "logistic": tree_kernels.LOGISTIC,
    "identity": tree_kernels.IDENTITY,
    "isolation": tree_kernels.ISOLATION,
}

# Sums of multiples of this are exact, so a row's result never depends on the rows beside it.
_GRID = 2.0**-40
_CHUNK_ROWS = 4 * tree_kernels.SWEPT_ROWS
_FEWEST_SWEPT_ROWS = 200
_INTERPRETED_MICROSECONDS_A_TREE = 25


@dataclass(eq=False)
class TreeEnsemble(Predictor):
    """Trees whose leaves add up to a margin, which `link` turns into a score.

    Nodes stand tree after tree, each tree in breadth-first order. That order fixes where a
    node's children are, so there are no pointers that could form a loop.
    """

    width: int
    sizes: Integers
    """Nodes in each tree."""
    features: Integers
    """The feature that each node tests, or `LEAF`."""
    thresholds: Floats
    """A value above the threshold goes right."""
    missing_right: NDArray[np.bool_]
    values: Floats
    """A leaf's value; for any other node, the mean over the training rows that reached it."""
    base: float = 0.0
    link: str = "logistic"

    def __post_init__(self) -> None:
        require(self.link in LINKS, f"the trees have an unknown link, {self.link!r}")
        require_array(self.sizes, "the list of tree sizes", np.int32, None)
        require(len(self.sizes) and self.sizes.min() > 0, "a tree is empty")
        count = int(self.sizes.sum(dtype=np.int64))
        require_array(self.features, "the list of split features", np.int32, count)
        require_array(self.thresholds, "the list of thresholds", np.float64, count, finite=False)
        require_array(self.missing_right, "the list of directions", np.bool_, count)
        require_array(self.values, "the list of node values", np.float64, count)
        require(np.abs(self.values).max() < 1e100, "a node's value is out of range")
        require(
            self.width > 0 and self.features.min() >= LEAF and self.features.max() < self.width,
            "a tree tests a feature that the model does not have",
        )
        splits = self.features != LEAF
        roots = np.cumsum(self.sizes) - self.sizes
        require(
            (2 * np.add.reduceat(splits, roots, dtype=np.int64) + 1 == self.sizes).all(),
            "a tree has the wrong number of leaves",
        )
        nodes = np.arange(count)
        trees = np.repeat(np.arange(len(roots)), self.sizes)
        self._left = np.where(splits, 2 * np.cumsum(splits) - 1 + trees, nodes)
        require((self._left > nodes)[splits].all(), "a tree's nodes are out of order")
        self._roots = roots
        self._at_roots = float(self.base + self.values[roots].sum())

    @classmethod
    def concatenate(
        cls, ensembles: Sequence["TreeEnsemble"], weights: Sequence[float] | None = None
    ) -> "TreeEnsemble":
        """One ensemble whose margin is the weighted sum of theirs (by default, the plain sum)."""
        first = ensembles[0]
        require(
            all((each.width, each.link) == (first.width, first.link) for each in ensembles),
            "only ensembles with the same features and link can be joined",
        )
        pairs = list(zip(ensembles, weights or [1.0] * len(ensembles), strict=True))
        return replace(
            first,
            sizes=np.concatenate([each.sizes for each in ensembles]),
            features=np.concatenate([each.features for each in ensembles]),
            thresholds=np.concatenate([each.thresholds for each in ensembles]),
            missing_right=np.concatenate([each.missing_right for each in ensembles]),
            values=np.concatenate([each.values * weight for each, weight in pairs]),
            base=float(sum(each.base * weight for each, weight in pairs)),
        )

    def margins(self, rows: ArrayLike) -> Floats:
        """The base plus each row's leaves: log-odds, for a booster."""
        return self._run(as_rows(rows, self.width, None), tree_kernels.NO_LINK, None)

    def scores(self, rows: ArrayLike) -> Floats:
        return self._run(as_rows(rows, self.width, None), LINKS[self.link], None)

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        """Path attribution: each split credits its feature with the change in the mean margin."""
        matrix = as_rows(rows, self.width, None)
        contributions = np.zeros(matrix.shape)
        return self._run(matrix, LINKS[self.link], contributions), contributions

    @property
    def slope(self) -> float:
        return LOGISTIC_SLOPE if self.link == "logistic" else 1.0

    @cached_property
    def _paths(self) -> Paths:
        splits = self.features != LEAF
        gains = self.values - np.repeat(self.values[self._roots], self.sizes)
        gains = np.rint(gains / _GRID) * _GRID
        limited = np.minimum(self.thresholds, tree_kernels.LARGEST)
        columns = 2 * self.features + (self.missing_right.view(np.uint8) > 0)
        nodes = np.empty(len(splits), tree_kernels.NODE)
        nodes["threshold"] = np.where(splits, limited, gains)
        nodes["left"] = self._left
        nodes["column"] = np.where(splits, columns, 2 * self.width)
        return Paths(nodes, gains, self._roots.astype(np.uint32))

    @cached_property
    def _ranked(self) -> Ranked | None:
        return ranked(self._paths)

    def _run(self, rows: Floats, link: int, contributions: Floats | None) -> Floats:
        count = len(rows)
        scores = np.empty(count)
        if count > _CHUNK_ROWS:
            for start in range(0, count, _CHUNK_ROWS):
                part = slice(start, start + _CHUNK_ROWS)
                share = None if contributions is None else contributions[part]
                scores[part] = self._run(rows[part], link, share)
        elif count:
            # Always a copy: a read-only or strided array would need its own compilation.
            rows = rows.astype(np.float64, "C")
            if count >= _FEWEST_SWEPT_ROWS and self._ranked:
                sweep = tree_kernels.sweep.compiled
                sweep(*self._ranked, self._at_roots, link, rows, scores, contributions)
            else:
                nodes, gains, roots = self._paths
                walk = tree_kernels.walk.sized(
                    count * len(roots) * _INTERPRETED_MICROSECONDS_A_TREE
                )
                walk(nodes, gains, roots, self._at_roots, link, rows, scores, contributions)
        return scores
