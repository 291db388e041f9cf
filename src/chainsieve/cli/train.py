"""`chainsieve train`."""

from pathlib import Path
from typing import Annotated

import polars as pl
import typer

from chainsieve.cli import data_options as meaning
from chainsieve.cli import testing_options as testing
from chainsieve.cli.output import FormatOption, OutputOption, emit
from chainsieve.cli.service_options import ConfigOption, StoreOption
from chainsieve.errors import InputError
from chainsieve.progress import log

_STORE = "Learning from reviewers"


def command(
    context: typer.Context,
    data: Annotated[list[str] | None, meaning.DATA] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="The model file to write.")
    ] = None,
    recipe: meaning.RecipeOption = None,
    list_recipes: Annotated[
        bool, typer.Option("--list-recipes", help="Show the recipes and exit.")
    ] = False,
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
    from_store: Annotated[
        bool,
        typer.Option(
            "--from-store",
            help="Continue the service's model with its reviewers' labels.",
            rich_help_panel=_STORE,
        ),
    ] = False,
    store: StoreOption = None,
    config: ConfigOption = None,
    promote: Annotated[
        bool,
        typer.Option(
            help="Put the new model into service if it is no worse.", rich_help_panel=_STORE
        ),
    ] = True,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Train a model on labelled data, for `score --model`. Prints its held-out figures."""
    if list_recipes:
        from chainsieve.research.catalogue import all_recipes

        rows = [(known.name, known.summary) for known in all_recipes()]
        emit(pl.DataFrame(rows, ["recipe", "summary"], orient="row"), row_format, output)
    elif from_store:
        from chainsieve.service.models.feedback import train_from_store

        if data or recipe:
            raise InputError("--from-store continues the current model: give no DATA or --recipe")
        outcome = train_from_store(store, out, promote)
        emit(outcome.rows, row_format, output)
        log.info("%s", outcome.summary)
    elif not data or out is None:
        raise InputError("name the labelled data and the model file: train DATA... --out MODEL")
    else:
        from chainsieve.api.learning import train
        from chainsieve.research.options import TestingOptions

        testing.require_own_files(data, out=out, output=output, scores=scores)
        options = meaning.passed_on(context, TestingOptions.__optional_keys__)
        result = train(data, recipe=recipe, out=out, **options)
        testing.emit_figures(result, row_format, output, scores)
