"""`chainsieve lists`: block and allow lists."""

from typing import Annotated

import typer

from chainsieve.cli.output import FormatOption, OutputOption, emit
from chainsieve.entities.store import (
    ListKind,
    remove_list,
    save_list,
    stored_list,
)
from chainsieve.errors import ChainsieveError, InputError, ServiceError
from chainsieve.progress import log

command = typer.Typer(no_args_is_help=True, help="Manage block and allow lists of addresses.")

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="What verdicts call the list.")]


@command.command()
def add(
    name: NameArgument,
    file: Annotated[str, typer.Argument(help="Text, CSV, JSON, xlsx or Parquet; - for stdin.")],
    kind: Annotated[
        ListKind, typer.Option(case_sensitive=False, help="A hit is high if block, low if allow.")
    ],
    column: Annotated[
        str | None, typer.Option(help="The column to list, if several hold addresses.")
    ] = None,
    matching: Annotated[
        str | None, typer.Option(help="Keep only rows whose name, label or comment has this text.")
    ] = None,
) -> None:
    """Store a file as a list, in place of any list of that name."""
    from chainsieve.entities.reading import read_list

    listed = read_list(name, kind, file, column=column, matching=matching)
    old = stored_list(name)
    if old and old.kind != kind:
        raise InputError(f"{old.name} is a list of kind {old.kind}: remove it first")
    save_list(listed)
    replaced = f", in place of {len(old.entries):,}" if old else ""
    log.info("Stored %s addresses as %s%s.", f"{len(listed.entries):,}", listed.name, replaced)


@command.command()
def update(
    names: Annotated[
        list[str] | None, typer.Argument(help="ofac, mew, scamsniffer or forta. Default: all.")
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
    """Download the public block lists. Where that fails, the old copy stays."""
    from chainsieve.entities.update import GITHUB, update_lists

    failed = []
    for name, outcome in update_lists(names or (), mirror=mirror or GITHUB, force=force):
        if isinstance(outcome, ChainsieveError):
            log.warning("%s: %s", name, outcome)
            failed.append(name)
        else:
            log.info("%s: %s addresses", name, f"{len(outcome.entries):,}")
    if failed:
        raise ServiceError(f"could not update {', '.join(failed)}; any old copy is kept")


@command.command()
def show(
    name: Annotated[str | None, typer.Argument(help="Show this list's addresses.")] = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Print the lists, or the addresses on one."""
    import polars as pl

    from chainsieve.entities.lists import AddressLists

    if name is None:
        rows = pl.DataFrame(
            [
                (e.name, e.kind.value, len(e.entries), e.date, e.origin)
                for e in AddressLists.load().lists
            ],
            schema={"name": str, "kind": str, "addresses": int, "date": str, "origin": str},
            orient="row",
        )
    elif listed := stored_list(name):
        rows = pl.DataFrame(
            [(key, entry.date or listed.date, entry.note) for key, entry in listed.entries.items()],
            schema={"address": str, "date": str, "note": str},
            orient="row",
        )
    else:
        raise InputError(f"there is no list named {name}")
    emit(rows, row_format, output)


@command.command()
def remove(name: NameArgument) -> None:
    """Delete a list."""
    remove_list(name)
    log.info("Removed %s.", name)
