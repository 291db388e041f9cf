"""Repairs that keep a table's leaks out of its model. Each is recorded, for scoring to repeat."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chainsieve.errors import InputError
from chainsieve.findings import Finding
from chainsieve.learning.audit.repeats import chance_copies
from chainsieve.learning.audit.tallies import listed
from chainsieve.learning.data.dataset import Dataset
from chainsieve.learning.data.table_features import empty_rows
from chainsieve.learning.evaluation.splits import copy_ids, numbered


def safeguard(dataset: Dataset, findings: Sequence[Finding]) -> tuple[Dataset, list[str]]:
    """The table without the leaks that can be mended, and a sentence for each repair."""
    if dataset.subject != "table":
        return dataset, []
    repairs = []

    def flagged(kind: str) -> list[str]:
        named = {name for f in findings if f.id == kind for name in f.evidence["columns"]}
        return [name for name in dataset.feature_names if name in named]

    if empty := flagged("empty-rows"):
        before = len(dataset)
        dataset = dataset.take(~empty_rows(dataset.select(empty).features))
        repairs.append(f"Left out {before - len(dataset):,} empty rows. Such rows score as unknown")

    filled: list[str] = []
    dropped = flagged("dates")
    for name in [name for name in flagged("blanks") if name not in dropped]:
        cells = dataset.features[:, dataset.feature_names.index(name)]
        # Where real zeros are rare, a zero would only be the same blank under another name.
        (filled if (cells == 0).sum() >= np.isnan(cells).sum() / 2 else dropped).append(name)
    if filled:
        blank = np.isnan(dataset.features) & np.isin(dataset.feature_names, filled)
        dataset = replace(dataset, features=np.where(blank, 0, dataset.features))
        repairs.append(f"Blanks count as 0, in training and in scoring, in {listed(filled)}")
    if dropped:
        if not (kept := [name for name in dataset.feature_names if name not in dropped]):
            raise InputError(
                f"every column of {dataset.name} gives away the label by its blanks or dates. "
                "Fill the blanks, or use --keep-leaks if production data is the same"
            )
        dataset = dataset.select(kept)
        repairs.append(f"Left out {listed(dropped)}")

    if any(finding.id == "repeated-ids" for finding in findings) and dataset.ids is not None:
        keys = np.column_stack([numbered(dataset.ids), copy_ids(dataset.features), dataset.labels])
        if dataset.times is not None:
            keys = np.column_stack([keys, numbered(dataset.times)])
        firsts = np.sort(np.unique(keys, axis=0, return_index=True)[1])
        if surplus := len(dataset) - len(firsts):
            dataset = dataset.take(firsts)
            repairs.append(f"Left out {surplus:,} rows that repeat both an id and its features")

    # In a table of a few flags most rows are equal by chance, and tying them would empty the folds.
    known = dataset.labelled()
    distinct = dataset.distinct or chance_copies(known.features) > len(known) / 2
    empty = [name for name in empty if name not in dropped]
    record = {"blank_as_zero": filled, "unknown_if_empty": empty, "repairs": repairs}
    return replace(dataset, distinct=distinct, provenance={**dataset.provenance, **record}), repairs
