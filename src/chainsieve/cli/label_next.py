from pathlib import Path
from typing import Annotated

import typer

from chainsieve.cli import data_options as options
from chainsieve.cli.output import FormatOption, OutputOption, emit
from chainsieve.cli.period_options import PeriodOption


def command(
    data: options.DataArgument,
    count: Annotated[int, typer.Option(min=1, help="How many rows to list.")] = 50,
    model: Annotated[
        Path | None, typer.Option(help="Score with this model, and do not train one.")
    ] = None,
    recipe: options.RecipeOption = None,
    time: options.TimeOption = None,
    period: PeriodOption = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="List only rows from this step or date on.")
    ] = None,
    label: options.LabelOption = None,
    labels: options.LabelsOption = None,
    positive: options.PositiveOption = None,
    id: options.IdOption = None,
    drop: options.DropOption = None,
    edges: options.EdgesOption = None,
    seed: options.SeedOption = 0,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """List the unlabelled rows that a model would learn most from."""
    from chainsieve.api.over_time import label_next

    rows = label_next(
        data,
        count=count,
        model=model,
        recipe=recipe,
        period=period,
        start=start,
        seed=seed,
        time=time,
        label=label,
        labels=labels,
        positive=positive,
        id=id,
        drop=drop or (),
        edges=edges,
    )
    emit(rows, row_format, output)
