"""The options that the commands around the service share, and the file that can hold them."""

import inspect
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

import typer

from chainsieve.errors import InputError

_PATHS = "store", "policy", "model"
_REPEATABLE = "model", "allow_host", "allow_origin"


def read_config(path: Path) -> dict[str, str | list[str]]:
    """`serve`'s options, as they would stand on its command line."""
    from chainsieve.cli.serve import command

    known = inspect.signature(command).parameters.keys() - {"config"}
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    options: dict[str, str | list[str]] = {}
    for key, value in document.items():
        name = key.replace("-", "_").replace("chain_id", "chain")
        if name not in known:
            near = get_close_matches(name, known, 1)
            hint = f"did you mean {near[0].replace('_', '-')}?" if near else "see `serve --help`"
            raise InputError(f"{path}: there is no option {key[:40]!r}: {hint}")
        values = value if isinstance(value, list) and name in _REPEATABLE else [value]
        if not all(isinstance(one, str | int | float) for one in values):
            raise InputError(f"{path}: {key} takes a string, a number, true or false")
        texts = [str(one) for one in values]
        if name in _PATHS:  # A service's working folder is seldom the one that was meant.
            texts = [t if "://" in t or t[:1] == "~" else str(path.parent / t) for t in texts]
        options[name] = texts if name in _REPEATABLE else texts[0]
    return options


def _use_config(context: typer.Context, path: Path | None) -> Path | None:
    if path is not None:
        context.default_map = read_config(path)
    return path


def url_option(variable: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="URL", envvar=variable, help=text)  # type: ignore[no-any-return]


ConfigOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        envvar="CHAINSIEVE_CONFIG",
        is_eager=True,
        callback=_use_config,
        help="A TOML file of `serve`'s options. The command line and the environment win over it.",
    ),
]
StoreOption = Annotated[
    str | None, url_option("CHAINSIEVE_STORE", "A SQLite file or a postgresql:// URL.")
]
NodeOption = Annotated[
    str | None,
    url_option("CHAINSIEVE_NODE", "The node to guard. Without one, only look-ups are served."),
]
NodeSocketOption = Annotated[
    str | None, url_option("CHAINSIEVE_NODE_WS", "Its WebSocket, if not at the usual address.")
]
BundlerOption = Annotated[
    str | None, url_option("CHAINSIEVE_BUNDLER", "Where user operations go, if not to the node.")
]
NodeChainOption = Annotated[
    str | None,
    typer.Option("--chain", "--chain-id", metavar="NAME|ID", help="Default: the node's chain."),
]
WatchOnlyOption = Annotated[bool, typer.Option(help="Raise alerts, but forward everything.")]
