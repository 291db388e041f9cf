"""`chainsieve trace`: follow money forward or backward."""

from typing import Annotated

import typer

from chainsieve.cli.account_options import AddressesOption, chosen_addresses
from chainsieve.cli.chain_options import ChainOption
from chainsieve.cli.explorer_options import ExplorerOption, ExplorerUrlOption, RateOption
from chainsieve.cli.output import FormatOption, OutputOption, chosen_format, emit
from chainsieve.errors import InputError
from chainsieve.progress import log
from chainsieve.tracing.query import BUDGET, HOPS, LEAST_DOLLARS, Query

# A terminal has no room for a second address and a hash in each row.
_SHOWN = "address", "hop", "amount", "symbol", "name", "stop", "remaining"


def command(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE...]", help="Exports. With none, an explorer is asked."),
    ] = None,
    address: Annotated[
        list[str] | None, typer.Option("--address", help="Where to start. May be repeated.")
    ] = None,
    addresses: AddressesOption = None,
    transaction: Annotated[
        str | None, typer.Option("--transaction", "--tx", metavar="HASH", help="Or start here.")
    ] = None,
    backward: Annotated[
        bool, typer.Option("--backward", help="Find where the money came from.")
    ] = False,
    hops: Annotated[int, typer.Option(help="The most payments in one branch.")] = HOPS,
    min_dollars: Annotated[
        float, typer.Option(help="Stop a branch that is worth less than this.")
    ] = LEAST_DOLLARS,
    flows: Annotated[
        bool, typer.Option("--flows", help="One row a payment, in place of one an account.")
    ] = False,
    lists: Annotated[bool, typer.Option(help="Apply the installed lists and names.")] = True,
    store: Annotated[
        str | None,
        typer.Option(help="Read the service's store: a SQLite file or a PostgreSQL URL."),
    ] = None,
    chain: ChainOption = None,
    explorer: ExplorerOption = None,
    explorer_url: ExplorerUrlOption = None,
    esplora_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The Bitcoin server. Also CHAINSIEVE_ESPLORA_URL."),
    ] = None,
    rate: RateOption = None,
    budget: Annotated[int, typer.Option(min=1, help="The most requests to send.")] = BUDGET,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Follow money from addresses or a transaction, and say where each branch stopped."""
    import polars as pl

    from chainsieve.entities.lists import AddressLists
    from chainsieve.tracing.choosing import OnlineSettings, trace_files, trace_online

    query = Query.of(chosen_addresses(address, addresses), transaction, backward, hops, min_dollars)
    listed = AddressLists.load() if lists else AddressLists()
    if files and store:
        raise InputError("give files or --store, not both")
    if files:
        found = trace_files(query, files, listed, chain)
    elif store:
        from chainsieve.service.facts.traces import trace_store_at

        found = trace_store_at(query, store, listed)
    else:
        lookup = OnlineSettings(explorer, explorer_url, esplora_url, rate, budget)
        found = trace_online(query, lookup, listed, chain)
    for note in found.notes:
        log.warning("Note: %s", note)

    def report() -> str:
        from chainsieve.reports.trace import trace_report

        return trace_report(found)

    rows = found.flows if flows else found.rows
    if not flows and chosen_format(row_format, output) == "table":
        rows = rows.with_columns(symbol=pl.coalesce("symbol", "asset")).select(_SHOWN)
        rows = rows.rename({"symbol": "asset"})
    emit(rows, row_format, output, report=report)
