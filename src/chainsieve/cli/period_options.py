"""The options of the commands that divide rows into periods."""

from typing import Annotated

import typer

PeriodOption = Annotated[
    str | None,
    typer.Option(
        "--period",
        metavar="LENGTH",
        help="A number of steps, or for dates day, week, '3 months' and so on. "
        "Default: the shortest that gives at most 60 periods.",
    ),
]
StartOption = Annotated[
    str | None,
    typer.Option(
        "--start",
        metavar="TIME",
        help="The first step or date to judge. Default: half-way; for Elliptic, step 35.",
    ),
]
