"""`chainsieve contract`: what bytecode can do to the person who uses it."""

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
    chain: ChainOption = None,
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
    as_delegate: Annotated[
        bool,
        typer.Option("--as-delegate", help="Judge it as the code of an EIP-7702 wallet."),
    ] = False,
    model: Annotated[Path | None, typer.Option(help="Your own Ponzi model.")] = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
    fail_on: FailOnOption = None,
) -> None:
    """Say whether bytecode is a scheme, bait, a drainer, a sweeper, a token trap or an attack."""
    from chainsieve.chain.addresses import parse_address
    from chainsieve.contracts import judging
    from chainsieve.provenance import Provenance

    if not (sources or address_file):
        raise InputError("give a file of bytecode, or an address")
    if features and fail_on:
        raise InputError("--features prints no verdicts for --fail-on to look at")
    if transactions and not features and chosen_format(row_format, output) != "html":
        raise InputError("--transactions is for the report: add --output report.html")
    wanted = judging.read_wanted(sources or [])
    if address_file:
        from chainsieve.addresses.subjects import Subjects

        wanted += map(parse_address, Subjects.of(source=address_file).given.drop_nulls())
    history = None
    if transactions:
        from chainsieve.sources.exports import read_history

        history = read_history(transactions)
    scorer = judging.scorer_with(model)
    with judging.open_chain(wanted, node, explorer, explorer_url, chain, rate) as reader:
        if features:
            from chainsieve.contracts.feature_rows import feature_rows

            emit(feature_rows(wanted, reader, history), row_format, output)
            return
        assessments = judging.assess_contracts(wanted, reader, scorer, as_delegate)
    provenance = Provenance.of([scorer.model])

    def report() -> str:
        from chainsieve.contracts.feature_rows import contract_addresses
        from chainsieve.entities.lists import AddressLists
        from chainsieve.reports.contract import contract_report

        subjects = [each.subject for each in assessments]
        addresses = contract_addresses(subjects, history) if history else {}
        lists = AddressLists.load() if history else None
        files = list(filter(judging.is_file, (*(sources or ()), *(transactions or ()))))
        record = Provenance.of([scorer.model], lists)
        return contract_report(assessments, history, addresses, lists, record, files)

    rows = judging.contract_rows(assessments, detailed=wants_findings(row_format, output))
    emit(rows, row_format, output, report=report, fail_on=fail_on, provenance=provenance)
