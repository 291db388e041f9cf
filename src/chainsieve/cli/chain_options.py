"""The option of every command whose input may not say which chain it is from."""

from typing import Annotated

import typer

ChainOption = Annotated[
    str | None,
    typer.Option(
        "--chain",
        "--chain-id",
        metavar="NAME|ID",
        help="ethereum (the default), base, optimism, arbitrum, polygon, bnb, a name from "
        "chains.toml, or a chain id.",
    ),
]
