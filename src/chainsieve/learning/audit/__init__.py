"""The leak audit: what in a dataset would make a score better than production will be."""

from chainsieve.findings import Finding
from chainsieve.learning.audit.columns import blanks, empty_rows, separating_columns, single_values
from chainsieve.learning.audit.order import dates, row_order
from chainsieve.learning.audit.repeats import repeats
from chainsieve.learning.audit.tallies import columns_of
from chainsieve.learning.data.dataset import Dataset

__all__ = ["find_leaks"]


def find_leaks(dataset: Dataset) -> list[Finding]:
    """The findings, gravest first. Their evidence has `columns` and a count of `rows`."""
    dataset = dataset if dataset.testable.all() else dataset.take(dataset.testable)
    dataset.require_both_classes()
    columns = columns_of(dataset)
    findings = [
        *blanks(columns),
        *empty_rows(dataset),
        *separating_columns(columns),
        *dates(dataset, columns),
        *single_values(columns),
        *repeats(dataset),
        *row_order(dataset),
    ]
    return sorted(findings, key=lambda finding: -finding.severity.rank)
