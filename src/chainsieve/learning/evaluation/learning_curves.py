"""How well a recipe does with only a few examples of each class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Dataset
from chainsieve.learning.evaluation.held_out import evaluate_recipe
from chainsieve.learning.evaluation.splits import Fold, Split

SIZES = (5, 10, 20, 50, 100, 200, 500)


def learning_curve(
    dataset: Dataset,
    recipe: Any,
    split: Split | None = None,
    sizes: Sequence[int] = SIZES,
    *,
    repeats: int = 10,
    seed: int = 0,
) -> pl.DataFrame:
    """Macro and fraud F1, as the mean and spread over random draws, for each number of examples.

    The draws take the split's folds in turn. Every recipe gets the same draws from the same seed.
    Sizes that the data cannot fill are left out.
    """
    folds = (split or Split(seed=seed)).divide(dataset)
    pools = [[train[dataset.labels[train] == label] for label in (0, 1)] for train, _ in folds]
    available = min(len(pool) for pair in pools for pool in pair)
    if available < min(sizes):
        raise InputError(f"a learning curve needs {min(sizes)} training rows of each class")
    random, rows = np.random.default_rng(seed), []
    for size in [size for size in sizes if size <= available]:
        draws = [
            Fold(
                np.concatenate([random.choice(p, size, replace=False) for p in pools[k]]),
                folds[k].test,
            )
            for k in np.arange(repeats) % len(folds)
        ]
        tested = evaluate_recipe(dataset, recipe, draws, seed=seed)
        figures = [tested.outcomes_of(tested.folds == draw).metrics() for draw in range(repeats)]
        for metric in ("macro_f1", "fraud_f1"):
            values = [figure[metric] for figure in figures]
            rows.append((tested.model, size, metric, float(np.mean(values)), float(np.std(values))))
    return pl.DataFrame(rows, ["model", "examples", "metric", "value", "spread"], orient="row")
