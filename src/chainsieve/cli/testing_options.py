"""The options that say how `train` and `evaluate` test and tune."""

from typing import Annotated, Literal

import typer

_PANEL = "Testing and tuning"

SplitOption = Annotated[
    Literal["kfold", "holdout", "grouped", "time"] | None,
    typer.Option(help="Default: kfold, or time with --time.", rich_help_panel=_PANEL),
]
FoldsOption = Annotated[
    int | None, typer.Option(help="The number of folds. Default: 5.", rich_help_panel=_PANEL)
]
TestSizeOption = Annotated[
    float | None,
    typer.Option(
        help="The share that holdout and time test. Default: 0.2.", rich_help_panel=_PANEL
    ),
]
TestFromOption = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="The first date or step to test.", rich_help_panel=_PANEL),
]
KeepLeaksOption = Annotated[
    bool,
    typer.Option(
        "--keep-leaks",
        help="Do not repair what the audit finds in a table.",
        rich_help_panel=_PANEL,
    ),
]
TuneOption = Annotated[
    Literal["grid", "optuna"] | None,
    typer.Option(
        help="Search the recipe's parameters. Run the command again to resume.",
        rich_help_panel=_PANEL,
    ),
]
TrialsOption = Annotated[
    int | None,
    typer.Option(min=1, help="Optuna's trials a search. Default: 40.", rich_help_panel=_PANEL),
]
TimeBudgetOption = Annotated[
    float | None,
    typer.Option(
        min=0, metavar="SECONDS", help="Time for all searches together.", rich_help_panel=_PANEL
    ),
]
