"""A table of transactions with its graph columns. Training and scoring both come through here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from chainsieve.bitcoin.elliptic import TIME_COLUMN, EllipticFiles, find_elliptic, read_elliptic
from chainsieve.bitcoin.graph import Column, Graph, neighbour_means, structure
from chainsieve.bitcoin.joining import edge_rows, id_column_of, unique_ids
from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Array
from chainsieve.learning.data.labelled_tables import row_facts
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.data.table_features import feature_matrix
from chainsieve.models.model import Model
from chainsieve.progress import log
from chainsieve.tables.files import Opened, Source
from chainsieve.tables.reading import read_table
from chainsieve.tables.table import Table


@dataclass(frozen=True, eq=False)
class Transactions:
    """The rows, with the columns of the graph's structure added, and the graph itself."""

    table: Table
    graph: Graph
    structure_names: tuple[str, ...]

    @classmethod
    def of_elliptic(cls, files: EllipticFiles) -> Self:
        return cls._joined(*read_elliptic(files), TIME_COLUMN)

    @classmethod
    def of_table(cls, table: Table, edges: Source, id: str | None, time: str | None) -> Self:
        """Any table and an edge list. Edges that lead outside the table are left out."""
        listed, rows = edge_rows(edges, unique_ids(table, id_column_of(table, id)))
        inside = rows.drop_nulls()
        if not inside.height:
            raise InputError(f"no edge in {listed.name} joins two ids of {table.name}")
        if outside := rows.height - inside.height:
            log.info("Left out %s edges with an end that %s lacks", f"{outside:,}", table.name)
        return cls._joined(table, inside.to_numpy(), time)

    @classmethod
    def _joined(cls, table: Table, edges: Array, time: str | None) -> Self:
        times = row_facts(table, DataRequest((), time=time)).get("times")
        graph = Graph.from_edges(table.frame.height, edges, times)
        columns = dict(structure(graph))
        return cls(_extended(table, columns.items()), graph, tuple(columns))

    def means_of(self, names: Sequence[str]) -> Iterable[tuple[str, Column]]:
        """The neighbours' means of these columns."""
        columns = feature_matrix(self.table, names, {}).T
        return neighbour_means(self.graph, dict(zip(names, columns, strict=True)))


def only_table(files: Sequence[Opened]) -> Table:
    """The one table of transactions that goes with an edge list."""
    if len(files) != 1:
        raise InputError(f"--edges goes with one table of transactions, not {len(files)}")
    return read_table(files[0])


def scoring_transactions(
    files: Sequence[Opened], model: Model, edges: "Source | None"
) -> Transactions | None:
    """The rows with every graph column that the model reads. None if no graph is involved."""
    facts = model.provenance.get("graph")
    if elliptic := find_elliptic(files, edges):
        transactions = Transactions.of_elliptic(elliptic)
    elif not isinstance(facts, dict):
        if edges is not None:
            log.info("The model reads no graph features, so the edges are not used")
        return None
    elif edges is None:
        raise InputError("this model reads graph features: give the edge list with --edges")
    else:
        table = only_table(files)
        identifier = table.find(str(model.provenance.get("id_column")))
        time = str(facts["time_column"]) if facts.get("time_column") else None
        transactions = Transactions.of_table(table, edges, identifier, time)
    table = transactions.table
    means = (name.partition("_mean_") for name in model.feature_names if not table.find(name))
    averaged = [name for side, _, name in means if side in transactions.graph.sides()]
    added = transactions.means_of(list(dict.fromkeys(averaged)))
    return replace(transactions, table=_extended(table, added))


def _extended(table: Table, columns: Iterable[tuple[str, Column]]) -> Table:
    added = [pl.Series(name, values, pl.Float32, nan_to_null=True) for name, values in columns]
    for column in added:
        if table.find(column.name):
            raise InputError(f"{table.name}: {column.name} is the name of a graph feature")
    return replace(table, frame=table.frame.with_columns(added))
