"""`chainsieve score`."""

from pathlib import Path
from typing import Annotated

import typer

from chainsieve.cli.account_options import (
    AddressesOption,
    AddressOption,
    FilesArgument,
    chosen_addresses,
)
from chainsieve.cli.output import FailOnOption, FormatOption, OutputOption, emit


def command(
    files: FilesArgument,
    address: AddressOption = None,
    addresses: AddressesOption = None,
    model: Annotated[
        Path | None, typer.Option(help="A model from `train`, in place of the shipped one.")
    ] = None,
    lists: Annotated[bool, typer.Option(help="Apply the installed address lists.")] = True,
    edges: Annotated[
        Path | None, typer.Option(help="The edge list, for a model trained with --edges.")
    ] = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
    fail_on: FailOnOption = None,
) -> None:
    """Score the accounts in history exports, or the rows of a table with --model."""
    from chainsieve.api.scoring import score_sources

    scored = score_sources(files, chosen_addresses(address, addresses), model, lists, edges)
    emit(scored.rows, row_format, output, report=scored.report, fail_on=fail_on)
