from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chainsieve.cli import data_options as options
from chainsieve.cli.output import FormatOption, OutputOption, emit
from chainsieve.cli.period_options import PeriodOption, StartOption
from chainsieve.cli.testing_options import KeepLeaksOption


class Retrain(StrEnum):
    ALWAYS = "always"
    DRIFT = "drift"
    NEVER = "never"


def command(
    data: options.DataArgument,
    time: options.TimeOption = None,
    period: PeriodOption = None,
    start: StartOption = None,
    retrain: Annotated[
        Retrain,
        typer.Option(case_sensitive=False, help="Every period, after a drift alarm, or never."),
    ] = Retrain.ALWAYS,
    window: Annotated[
        int | None,
        typer.Option(min=1, help="Train on this many latest periods. Default: all earlier ones."),
    ] = None,
    delay: Annotated[
        int, typer.Option(min=0, help="Periods that pass before a period's labels are known.")
    ] = 0,
    recipe: options.RecipeOption = None,
    out: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Also save a model trained on the latest window."),
    ] = None,
    label: options.LabelOption = None,
    labels: options.LabelsOption = None,
    positive: options.PositiveOption = None,
    id: options.IdOption = None,
    group: options.GroupOption = None,
    drop: options.DropOption = None,
    edges: options.EdgesOption = None,
    keep_leaks: KeepLeaksOption = False,
    seed: options.SeedOption = 0,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Test a recipe period by period, retraining as time passes. An .html output has the plot."""
    from chainsieve.api.over_time import walk_forward
    from chainsieve.learning.data.readers import DataRequest
    from chainsieve.reports.over_time import over_time_report

    rows = walk_forward(
        data,
        recipe=recipe,
        retrain=retrain.value,
        window=window,
        delay=delay,
        period=period,
        start=start,
        out=out,
        keep_leaks=keep_leaks,
        seed=seed,
        time=time,
        label=label,
        labels=labels,
        positive=positive,
        id=id,
        group=group,
        drop=drop or (),
        edges=edges,
    )
    files = DataRequest(data, labels=labels, edges=edges).file_names
    model = Path(recipe).name if recipe else "the data's default recipe"
    emit(rows, row_format, output, report=lambda: over_time_report(rows, files, model))
