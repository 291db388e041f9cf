"""`chainsieve lists`: block lists, allow lists and names."""

from typing import Annotated

import typer

from chainsieve.cli.output import FormatOption, OutputOption, emit
from chainsieve.entities.categories import Category
from chainsieve.entities.public import PUBLIC_LISTS
from chainsieve.entities.store import (
    ListKind,
    remove_list,
    save_list,
    stored_list,
)
from chainsieve.errors import ChainsieveError, InputError, ServiceError
from chainsieve.progress import log

command = typer.Typer(no_args_is_help=True, help="Manage block lists, allow lists and names.")

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="What verdicts call the list.")]


@command.command()
def add(
    name: NameArgument,
    file: Annotated[
        str, typer.Argument(help="Text, CSV, JSON, YAML, xlsx, Parquet or OFAC's XML; - for stdin.")
    ],
    kind: Annotated[
        ListKind,
        typer.Option(
            case_sensitive=False, help="A hit is high if block, low if allow. Names decide nothing."
        ),
    ],
    column: Annotated[
        str | None, typer.Option(help="The column to list, if several hold addresses.")
    ] = None,
    matching: Annotated[
        str | None, typer.Option(help="Keep only rows whose name, label or comment has this text.")
    ] = None,
    category: Annotated[
        Category | None,
        typer.Option(
            case_sensitive=False, help="What all of them are. Default: as their labels say."
        ),
    ] = None,
) -> None:
    """Store a file as a list, in place of any list of that name."""
    from chainsieve.entities.reading import read_list

    listed = read_list(name, kind, file, column=column, matching=matching, category=category)
    old = stored_list(name)
    if old and old.kind != kind:
        raise InputError(f"{old.name} is a list of kind {old.kind}: remove it first")
    save_list(listed)
    replaced = f", in place of {len(old.entries):,}" if old else ""
    count = "1 address" if len(listed.entries) == 1 else f"{len(listed.entries):,} addresses"
    log.info("Stored %s as %s%s.", count, listed.name, replaced)


@command.command()
def update(
    names: Annotated[
        list[str] | None, typer.Argument(help=f"Any of {', '.join(PUBLIC_LISTS)}. Default: all.")
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(
            envvar="CHAINSIEVE_LISTS_MIRROR",
            help="A server with raw.githubusercontent.com's paths.",
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Also replace a much longer copy, or your own list.")
    ] = False,
) -> None:
    """Download the public block lists and names. Where that fails, the old copy stays."""
    from chainsieve.entities.update import GITHUB, update_lists

    failed = []
    for name, outcome in update_lists(names or (), mirror=mirror or GITHUB, force=force):
        if isinstance(outcome, ChainsieveError):
            log.warning("%s: %s", name, outcome)
            failed.append(name)
        else:
            count = f"{len(outcome.entries):,} addresses"
            log.info("%s: %s of %s (licence: %s)", name, count, outcome.date, outcome.licence)
    if failed:
        raise ServiceError(f"could not update {', '.join(failed)}; any old copy is kept")


@command.command()
def show(
    name: Annotated[str | None, typer.Argument(help="Show this list's addresses.")] = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Print the lists, or the addresses on one."""
    from chainsieve.entities.overview import entry_rows, list_rows

    rows = list_rows() if name is None else entry_rows(name)
    emit(rows, row_format, output)


@command.command()
def remove(name: NameArgument) -> None:
    """Delete a list."""
    remove_list(name)
    log.info("Removed %s.", name)
