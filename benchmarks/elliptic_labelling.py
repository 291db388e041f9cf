"""How much `label-next` helps, on the real step 30: `python -m benchmarks.elliptic_labelling`."""

import numpy as np
import polars as pl
from sklearn.metrics import f1_score

from benchmarks.harness import DATA
from chainsieve.learning.over_time.labelling import rank_for_labelling
from chainsieve.research.catalogue import find_recipe

TESTED, KNOWN, ASKED, ROUNDS = 174, 40, 30, 100


def trial(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    """Fraud F1 on held-out rows, after each way of choosing which labels to ask for."""
    order = np.random.default_rng(seed).permutation(len(y))
    test, known, pool = np.split(order, [TESTED, TESTED + KNOWN])
    model = find_recipe("bitcoin").build(0)
    scores = model.fit(X[known], y[known]).predict_proba(X[pool])[:, 1]
    choices = {
        "none": pool[:0],
        "at random": pool[:ASKED],
        "by doubt alone": pool[np.argsort(np.abs(scores - 0.5), kind="stable")[:ASKED]],
        "label-next": pool[rank_for_labelling(scores, X[pool], X[known], ASKED).rows],
    }
    taught = {name: np.concatenate([known, asked]) for name, asked in choices.items()}
    return {
        name: f1_score(y[test], model.fit(X[rows], y[rows]).predict(X[test]))
        for name, rows in taught.items()
    }


if __name__ == "__main__":
    step = pl.read_parquet(DATA / "elliptic" / "features_step30.parquet").filter(
        pl.col("label") >= 0
    )
    X, y = step.select(r"^f\d+$").to_numpy(), step["label"].to_numpy()
    for figures in pl.DataFrame([trial(X, y, seed) for seed in range(ROUNDS)]):
        print(f"{figures.name}: {figures.mean():.3f} +- {figures.std() / ROUNDS**0.5:.3f}")
