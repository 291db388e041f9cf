"""The `chainsieve` command. Only the module of the command being run is imported."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from chainsieve import __version__
from chainsieve.cli.help import GROUPS, GroupedCommands, with_plain_help
from chainsieve.cli.text import printable
from chainsieve.errors import ChainsieveError
from chainsieve.progress import log

COMMANDS = tuple(name for names in GROUPS.values() for name in names)

BAD_INPUT = 2


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(*map(printable, self.format(record).split("\n")), sep="\n", file=sys.stderr)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"chainsieve {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Self-hosted fraud screening for Ethereum and Bitcoin."""


def _build(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        cls=GroupedCommands, no_args_is_help=True, add_completion=False, rich_markup_mode=None
    )
    app.callback()(_root)
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        command = import_module(f"chainsieve.cli.{name.replace('-', '_')}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 on success, 2 on bad input, 1 when `--fail-on` is reached."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    log.handlers = [_Notes()]
    log.setLevel(logging.INFO)
    try:
        # Not through the app, whose tracebacks would print local variables, API keys among them.
        with_plain_help(typer.main.get_command(_build(arguments)))(
            arguments, prog_name="chainsieve"
        )
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ChainsieveError, OSError) as error:
        log.error("error: %s", error)
        sys.exit(BAD_INPUT)
