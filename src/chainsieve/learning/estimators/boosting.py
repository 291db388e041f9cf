"""Gradient-boosted trees for wide tables, of which each tree sees only a few columns.

XGBoost counts every column at every node, even those that a tree may not split on. Counting only
the drawn ones, and mostly the rows that are still wrong, is what makes the default recipe quick.
"""

from dataclasses import dataclass

import numpy as np

from chainsieve.learning.data.dataset import Array
from chainsieve.learning.estimators import boosting_kernels as kernels
from chainsieve.models.trees import LEAF, TreeEnsemble

_ROWS_FOR_CUTS = 20_000
# A tree is never given so few columns that it is likely to miss a pair.
_FEWEST_COLUMNS = 12
_MOST_ROW_CHANCE = 0.8


@dataclass(frozen=True)
class Booster:
    """The settings of a booster with logistic loss."""

    rounds: int
    learning_rate: float
    bins: int
    """At most 254, and the depth at most 7: a bin and a node are each one byte."""
    depth: int
    column_share: float
    seed: int
    tree_rows: int = 6_000
    """About how many rows a tree learns from at most; in a large table, an eighth of all."""

    def fit(
        self, columns: Array, y: Array, seen: Array | None = None
    ) -> tuple[TreeEnsemble, Array]:
        """The trees, and each column's total gain.

        `columns` is shaped (features, rows), with NaN for a blank. The trees split only on those
        that `seen` lists.
        """
        seen = np.arange(len(columns)) if seen is None else seen
        codes, cuts = _binned(columns, seen, self.bins)
        random = np.random.default_rng(self.seed)
        drawn = min(len(seen), max(int(self.column_share * len(seen)), _FEWEST_COLUMNS))
        # F1 is best with the cut-off moved part of the way towards the rarer class.
        odds = y.sum() / (len(y) - y.sum())
        weights = np.where(y == 1, odds**-0.75, 1).astype(np.float32)
        base, target = 0.25 * float(np.log(odds)), y.astype(np.float32)
        margins = np.full(len(y), base, np.float32)
        trees = []
        for _ in range(self.rounds):
            scores = 0.5 + 0.5 * np.tanh(0.5 * margins)
            slopes, curvatures = weights * (scores - target), weights * scores * (1 - scores)
            rows, chances = self._draw_rows(slopes, curvatures, random)
            tree = kernels.grow.compiled(
                codes,
                random.permutation(len(seen))[:drawn],
                rows,
                slopes[rows] / chances,
                curvatures[rows] / chances,
                self.bins,
                self.depth,
            )
            tree["value"] *= self.learning_rate
            kernels.add_leaves.compiled(tree, codes, self.bins, margins)
            trees.append(tree)
        nodes = np.concatenate(trees)
        splits, column = nodes["left"] > 0, nodes["column"]
        ensemble = TreeEnsemble(
            width=len(columns),
            sizes=np.array([len(tree) for tree in trees], np.int32),
            features=np.where(splits, seen[column], LEAF).astype(np.int32),
            thresholds=np.where(splits, cuts[column, nodes["bin"]], 0.0),
            missing_right=nodes["missing_right"] > 0,
            values=nodes["value"].copy(),
            base=base,
        )
        return ensemble, np.bincount(seen[column], nodes["gain"], len(columns))

    def _draw_rows(
        self, slopes: Array, curvatures: Array, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """Rows drawn by the size of their error (Ibragimov and Gusev 2019), and their chances."""
        need = np.abs(slopes) + curvatures
        wanted = min(max(self.tree_rows, len(need) // 8), len(need))
        chances = np.minimum(need * (wanted / (need.sum() + 1e-30)), _MOST_ROW_CHANCE)
        rows = np.flatnonzero(random.random(len(need), np.float32) < chances)
        return rows, chances[rows] / _MOST_ROW_CHANCE


def _binned(columns: Array, seen: Array, bins: int) -> tuple[Array, Array]:
    """Each value's bin, which is `bins` for a blank, and the upper end of each bin."""
    codes = np.empty((len(seen), columns.shape[1]), np.uint8)
    cuts = np.empty((len(seen), bins))
    step = 1 + columns.shape[1] // _ROWS_FOR_CUTS
    for position, column in enumerate(seen):
        # Single precision keeps a cut from falling between two roundings of one number.
        ranked = np.sort(columns[column, ::step].astype(np.float32))
        kernels.cut.compiled(ranked, cuts[position])
        kernels.assign_bins.compiled(columns[column], cuts[position], codes[position])
    return codes, cuts
