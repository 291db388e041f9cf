"""`chainsieve check`: look addresses up on an explorer."""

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
from chainsieve.sources.explorer_settings import MAX_ROWS, ExplorerSettings


def command(
    addresses: Annotated[list[str] | None, typer.Argument(metavar="ADDRESS...")] = None,
    address_file: Annotated[
        str | None,
        typer.Option("--addresses", metavar="FILE", help="One a line, or an `address` column."),
    ] = None,
    explorer: ExplorerOption = None,
    explorer_url: ExplorerUrlOption = None,
    chain_id: ChainOption = 1,
    rate: RateOption = None,
    node: Annotated[
        str | None, typer.Option(metavar="URL", help="Read code from this node, not the explorer.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Your own account model.")] = None,
    lists: Annotated[bool, typer.Option(help="Apply the stored block and allow lists.")] = True,
    cache: Annotated[bool, typer.Option(help="Keep histories, and fetch only new blocks.")] = True,
    max_rows: Annotated[
        int, typer.Option(min=1, help="Stop reading a list after about this many rows.")
    ] = MAX_ROWS,
    row_format: FormatOption = None,
    output: OutputOption = None,
    fail_on: FailOnOption = None,
) -> None:
    """Fetch each address's history and code from Etherscan or Blockscout, and score it."""
    from chainsieve.api.checking import check_each, pooled
    from chainsieve.reports.rows import assessment_rows
    from chainsieve.sources.address_files import read_addresses
    from chainsieve.sources.explorer import Explorer

    wanted = [*(addresses or ()), *(read_addresses(address_file) if address_file else ())]
    if not wanted:
        raise InputError("give an address, or a file of them with --addresses")
    for_report = chosen_format(row_format, output) == "html"
    assessments, histories = [], []
    settings = ExplorerSettings.choose(explorer, explorer_url, chain_id, rate)
    with Explorer(settings, cache=cache, max_rows=max_rows) as client:
        for assessment, history in check_each(wanted, client, node=node, model=model, lists=lists):
            assessments.append(assessment)
            if for_report and history:
                histories.append(history)

    def report() -> str:
        from chainsieve.reports.account import account_report

        return account_report(assessments, pooled(histories))

    emit(
        assessment_rows(assessments, "address"), row_format, output, report=report, fail_on=fail_on
    )
