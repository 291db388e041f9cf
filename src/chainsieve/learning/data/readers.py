"""What a reader of labelled data is given. `research.catalogue` lists the readers."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from chainsieve.tables.files import Opened, Source, Upload, expand
from chainsieve.tables.reading import read_table
from chainsieve.tables.table import Table


@dataclass(frozen=True, eq=False)
class DataRequest:
    """The data that `train`, `evaluate` or `audit` was given, and what its columns mean."""

    sources: Sequence[Source]
    label: str | None = None
    """The label column."""
    labels: Source | None = None
    """A table of labels, for data that has no label column."""
    positive: str | None = None
    """The label that means fraud, where it is not a usual one such as 1 or `fraud`."""
    id: str | None = None
    group: str | None = None
    time: str | None = None
    amount: str | None = None
    drop: Sequence[str] = ()
    """Columns that must not become features."""
    edges: Source | None = None
    """An edge list between the rows' ids."""
    labels_optional: bool = False
    """Accept data with one class or no labels, for work that does not train."""

    @cached_property
    def files(self) -> list[Opened]:
        """The sources with folders and patterns spelled out. Standard input is read only once."""
        return expand(self.sources)

    @cached_property
    def tables(self) -> list[Table]:
        """The sources as tables, read once however many readers look."""
        return [read_table(source) for source in self.files]

    @property
    def file_names(self) -> tuple[str, ...]:
        """What a report may call the sources: their names, without their folders."""
        given = (*self.sources, self.labels, self.edges)
        return tuple(_file_name(source) for source in given if source is not None)


def _file_name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else Path(source).absolute().name
    return Path(source.name).name if isinstance(source, Upload) else "a data frame"
