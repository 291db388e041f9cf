"""The options of every command that asks a block explorer."""

from typing import Annotated

import typer

from chainsieve.sources.explorer_settings import ExplorerKind

ExplorerOption = Annotated[
    ExplorerKind | None,
    typer.Option(
        "--explorer",
        case_sensitive=False,
        help="Default: Etherscan if ETHERSCAN_API_KEY is set, and otherwise Blockscout.",
    ),
]
ExplorerUrlOption = Annotated[
    str | None,
    typer.Option(
        "--explorer-url",
        metavar="URL",
        help="Another explorer's API, such as https://HOST/api. Also CHAINSIEVE_EXPLORER_URL.",
    ),
]
RateOption = Annotated[
    float | None,
    typer.Option("--rate", help="Explorer requests a second. Default: the free plan's limit."),
]
