"""`chainsieve tokens`: who may use the console and the API."""

from typing import Annotated

import typer

from chainsieve.cli.output import FormatOption, OutputOption, emit
from chainsieve.cli.service_options import ConfigOption, StoreOption
from chainsieve.errors import InputError
from chainsieve.progress import log

command = typer.Typer(no_args_is_help=True, help="Manage the tokens of the console and the API.")

NameArgument = Annotated[str, typer.Argument(help="Whom the audit log names.")]


@command.command()
def add(
    name: NameArgument,
    role: Annotated[
        str, typer.Option(help="screen-only, read-only, reviewer or admin.")
    ] = "read-only",
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Print a new token. It cannot be read again."""
    from chainsieve.service.store.database import Store
    from chainsieve.service.web.access.tokens import Role, add_token

    if role not in list(Role):
        raise InputError(f"there is no role {role!r}: choose from {', '.join(Role)}")
    with Store(store) as opened:
        print(add_token(opened, name, Role(role)))


@command.command()
def link(
    name: NameArgument = "admin",
    url: Annotated[str, typer.Option(help="Where the console is.")] = "http://127.0.0.1:8645",
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Print a link that signs a token's owner in to the console, once, within 15 minutes."""
    from chainsieve.service.store.database import Store
    from chainsieve.service.web.access.tokens import link_code

    with Store(store) as opened:
        print(f"{url.rstrip('/')}/sign-in?token={link_code(opened, name)}")


@command.command()
def show(
    store: StoreOption = None,
    config: ConfigOption = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Print each token's name and role."""
    import polars as pl

    from chainsieve.service.store.database import Store
    from chainsieve.service.web.access.tokens import list_tokens

    with Store(store) as opened:
        listed = [(name, role, int(created)) for name, role, created in list_tokens(opened)]
    rows = pl.DataFrame(listed, schema={"name": str, "role": str, "created": int}, orient="row")
    emit(rows.with_columns(pl.from_epoch("created")), row_format, output)


@command.command()
def revoke(name: NameArgument, store: StoreOption = None, config: ConfigOption = None) -> None:
    """End a token, and every session that was opened with it."""
    from chainsieve.service.store.database import Store
    from chainsieve.service.web.access.tokens import revoke_token

    with Store(store) as opened:
        revoke_token(opened, name)
    log.info("Revoked %s.", name)
