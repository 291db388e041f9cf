"""The Kaggle Ethereum table that Gu and Dib and the ChaosNet paper both use."""

from functools import cached_property
from pathlib import Path

from chainsieve.errors import InputError
from chainsieve.learning.audit import find_leaks
from chainsieve.learning.data.dataset import Dataset
from chainsieve.learning.data.labelled_tables import table_dataset
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.data.safeguards import safeguard
from chainsieve.tables.reading import read_table

FILE_NAME = "transaction_dataset.csv"


class KaggleTable:
    """The table under both protocols, read on first use. The path is the file or its folder."""

    def __init__(self, path: Path) -> None:
        places = [path, path / FILE_NAME, path / "tables" / FILE_NAME]
        if (file := next((place for place in places if place.is_file()), None)) is None:
            raise InputError(f"{path} holds no {FILE_NAME}")
        self._file = file

    @cached_property
    def published(self) -> Dataset:
        """Every row, as it stands."""
        return table_dataset(read_table(self._file), DataRequest([], label="FLAG")).labelled()

    @cached_property
    def clean(self) -> Dataset:
        """As `train` sees it: blanks as 0, no empty accounts and no repeated addresses."""
        return safeguard(self.published, find_leaks(self.published))[0]
