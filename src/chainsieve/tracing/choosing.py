"""Traces through the sources that a user can name: files, an explorer or an Esplora server."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from chainsieve.chain_settings import find_network
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.explorer_settings import ExplorerSettings
from chainsieve.sources.exports import ExportReader
from chainsieve.tables.files import Source as File
from chainsieve.tables.files import expand
from chainsieve.tracing.esplora import Esplora
from chainsieve.tracing.files import FileSource, unmerged_history
from chainsieve.tracing.query import BUDGET, Query
from chainsieve.tracing.results import Trace
from chainsieve.tracing.sources import EXPLORER_ROWS, RemoteSource
from chainsieve.tracing.trace import follow

_ESPLORA_TRANSACTIONS = 250


class OnlineSettings(NamedTuple):
    """How to ask online."""

    explorer: str | None = None
    explorer_url: str | None = None
    esplora_url: str | None = None
    rate: float | None = None
    budget: int = BUDGET


def trace_files(
    query: Query, files: File | Iterable[File], lists: AddressLists, chain: str | int | None = None
) -> Trace:
    """With no subject, the owners of the files are traced, if they are accounts' own exports."""
    if query.on_bitcoin:
        raise InputError("Bitcoin is traced through Esplora, not files. Other hashes start with 0x")
    reader = ExportReader(chain)
    history = unmerged_history(reader, expand(files))
    if not query.subjects:
        query = replace(query, addresses=history.owners)
    names = ", ".join(dict.fromkeys(PurePath(export.name).name for export in reader.exports))
    return follow(query, FileSource(history, query.addresses), lists, names)


def trace_online(
    query: Query, lookup: OnlineSettings, lists: AddressLists, chain: str | int | None = None
) -> Trace:
    if query.on_bitcoin:
        url = lookup.esplora_url or lookup.explorer_url
        with Esplora(url, lookup.budget, _ESPLORA_TRANSACTIONS) as server:
            return follow(query, server.forgiving(), lists, server.host)
    network = find_network(chain)
    settings = ExplorerSettings.choose(
        lookup.explorer, lookup.explorer_url, network.id, lookup.rate
    )
    with Explorer(settings, max_rows=EXPLORER_ROWS, budget=lookup.budget) as explorer:
        return follow(query, RemoteSource.of(explorer), lists, settings.host)
