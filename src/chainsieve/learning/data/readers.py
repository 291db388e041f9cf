"""From the user's files to a dataset, and the one table of readers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Dataset
from chainsieve.tables.files import Opened
from chainsieve.tables.reading import Source, Table, expand, read_table

# Asked in this order. Each takes the request, and gives None for data of another kind.
_READERS = (
    ("chainsieve.contracts.training", "read_code_files"),
    ("chainsieve.bitcoin.training", "read_dataset"),
    ("chainsieve.contracts.training", "read_code_tables"),
    ("chainsieve.accounts.training", "read_dataset"),
    ("chainsieve.learning.data.labelled_tables", "read_dataset"),
)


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


def load_dataset(request: DataRequest) -> Dataset:
    """The rows, unlabelled ones too, from the first reader that knows the data."""
    for module, reader in _READERS:
        dataset: Dataset | None = getattr(import_module(module), reader)(request)
        if dataset is not None:
            if not request.labels_optional:
                dataset.require_both_classes()
            return dataset
    raise InputError("no data was given")
