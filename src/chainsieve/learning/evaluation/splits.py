"""Which rows are trained on and which are tested. Related rows always stay on one side."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import UNLABELLED, Array, Dataset

SplitKind = Literal["kfold", "holdout", "grouped", "time"]

# Rows that agree to about four significant digits in every column count as copies.
_MANTISSA_BITS_IGNORED = 10
_BLOCK_CELLS = 1 << 18


class Fold(NamedTuple):
    """Row positions."""

    train: Array
    test: Array


def copy_ids(features: Array) -> Array:
    """A number for each row that its copies and near-copies share. A blank counts as 0."""
    return numbered(row_hashes(features))


def row_hashes(features: Array) -> Array:
    """A 64-bit hash of each row's values, rounded to about four significant digits."""
    half = 1 << (_MANTISSA_BITS_IGNORED - 1)
    multipliers = np.random.default_rng(0).integers(2**64, size=features.shape[1], dtype=np.uint64)
    hashes = []
    for block in np.array_split(features, 1 + features.size // _BLOCK_CELLS):
        with np.errstate(over="ignore"):
            values = np.nan_to_num(block.astype(np.float32)) + np.float32(0)  # Also turns -0 to 0.
        hashes.append(((values.view(np.uint32) + half) >> _MANTISSA_BITS_IGNORED) @ multipliers)
    return np.concatenate(hashes)


def _joined(first: Array, *others: Array | None) -> Array:
    """A number for each row, shared by rows that agree in any of the keys."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(first)
    kinds = [numbered(key) for key in (first, *others) if key is not None]
    firsts = np.concatenate([np.unique(kind, return_index=True)[1][kind] for kind in kinds])
    links = (np.ones(len(firsts)), (np.tile(np.arange(size), len(kinds)), firsts))
    components: Array = connected_components(coo_array(links, shape=(size, size)), directed=False)[
        1
    ]
    return components


def families(dataset: Dataset) -> Array:
    """A number for each row that it shares with its copies, its id's other rows and its group."""
    copies = np.arange(len(dataset)) if dataset.distinct else copy_ids(dataset.features)
    return _joined(copies, dataset.ids, dataset.groups)


def assign_parts(labels: Array, groups: Array, shares: Array, seed: int | None) -> Array:
    """The part that each row falls in. Groups stay whole, and each class follows the shares.

    scikit-learn's StratifiedGroupKFold does this for equal shares, but takes seconds where
    nearly every row is a group of its own.
    """
    groups, classes = numbered(groups), numbered(labels)
    counts = np.zeros((groups.max() + 1, classes.max() + 1), dtype=np.int64)
    np.add.at(counts, (groups, classes), 1)
    order = np.random.default_rng(seed).permutation(len(counts))
    order = order[np.argsort(-counts.sum(axis=1)[order], kind="stable")]
    wanted = np.outer(counts.sum(axis=0), shares)
    rarest = np.where(counts > 0, counts.sum(axis=0), np.inf).argmin(axis=1)
    filled = np.zeros_like(wanted)
    part_of = np.zeros(len(counts), dtype=np.intp)
    for group in order:
        part_of[group] = part = (filled[rarest[group]] / wanted[rarest[group]]).argmin()
        filled[:, part] += counts[group]
    return part_of[groups]


def inner_folds(
    X: Array, y: Array, groups: Array | None, count: int, seed: int | None
) -> list[Fold]:
    """Folds for a search inside a training set: as many as the rarest class allows."""
    for related in (copy_ids(X) if groups is None else groups, np.arange(len(y))):
        usable = min(count, *(len(np.unique(related[y == label])) for label in np.unique(y)))
        if usable >= 2:
            return _folds_of(assign_parts(y, related, np.ones(usable), seed), usable)
    raise InputError("too few rows: a class with 1 sample cannot be divided into folds")


@dataclass(frozen=True)
class Split:
    """A way to divide a dataset. `grouped` is `kfold` that insists on having groups."""

    kind: SplitKind = "kfold"
    folds: int = 5
    test_size: float = 0.2
    """The share of rows tested by `holdout`, and by `time` without `test_from`."""
    test_from: float | None = None
    """The first time that `time` tests on."""
    seed: int = 0
    naive: bool = False
    """Shuffle rows with no regard for copies or groups. Only for a paper's own protocol."""

    def __post_init__(self) -> None:
        if self.kind not in get_args(SplitKind):
            raise InputError(f"a split is kfold, holdout, grouped or time, not {self.kind!r}")
        if self.folds < 2:
            raise InputError(f"at least 2 folds are needed, not {self.folds}")
        if not 0 < self.test_size < 1:
            raise InputError(f"the test size must lie between 0 and 1, not {self.test_size}")

    def __str__(self) -> str:
        if self.kind == "time" and self.test_from is not None:
            return f"by time, testing from {self.test_from:.12g}"
        if self.kind == "time":
            return f"by time, testing the last {self.test_size:.0%}"
        if self.kind == "holdout":
            return f"{self.test_size:.0%} held out"
        return f"{self.folds} {'grouped ' if self.kind == 'grouped' else ''}folds"

    def divide(self, dataset: Dataset) -> list[Fold]:
        """The folds. Raises `InputError` if the data cannot fill them."""
        dataset.require_both_classes()
        if self.kind == "grouped" and dataset.groups is None:
            raise InputError("a grouped split needs groups: name their column with --group")
        known, labelled = np.flatnonzero(dataset.labels != UNLABELLED), dataset.labelled()
        if self.kind == "time":
            folds = [self._by_time(labelled)]
        else:
            folds = self._naive(labelled) if self.naive else self._at_random(labelled)
        folds = [Fold(known[train], known[test[labelled.testable[test]]]) for train, test in folds]
        tested = np.concatenate([fold.test for fold in folds])
        for side, rows in [("testing", tested), *(("training", fold.train) for fold in folds)]:
            for label, name in enumerate(("ordinary", "fraud")):
                if not (dataset.labels[rows] == label).any():
                    raise InputError(f"this split ({self}) leaves no {name} rows for {side}")
        return [fold for fold in folds if len(fold.test)]

    def _require_enough(self, dataset: Dataset, related: Array) -> None:
        needed = 2 if self.kind == "holdout" else self.folds
        for label, name in enumerate(("ordinary", "fraud")):
            members = related[(dataset.labels == label) & dataset.testable]
            found = len(np.unique(members))
            if found < needed:
                counted = "" if found == len(members) else ", counting copies and groups once"
                raise InputError(
                    f"too few rows for {self}: {dataset.name} has {found} {name} "
                    f"row{'s' * (found != 1)}{counted}, and each class needs {needed}. "
                    "Add rows or lower --folds"
                )

    def _at_random(self, dataset: Dataset) -> list[Fold]:
        related = families(dataset)
        self._require_enough(dataset, related)
        if self.kind == "holdout":
            shares = np.array([1 - self.test_size, self.test_size])
            return _folds_of(assign_parts(dataset.labels, related, shares, self.seed), 2)[1:]
        parts = assign_parts(dataset.labels, related, np.ones(self.folds), self.seed)
        return _folds_of(parts, self.folds)

    def _naive(self, dataset: Dataset) -> list[Fold]:
        from sklearn.model_selection import StratifiedKFold, train_test_split

        rows = np.arange(len(dataset))
        self._require_enough(dataset, rows)
        if self.kind == "holdout":
            return [Fold(*train_test_split(rows, test_size=self.test_size, random_state=self.seed))]
        splitter = StratifiedKFold(self.folds, shuffle=True, random_state=self.seed)
        return [Fold(*fold) for fold in splitter.split(rows, dataset.labels)]

    def _by_time(self, dataset: Dataset) -> Fold:
        times = dataset.times
        if times is None:
            raise InputError("a split by time needs times: name their column with --time")
        start = self.test_from
        if start is None:
            start = np.quantile(times[dataset.testable], 1 - self.test_size, method="higher")
        return fold_of(dataset, times < start, times >= start)


def fold_of(dataset: Dataset, train: Array, test: Array, related: Array | None = None) -> Fold:
    """The fold of two masks, without the test rows that have a relative among the training rows."""
    related = families(dataset) if related is None else related
    train = train & (dataset.labels != UNLABELLED)
    unseen = ~np.isin(related, related[train])
    return Fold(np.flatnonzero(train), np.flatnonzero(test & unseen & dataset.testable))


def _folds_of(parts: Array, count: int) -> list[Fold]:
    return [Fold(np.flatnonzero(parts != k), np.flatnonzero(parts == k)) for k in range(count)]


def numbered(values: Array) -> Array:
    """Each value's position among the distinct values."""
    values = np.asarray(values)
    if values.dtype == object:
        values = pl.Series(values.tolist()).rank("dense").fill_null(0).to_numpy()
    return np.unique(values, return_inverse=True)[1]
