"""The arguments that `score` and `history` share."""

from pathlib import Path
from typing import Annotated

import typer

FilesArgument = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="Exports, folders or globs; - is standard input."),
]
AddressOption = Annotated[
    list[str] | None, typer.Option("--address", help="Only this account. May be repeated.")
]
AddressesOption = Annotated[
    Path | None,
    typer.Option("--addresses", help="One address a line, or a table with an `address` column."),
]


def chosen_addresses(address: list[str] | None, addresses: Path | None) -> list[str] | None:
    """What the two options name together, or `None` if neither was given."""
    if addresses is None:
        return address or None
    from chainsieve.addresses.subjects import Subjects

    return Subjects.of(address or (), addresses).addresses.to_list()
