"""The options that say how `train` and `evaluate` test and tune, and their shared output."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from chainsieve.cli.output import Format, chosen_format, emit
from chainsieve.errors import InputError

if TYPE_CHECKING:
    from chainsieve.api.learning import Result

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
ScoresOption = Annotated[
    Path | None,
    typer.Option(
        dir_okay=False,
        metavar="FILE",
        help="Also write each tested row's held-out score: .csv, .json, .jsonl or .parquet.",
        rich_help_panel=_PANEL,
    ),
]


def require_own_files(read: Sequence[str | Path], **written: Path | None) -> None:
    """Refuse, before the long work, options that would write over the input or each other."""
    taken = {Path(source).resolve(): "the training data or a model" for source in read}
    for option, path in written.items():
        if path is None:
            continue
        if path.resolve() in taken:
            raise InputError(f"{path} is {taken[path.resolve()]}: name another file for --{option}")
        taken[path.resolve()] = f"the file for --{option}"


def emit_figures(
    result: "Result", row_format: Format | None, output: Path | None, scores: Path | None
) -> None:
    """Print or save the metrics. In a table for people, several models stand side by side."""
    several = len(result.study.evaluations) > 1 and chosen_format(row_format, output) == "table"
    emit(result.comparison if several else result.rows, row_format, output, report=result.report)
    if scores is not None:
        emit(result.scores, None, scores)
