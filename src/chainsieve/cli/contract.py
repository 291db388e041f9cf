"""`chainsieve contract`: Ponzi risk from bytecode."""

from pathlib import Path
from typing import Annotated

import typer

from chainsieve.cli.explorer_options import (
    ChainOption,
    ExplorerOption,
    ExplorerUrlOption,
    RateOption,
)
from chainsieve.cli.output import FailOnOption, FormatOption, OutputOption, chosen_format, emit
from chainsieve.errors import InputError


def command(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE|ADDRESS...",
            help="Hex, binary, a compiler's artifact, a table with a bytecode column, a folder, "
            "an address, or - for standard input.",
        ),
    ] = None,
    address_file: Annotated[
        str | None,
        typer.Option("--addresses", metavar="FILE", help="One a line, or an `address` column."),
    ] = None,
    node: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Fetch code and follow proxies through this node."),
    ] = None,
    explorer: ExplorerOption = None,
    explorer_url: ExplorerUrlOption = None,
    chain_id: ChainOption = 1,
    rate: RateOption = None,
    transactions: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="The contract's normal and internal transactions, for the report's payment graph "
            "or for --features. Repeat it for each file.",
        ),
    ] = None,
    features: Annotated[
        bool, typer.Option("--features", help="Print opcode counts and activity, not verdicts.")
    ] = False,
    model: Annotated[Path | None, typer.Option(help="Your own contract model.")] = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
    fail_on: FailOnOption = None,
) -> None:
    """Say whether bytecode is a Ponzi scheme. No source code or transactions are needed."""
    from chainsieve.api import contracts as api
    from chainsieve.reports.rows import assessment_rows
    from chainsieve.sources.address_files import read_addresses

    if not (sources or address_file):
        raise InputError("give a file of bytecode, or an address")
    if features and fail_on:
        raise InputError("--features prints no verdicts for --fail-on to look at")
    if transactions and not features and chosen_format(row_format, output) != "html":
        raise InputError("--transactions is for the report: add --output report.html")
    wanted = api.read_wanted(sources or [])
    wanted += read_addresses(address_file) if address_file else ()
    history = None
    if transactions:
        from chainsieve.sources.exports import read_history

        history = read_history(transactions)
    with api.open_chain(wanted, node, explorer, explorer_url, chain_id, rate) as chain:
        if features:
            emit(api.feature_rows(wanted, chain, history), row_format, output)
            return
        assessments = api.assess_contracts(wanted, chain, model)

    def report() -> str:
        from chainsieve.reports.contract import contract_report

        subjects = [each.subject for each in assessments]
        addresses = api.contract_addresses(subjects, history) if history else {}
        return contract_report(assessments, history, addresses)

    emit(assessment_rows(assessments, "source"), row_format, output, report=report, fail_on=fail_on)
