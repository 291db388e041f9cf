"""`chainsieve evaluate`."""

from typing import Annotated

import typer

from chainsieve.cli import data_options as meaning
from chainsieve.cli import testing_options as testing
from chainsieve.cli.output import FormatOption, OutputOption, emit


def command(
    context: typer.Context,
    data: meaning.DataArgument,
    recipe: Annotated[
        list[str] | None, typer.Option(help="What to test. Repeat it to compare several.")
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
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Test recipes on labelled data, with rows that they were not trained on."""
    from chainsieve.api.learning import Options, evaluate
    from chainsieve.learning.evaluation.metrics import Costs

    options = meaning.passed_on(context, Options.__optional_keys__)
    costs = Costs(gain, penalty)
    result = evaluate(data, recipe=recipe, costs=costs, curve=learning_curve, **options)
    emit(result.rows, row_format, output, report=result.report)
