"""The data of `reproduce onu`: the table that the paper probably used, and real contracts."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer

from chainsieve.contracts.creators import CreatorFeatures
from chainsieve.contracts.inputs import code_columns, table_code
from chainsieve.contracts.ngrams import OpcodeVectorizer
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array, Dataset
from chainsieve.learning.data.labelled_tables import table_dataset
from chainsieve.learning.data.labels import find_column, read_labels
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.estimators.convolution import NodeSets
from chainsieve.papers.onu_graphs import flow_graphs
from chainsieve.tables.reading import read_table
from chainsieve.tables.table import Table

TABLE_NAME = "eth_illicit_features"
CONTRACTS_NAME = "contracts"
ACCOUNTS_NAME = "account_and_opcode_features"

MIN_DOCUMENT_FREQUENCY = 0.1
# Both were measured from 1970 for an account's first transaction, so they hold its date.
_DATED_COLUMNS = ("maxTimeBetween", "avgTimeBetween")


class OnuData:
    """The files that a path is, or that a folder holds under their usual names."""

    def __init__(self, path: Path) -> None:
        self.table_file: Path | None
        self.contracts_file: Path | None
        if path.is_dir():
            self.table_file = _find(path, TABLE_NAME)
            self.contracts_file = _find(path, CONTRACTS_NAME)
        elif code_columns(read_table(path)):
            self.table_file, self.contracts_file = None, path
        else:
            self.table_file, self.contracts_file = path, None
        if not (self.table_file or self.contracts_file):
            raise InputError(f"{path} holds neither {TABLE_NAME} nor {CONTRACTS_NAME}")

    @cached_property
    def table(self) -> Dataset:
        assert self.table_file
        return table_dataset(read_table(self.table_file), DataRequest([self.table_file])).labelled()

    @cached_property
    def clean_table(self) -> Dataset:
        """Without the columns that say when an account was opened."""
        names = self.table.feature_names
        return self.table.select([name for name in names if not name.startswith(_DATED_COLUMNS)])

    @cached_property
    def contracts(self) -> "ContractColumns":
        assert self.contracts_file
        accounts = _find(self.contracts_file.parent, ACCOUNTS_NAME)
        return ContractColumns(read_table(self.contracts_file), accounts)

    def has(self, kinds: tuple[str, ...]) -> bool:
        """Whether the contracts come with what these kinds of feature need."""
        if "account" in kinds and not self.contracts.accounts_file:
            return False
        return "creator" not in kinds or self.contracts.table.find("creator") is not None


def _find(folder: Path, stem: str) -> Path | None:
    return next((path for path in sorted(folder.rglob(f"{stem}.*")) if path.is_file()), None)


class CommonTerms(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`OpcodeVectorizer`'s choice and weighting of terms, on counts that were made beforehand."""

    def __init__(self, min_df: float = 0.0) -> None:
        self.min_df = min_df

    def fit(self, X: Array, y: object = None) -> Self:
        documents = np.count_nonzero(X, axis=0)
        self.kept_ = np.flatnonzero(documents >= max(1, self.min_df * len(X)))
        self.idf_ = 1 + np.log((1 + len(X)) / (1 + documents[self.kept_]), dtype=np.float32)
        return self

    def transform(self, X: Array) -> Array:
        weighted = X[:, self.kept_] * self.idf_
        return np.asarray(weighted / np.maximum(np.linalg.norm(weighted, axis=1), 1e-30)[:, None])


@dataclass(frozen=True)
class ContractColumns:
    """Labelled contracts as `account`, `counts`, `tfidf`, `ngrams` and `creator` features."""

    table: Table
    accounts_file: Path | None

    def dataset(self, kinds: tuple[str, ...]) -> Dataset:
        """Raw columns, each named `kind:...`, for the contracts that have every kind.

        Counts are compared with account features, so they too keep to the contracts that have
        those. Whether a creator is known predicts the label, so only known ones are used.
        """
        blocks = [self._block(kind) for kind in kinds]
        features = np.hstack(blocks, dtype=np.float32)
        known = np.asarray(~np.isnan(features).any(axis=1))
        if "counts" in kinds and self.accounts_file:
            known &= ~np.isnan(self._accounts).any(axis=1)
        names = [f"{v}:{n}" for v, b in zip(kinds, blocks, strict=True) for n in range(b.shape[1])]
        family = self.table.find("family")
        dataset = Dataset(
            features,
            tuple(names),
            read_labels(self.table),
            self.table.name,
            groups=self.table.frame[family].to_numpy() if family else None,
        )
        return dataset.take(known).labelled()

    @staticmethod
    def transformer(kinds: tuple[str, ...], dataset: Dataset) -> Any:
        """What is fitted to those columns inside each fold."""
        fitted = {
            "tfidf": CommonTerms(),
            "ngrams": CommonTerms(MIN_DOCUMENT_FREQUENCY),
            "creator": CreatorFeatures(),
        }
        of_kind = np.array([name.split(":")[0] for name in dataset.feature_names])
        return ColumnTransformer([(v, fitted.get(v, "passthrough"), of_kind == v) for v in kinds])

    def _block(self, kind: str) -> Array:
        if kind == "creator":
            creators = self.table.frame[find_column(self.table, "creator", "creator")]
            return creators.str.to_lowercase().rank("dense").cast(pl.Float32).to_numpy()[:, None]
        if kind == "account":
            return self._accounts
        return self._ngrams if kind == "ngrams" else self._counts

    @cached_property
    def flow_graphs(self) -> NodeSets:
        """One for each row of the table."""
        return flow_graphs(self._codes)

    @cached_property
    def _codes(self) -> list[bytes]:
        return [code for _, code in table_code(self.table)]

    @cached_property
    def _counts(self) -> Array:
        return OpcodeVectorizer((1, 1), 0, "counts").fit_transform(self._codes)

    @cached_property
    def _ngrams(self) -> Array:
        # No n-gram rarer than this can reach the paper's limit in a fold of half the rows or more.
        return OpcodeVectorizer((1, 3), MIN_DOCUMENT_FREQUENCY / 2, "counts").fit_transform(
            self._codes
        )

    @cached_property
    def _accounts(self) -> Array:
        """X-SPIDE's account features. Its opcode counts are the columns in capitals."""
        assert self.accounts_file
        frame = read_table(self.accounts_file).frame
        names = [n for n in frame.columns if not n.isupper() and n not in ("address", "target")]
        addresses = self.table.frame.select(address=find_column(self.table, "address", "address"))
        joined = addresses.join(frame.unique("address"), "address", "left", maintain_order="left")
        return joined.select(pl.col(names).cast(pl.Float32)).to_numpy()
