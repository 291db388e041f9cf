"""Synthetic files in the layout of the Elliptic data set. No accuracy on them means anything."""

from pathlib import Path

import numpy as np
import polars as pl

FEATURES = 165
_CAUSES = 30
_EDGES_PER_ROW = 234_355 / 203_769
_LABELLED_SHARE = 46_564 / 203_769


def made_up_rows(rows: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Correlated features, and which rows are illicit: about one in ten."""
    random = np.random.default_rng(seed)
    causes = random.normal(size=(rows, _CAUSES))
    mixing = random.normal(size=(_CAUSES, FEATURES)) * (random.random((_CAUSES, FEATURES)) < 0.1)
    features = (causes @ mixing + random.normal(size=(rows, FEATURES))) / 16
    return features, causes @ 0.8 ** np.arange(_CAUSES) > 2.1


def write_elliptic(
    folder: Path,
    rows: int = 203_769,
    *,
    labelled: float = _LABELLED_SHARE,
    decimals: int | None = None,
) -> Path:
    """Write the three files, with 49 steps. The defaults give the real size, about 690 MB."""
    random = np.random.default_rng(1)
    features, illicit = made_up_rows(rows)
    ids = random.choice(400_000_000, rows, replace=False)
    steps = 1 + np.arange(rows) * 49 // rows
    spender = random.integers(rows, size=round(rows * _EDGES_PER_ROW))
    first_of_step = np.searchsorted(steps, steps[spender])
    spent = np.maximum(spender - random.geometric(0.2, len(spender)), first_of_step)
    classes = np.where(random.random(rows) < labelled, np.where(illicit, "1", "2"), "unknown")

    folder.mkdir(parents=True, exist_ok=True)
    pl.DataFrame({"id": ids, "step": steps}).hstack(pl.DataFrame(features)).write_csv(
        folder / "elliptic_txs_features.csv", include_header=False, float_precision=decimals
    )
    pl.DataFrame({"txId": ids, "class": classes}).write_csv(folder / "elliptic_txs_classes.csv")
    edges = pl.DataFrame({"txId1": ids[spent], "txId2": ids[spender]})
    edges.write_csv(folder / "elliptic_txs_edgelist.csv")
    return folder
