"""Rows and ids that come more than once, with the same label or another."""

from collections.abc import Iterator

import numpy as np

from chainsieve.findings import Finding, Verdict
from chainsieve.learning.audit.tallies import leak
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.evaluation.splits import copy_ids, numbered


def repeats(dataset: Dataset) -> Iterator[Finding]:
    """Repeated ids, repeated rows, and label conflicts among either."""
    if dataset.ids is not None:
        yield from _repeated(numbered(dataset.ids), dataset.labels, "repeated-ids", "the id")
    if not dataset.distinct:
        copies = copy_ids(dataset.features)
        if _surplus(copies) and _surplus(copies) > 2 * chance_copies(dataset.features):
            yield from _repeated(copies, dataset.labels, "repeated-rows", "the features")


def chance_copies(features: Array) -> int:
    """How many rows still equal an earlier one once each column is shuffled by itself."""
    return _surplus(copy_ids(np.random.default_rng(0).permuted(features, axis=0)))


def _surplus(keys: Array) -> int:
    return len(keys) - int(keys.max()) - 1


def _repeated(keys: Array, labels: Array, kind: str, what: str) -> Iterator[Finding]:
    if surplus := _surplus(keys):
        sentence = (
            f"Repeats: {surplus:,} of {len(keys):,} rows have {what} of an earlier row. "
            "A plain random split would test on rows that it trained on"
        )
        yield leak(kind, Verdict.ELEVATED, sentence, [], surplus)
    sizes, frauds = np.bincount(keys), np.bincount(keys, labels)
    if torn := int(sizes[(frauds > 0) & (frauds < sizes)].sum()):
        sentence = f"Labels conflict: {torn:,} rows share {what} with a row of the other class"
        yield leak("label-conflicts", Verdict.ELEVATED, sentence, [], torn)
