"""Help pages: commands in groups, and values named as a user would, not by their Python types."""

import re
from collections.abc import Iterable
from typing import Any

import typer
from typer.core import TyperGroup

# Each is a module of this package with a `command`: a function, or a Typer app of subcommands.
GROUPS = {
    "Investigate": ("score", "check", "trace", "contract", "screen", "history", "lists"),
    "Guard a node": ("serve", "demo", "doctor", "backup", "restore", "tokens", "models"),
    "Train and test": (
        *("train", "evaluate", "audit", "reproduce"),
        *("walk-forward", "drift", "label-next"),
    ),
}

_TYPE = re.compile(r" <([^>]*)>.*")
_NAMES = {"int": "N", "float": "NUMBER", "dir": "FOLDER", "file": "FILE", "path": "PATH"}
_WHOLE_SENTENCE = 200


def _plain(term: str) -> str:
    if (found := _TYPE.search(term)) is None:
        return term
    name, kind = term[: found.start()], found[1]
    if "|" in kind:
        return f"{name} {kind}"
    if not name.startswith("-"):
        return name.upper()
    return f"{name} {next((_NAMES[key] for key in _NAMES if key in kind.lower()), 'TEXT')}"


class _Formatter(typer.Context.formatter_class):  # type: ignore[valid-type,misc]
    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        plain = re.sub(r"(\.\.\.\]?)\.\.\.", r"\1", re.sub("[{}]", "", args))
        super().write_usage(prog, plain.upper(), prefix)

    def write_dl(self, rows: Iterable[tuple[str, str]], *layout: int) -> None:
        super().write_dl([(_plain(term), text) for term, text in rows], *layout)


class _Context(typer.Context):
    formatter_class = _Formatter


class GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl(
                    (name, self.commands[name].get_short_help_str(_WHOLE_SENTENCE))
                    for name in names
                )


def with_plain_help(command: Any) -> Any:
    command.context_class = _Context
    for subcommand in getattr(command, "commands", {}).values():
        with_plain_help(subcommand)
    return command
