"""`chainsieve evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from chainsieve.cli import data_options as meaning
from chainsieve.cli import testing_options as testing
from chainsieve.cli.output import FormatOption, OutputOption
from chainsieve.errors import InputError


def command(
    context: typer.Context,
    data: meaning.DataArgument,
    recipe: Annotated[
        list[str] | None, typer.Option(help="What to test. Repeat it to compare several.")
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option(
            help="Test this saved model, or the shipped `accounts` or `contracts`. Repeatable."
        ),
    ] = None,
    learning_curve: Annotated[
        bool, typer.Option("--learning-curve", help="Train on 5 to 500 examples of each class.")
    ] = False,
    gain: Annotated[
        float, typer.Option(min=0, max=0.99, help="Economic efficiency: the share earned on a row.")
    ] = 0.03,
    penalty: Annotated[
        float, typer.Option(min=0, help="Economic efficiency: the share lost on a false alarm.")
    ] = 0.01,
    label: meaning.LabelOption = None,
    labels: meaning.LabelsOption = None,
    positive: meaning.PositiveOption = None,
    id: meaning.IdOption = None,
    group: meaning.GroupOption = None,
    time: meaning.TimeOption = None,
    drop: meaning.DropOption = None,
    edges: meaning.EdgesOption = None,
    amount: meaning.AmountOption = None,
    split: testing.SplitOption = None,
    folds: testing.FoldsOption = None,
    test_size: testing.TestSizeOption = None,
    test_from: testing.TestFromOption = None,
    keep_leaks: testing.KeepLeaksOption = False,
    tune: testing.TuneOption = None,
    trials: testing.TrialsOption = None,
    time_budget: testing.TimeBudgetOption = None,
    seed: meaning.SeedOption = 0,
    scores: testing.ScoresOption = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Test recipes or saved models on labelled rows that they were not trained on."""
    from chainsieve.api.learning import evaluate
    from chainsieve.learning.evaluation.metrics import Costs
    from chainsieve.research.options import TestingOptions

    if scores and learning_curve:
        raise InputError("--scores does not go with --learning-curve")
    testing.require_own_files([*data, *(model or ())], output=output, scores=scores)
    options = meaning.passed_on(context, TestingOptions.__optional_keys__)
    costs = Costs(gain, penalty)
    result = evaluate(
        data, recipe=recipe or None, model=model, costs=costs, curve=learning_curve, **options
    )
    testing.emit_figures(result, row_format, output, scores)
