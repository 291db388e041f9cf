"""`chainsieve.check`: verdicts on addresses, from an explorer or from the lists alone."""

import os

import polars as pl

from chainsieve.addresses.checking import COUNTERPARTIES, Servers, check_batch
from chainsieve.addresses.offline import offline_rows
from chainsieve.addresses.subjects import AddressChoice, subjects_of
from chainsieve.chain_settings import find_network
from chainsieve.entities.lists import AddressLists
from chainsieve.sources.explorer_settings import MAX_ROWS


def check(
    addresses: AddressChoice,
    *,
    explorer: str | None = None,
    explorer_url: str | None = None,
    chain: str | int | None = None,
    chain_id: int | None = None,
    rate: float | None = None,
    node: str | None = None,
    model: str | os.PathLike[str] | None = None,
    lists: bool = True,
    cache: bool = True,
    max_rows: int = MAX_ROWS,
    esplora_url: str | None = None,
    counterparties: int = COUNTERPARTIES,
    offline: bool = False,
    approvals: bool | None = None,
) -> pl.DataFrame:
    """Look each address up, and give `address`, `verdict`, `score`, `reasons` and `name`.

    `addresses` may be a data frame or a path, whose other columns then follow. `offline` asks the
    lists alone. `chain_id` is another name for `chain`. An address that could not be fetched is
    `unknown`. A bad key or plan raises `ServiceError`.
    """
    subjects, network = subjects_of(addresses), find_network(chain or chain_id)
    listed = AddressLists.load() if lists else AddressLists()
    if offline:
        return subjects.answered(offline_rows(subjects.addresses, listed.on_chain(network)))
    servers = Servers(
        explorer, explorer_url, rate, node, cache, max_rows, esplora_url, counterparties
    )
    wanted = subjects.addresses.to_list()
    batch = check_batch(wanted, network, servers, listed, model=model, approvals=approvals)
    return subjects.answered(batch.rows())
