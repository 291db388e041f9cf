"""The keywords that the learning functions share. They are the commands' options by name."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypedDict

from chainsieve.errors import InputError
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.estimators.search import Method
from chainsieve.learning.evaluation.splits import SplitKind
from chainsieve.tables.files import Source, listed_sources

Data = Source | Iterable[Source]
FilePath = str | os.PathLike[str]


class Meaning(TypedDict, total=False):
    """What the data's columns mean."""

    label: str | None
    labels: Source | None
    positive: str | None
    id: str | None
    group: str | None
    time: str | None
    amount: str | None
    drop: Sequence[str]
    edges: Source | None


class TestingOptions(Meaning, total=False):
    """How to test and tune."""

    split: SplitKind | None
    folds: int | None
    test_size: float | None
    test_from: float | str | None
    keep_leaks: bool
    tune: Method | None
    trials: int | None
    time_budget: float | None
    seed: int


def data_request(data: Data, options: TestingOptions) -> DataRequest:
    """The data, with those of the options that say what it means."""
    if unknown := sorted(options.keys() - TestingOptions.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    meaning: dict[str, Any] = {k: v for k, v in options.items() if k in Meaning.__optional_keys__}
    return DataRequest(listed_sources(data), **meaning)


def require_writable(out: FilePath, request: DataRequest) -> None:
    """Refuse a path that would fail, or lose the data, only after the long work."""
    path = Path(out).resolve()
    folder = next((parent for parent in path.parents if parent.exists()), path)
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write to {out}: name a file in a writable folder")
    given = (*request.sources, request.labels, request.edges)
    if path in [Path(each).resolve() for each in given if isinstance(each, str | os.PathLike)]:
        raise InputError(f"{out} is the training data: name another file to write")
