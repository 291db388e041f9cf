"""The options of every command that reads labelled data."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

_PANEL = "What the data means"

DATA = typer.Argument(
    metavar="DATA...", help="Tables, histories, bytecode or an Elliptic folder; - for stdin."
)
DataArgument = Annotated[list[str], DATA]
LabelOption = Annotated[
    str | None,
    typer.Option("--label", metavar="COL", help="The label column.", rich_help_panel=_PANEL),
]
LabelsOption = Annotated[
    Path | None,
    typer.Option(
        "--labels", help="Addresses and their labels, for histories.", rich_help_panel=_PANEL
    ),
]
PositiveOption = Annotated[
    str | None,
    typer.Option(
        "--positive",
        metavar="VALUE",
        help="The label that means fraud, if it is not 1, true, fraud or the like.",
        rich_help_panel=_PANEL,
    ),
]
IdOption = Annotated[
    str | None,
    typer.Option(
        "--id",
        metavar="COL",
        help="The column that names each row. Default: address, id or hash.",
        rich_help_panel=_PANEL,
    ),
]
GroupOption = Annotated[
    str | None,
    typer.Option(
        "--group",
        metavar="COL",
        help="Rows that agree in this column stay on one side of a split.",
        rich_help_panel=_PANEL,
    ),
]
TimeOption = Annotated[
    str | None,
    typer.Option(
        "--time",
        metavar="COL",
        help="Dates or steps. They order the rows and are not a feature.",
        rich_help_panel=_PANEL,
    ),
]
AmountOption = Annotated[
    str | None,
    typer.Option(
        "--amount",
        metavar="COL",
        help="What each row is worth, for economic efficiency.",
        rich_help_panel=_PANEL,
    ),
]
DropOption = Annotated[
    list[str] | None,
    typer.Option(
        "--drop", metavar="COL", help="Leave this column out. Repeatable.", rich_help_panel=_PANEL
    ),
]
EdgesOption = Annotated[
    Path | None,
    typer.Option(
        "--edges", help="An edge list between ids; adds graph features.", rich_help_panel=_PANEL
    ),
]
RecipeOption = Annotated[
    str | None,
    typer.Option("--recipe", help="A name from `train --list-recipes`, or MODULE:ESTIMATOR."),
]
SeedOption = Annotated[
    int, typer.Option("--seed", min=0, max=2**31, help="Seed of the split and of the model.")
]


def passed_on(context: typer.Context, names: Iterable[str]) -> Any:
    """The options of these names that the user gave, as keyword arguments for the Python API."""
    return {name: value for name in names if (value := context.params.get(name)) not in (None, ())}
