"""`chainsieve check`: look addresses up on an explorer."""

from pathlib import Path
from typing import Annotated

import typer

from chainsieve.cli.chain_options import ChainOption
from chainsieve.cli.explorer_options import (
    ExplorerOption,
    ExplorerUrlOption,
    RateOption,
)
from chainsieve.cli.output import (
    FailOnOption,
    FormatOption,
    OutputOption,
    chosen_format,
    emit,
    wants_findings,
)
from chainsieve.errors import InputError
from chainsieve.provenance import Provenance
from chainsieve.sources.explorer_settings import MAX_ROWS


def command(
    addresses: Annotated[list[str] | None, typer.Argument(metavar="ADDRESS...")] = None,
    address_file: Annotated[
        str | None,
        typer.Option(
            "--addresses", metavar="FILE", help="One a line, or a table with an `address` column."
        ),
    ] = None,
    explorer: ExplorerOption = None,
    explorer_url: ExplorerUrlOption = None,
    chain: ChainOption = None,
    rate: RateOption = None,
    node: Annotated[
        str | None, typer.Option(metavar="URL", help="Read code and approvals from this node.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Your own account model.")] = None,
    lists: Annotated[bool, typer.Option(help="Apply the installed address lists.")] = True,
    cache: Annotated[bool, typer.Option(help="Keep histories, and fetch only new blocks.")] = True,
    max_rows: Annotated[
        int, typer.Option(min=1, help="Stop reading a list after about this many rows.")
    ] = MAX_ROWS,
    esplora_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="The Esplora API for Bitcoin. Also CHAINSIEVE_ESPLORA_URL."
        ),
    ] = None,
    counterparties: Annotated[
        int | None,
        typer.Option(min=0, help="How many payers and payees to read as well. Default: 8."),
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", "--lists-only", help="Ask the lists alone, and no server.")
    ] = False,
    approvals: Annotated[
        bool | None,
        typer.Option(help="List open approvals. Default: with --node, or for a single address."),
    ] = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
    fail_on: FailOnOption = None,
) -> None:
    """Look addresses up on an explorer, and judge their history, code and dealings."""
    from chainsieve.addresses.subjects import Subjects
    from chainsieve.chain_settings import find_network
    from chainsieve.entities.lists import AddressLists

    if not addresses and not address_file:
        raise InputError("give an address, or a file of them with --addresses")
    subjects, network = Subjects.of(addresses or (), address_file), find_network(chain)
    listed = AddressLists.load() if lists else AddressLists()
    detailed = wants_findings(row_format, output)
    if offline:
        from chainsieve.addresses.offline import NOT_LOOKED_UP, offline_rows

        rows = offline_rows(subjects.addresses, listed.on_chain(network), detailed=detailed)
        provenance = Provenance.of((), listed, NOT_LOOKED_UP)
        emit(subjects.answered(rows), row_format, output, fail_on=fail_on, provenance=provenance)
        return
    from chainsieve.addresses.checking import COUNTERPARTIES, Servers, check_batch

    most = COUNTERPARTIES if counterparties is None else counterparties
    batch = check_batch(
        subjects.addresses.to_list(),
        network,
        Servers(explorer, explorer_url, rate, node, cache, max_rows, esplora_url, most),
        listed,
        model=model,
        approvals=approvals,
        keep_histories=chosen_format(row_format, output) == "html",
    )

    def report() -> str:
        from chainsieve.reports.account import account_report

        return account_report(
            batch.assessments, batch.pooled_history(), batch.lists, batch.provenance
        )

    rows = subjects.answered(batch.rows(detailed=detailed))
    emit(rows, row_format, output, report=report, fail_on=fail_on, provenance=batch.provenance)
