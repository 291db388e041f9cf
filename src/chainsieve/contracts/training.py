"""Labelled bytecode as a dataset, and the recipe of the shipped contract model."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chainsieve.contracts.analysis.behaviour import Unjudgeable, read_behaviour
from chainsieve.contracts.features import FEATURE_NAMES, contract_features
from chainsieve.contracts.fingerprints import SKETCH_SIZE, near_copy_groups, sketch
from chainsieve.contracts.inputs import (
    CODE_SUFFIXES,
    NAME_COLUMNS,
    Code,
    code_columns,
    read_code,
    table_code,
)
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import UNLABELLED, Array, Dataset
from chainsieve.learning.data.labelled_tables import row_facts
from chainsieve.learning.data.labels import read_labels
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.evaluation.splits import Split
from chainsieve.learning.recipes import Recipe
from chainsieve.progress import log, progress
from chainsieve.tables.reading import read_table


def _classifier(seed: int) -> Any:
    from chainsieve.contracts.classifier import PonziClassifier

    return PonziClassifier(random_state=seed)


RECIPES = (
    Recipe("contracts", "Boosted trees on behaviour, with resemblance to known code", _classifier),
)


def read_code_tables(request: DataRequest) -> Dataset | None:
    """Tables with a bytecode column and a label column."""
    if request.labels is not None:
        return None
    if not request.tables or not code_columns(request.tables[0]):
        return None
    codes, labels, facts = [], [], []
    for table in request.tables:
        codes += table_code(table)
        labels.append(read_labels(table, request.label, request.positive))
        facts.append(
            row_facts(table, replace(request, group=request.group or table.find("family")))
        )
    shared = [name for name in facts[0] if all(name in each for each in facts)]
    joined = {name: np.concatenate([each[name] for each in facts]) for name in shared}
    return contract_dataset(codes, np.concatenate(labels), request.tables[0].name, **joined)


def _holds_code(source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    return any(
        file.suffix.lower() in CODE_SUFFIXES
        for file in (path.rglob("*") if path.is_dir() else [path])
    )


def read_code_files(request: DataRequest) -> Dataset | None:
    """Files of bytecode, with a table of their labels."""
    if not any(map(_holds_code, request.sources)):
        return None
    if request.labels is None:
        raise InputError("files of bytecode need a table of their labels: name it with --labels")
    table = read_table(request.labels)
    column = table.find("file", "filename", *NAME_COLUMNS)
    if column is None:
        raise InputError(f"{table.name} needs a `file` column that names each file of bytecode")
    row_of = {_stem(str(name)): row for row, name in enumerate(table.frame[column])}
    codes = [code for source in request.sources for code in read_code(source)]
    listed = [code for code in codes if _stem(code.source) in row_of]
    if len({_stem(code.source) for code in listed}) < len(listed):
        raise InputError("two files of bytecode have the same name, so their labels are ambiguous")
    if len(listed) < len(codes):
        log.info(
            "Left out %d contracts that %s does not list", len(codes) - len(listed), table.name
        )
    rows = np.array([row_of[_stem(code.source)] for code in listed], np.intp)
    facts = {name: values[rows] for name, values in row_facts(table, request).items()}
    labels = read_labels(table, request.label, request.positive)[rows]
    return contract_dataset(listed, labels, table.name, **facts)


def _stem(name: str) -> str:
    return Path(name.strip().lower()).stem


def contract_dataset(
    codes: Sequence[Code], labels: Array, name: str, groups: Array | None = None, **facts: Any
) -> Dataset:
    """The features of each contract that has code. Without groups, near-copies are grouped."""
    features = np.zeros((len(codes), len(FEATURE_NAMES)), np.float32)
    sketches = np.zeros((len(codes), SKETCH_SIZE), np.uint32)
    usable = labels != UNLABELLED
    with progress("Analysing bytecode", len(codes)) as advance:
        for row in np.flatnonzero(usable).tolist():
            try:
                behaviour = read_behaviour(codes[row].code)
                features[row], sketches[row] = contract_features(behaviour), sketch(behaviour.code)
            except Unjudgeable:
                usable[row] = False
            advance(1)
    if lost := int((labels != UNLABELLED).sum() - usable.sum()):
        log.info("Left out %d labelled rows that have no runtime code", lost)
    dataset = Dataset(
        features=features,
        feature_names=FEATURE_NAMES,
        labels=labels,
        name=name,
        subject="contracts",
        ids=np.array([code.source for code in codes], object),
        groups=near_copy_groups(sketches) if groups is None else groups,
        recipe=RECIPES[0],
        split=Split("grouped"),
        attachments=known_families,
        context={code.source: each for code, each in zip(codes, sketches, strict=True)},
        **facts,
    )
    return dataset if usable.all() else dataset.take(usable)


def known_families(dataset: Dataset) -> dict[str, Array]:
    """The name and sketch of one member of each Ponzi family that can redistribute deposits."""
    assert dataset.ids is not None and dataset.groups is not None
    able = dataset.features[:, FEATURE_NAMES.index("redistributes")] == 1
    rows = np.flatnonzero((dataset.labels == 1) & able)
    names = dataset.ids[rows[np.unique(dataset.groups[rows], return_index=True)[1]]]
    sketches = np.array([dataset.context[name] for name in names], np.uint32)
    return {"family_names": names.astype(str), "family_sketches": sketches.reshape(-1, SKETCH_SIZE)}
