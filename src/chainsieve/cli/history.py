"""`chainsieve history`."""

from typing import Annotated, Literal

import typer

from chainsieve.cli.account_options import (
    AddressesOption,
    AddressOption,
    FilesArgument,
    chosen_addresses,
)
from chainsieve.cli.chain_options import ChainOption
from chainsieve.cli.output import FormatOption, OutputOption, emit


def command(
    files: FilesArgument,
    address: AddressOption = None,
    addresses: AddressesOption = None,
    features: Annotated[
        Literal["model", "classic"] | None,
        typer.Option(help="One row an account: the model's features, or the Kaggle columns."),
    ] = None,
    chain: ChainOption = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Print the transfers in history exports as they were understood, one a row."""
    from chainsieve.api.histories import history

    chosen = chosen_addresses(address, addresses)
    rows = history(files, addresses=chosen, features=features, chain=chain)
    emit(rows, row_format, output)
