"""The options that `screen` and `serve` share."""

from pathlib import Path
from typing import Annotated

import typer

PolicyOption = Annotated[
    Path | None, typer.Option(dir_okay=False, help="A TOML file that maps findings to actions.")
]
ModelsOption = Annotated[
    list[Path] | None,
    typer.Option(help="An account or contract model, in place of the shipped one. Repeatable."),
]
PortOption = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")]
