"""The `chainsieve` command. Only the module of the command being run is imported."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from chainsieve import __version__
from chainsieve.cli.text import printable
from chainsieve.errors import ChainsieveError
from chainsieve.progress import log

# Each is a module of this package with a `command`: a function, or a Typer app of subcommands.
COMMANDS = (
    "score",
    "history",
    "check",
    "trace",
    "contract",
    "screen",
    "lists",
    "train",
    "evaluate",
    "audit",
    "reproduce",
    "walk-forward",
    "drift",
    "label-next",
    "serve",
    "doctor",
    "backup",
    "restore",
    "tokens",
    "models",
    "demo",
)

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
    # Tracebacks stay plain: Rich's would print local variables, API keys among them.
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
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
        _build(arguments)(arguments, prog_name="chainsieve")
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ChainsieveError, OSError) as error:
        log.error("error: %s", error)
        sys.exit(BAD_INPUT)
