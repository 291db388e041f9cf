"""A generated data set of Elliptic's real shape: reading it, CFS, training, scoring every row."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import CHAINSIEVE, Figure, best_seconds, run_process
from benchmarks.synthetic_elliptic import made_up_rows, write_elliptic
from chainsieve.bitcoin.elliptic import read_features
from chainsieve.learning.selection import CorrelationSelector

ROWS, LABELLED_ROWS = 203_769, 46_564


def run() -> Iterator[Figure]:
    features, illicit = made_up_rows(LABELLED_ROWS)
    seconds = best_seconds(lambda: CorrelationSelector().fit(features, illicit), repeats=1)
    yield Figure("CFS on 46,564 x 165", seconds, "s")
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_elliptic(Path(scratch, "elliptic"), ROWS)
        yield _reading(folder / "elliptic_txs_features.csv")
        model, verdicts = Path(scratch, "model.chainsieve"), Path(scratch, "verdicts.csv")
        training = run_process(CHAINSIEVE, "train", folder, "--out", model)
        scoring = run_process(CHAINSIEVE, "score", folder, "--model", model, "--output", verdicts)
        assert pl.read_csv(verdicts).drop_nulls(["score", "reasons"]).height == ROWS
    work = "Elliptic's shape: train, then score every row"
    yield Figure(work, training[0] + scoring[0], "s")
    yield Figure(f"{work}, peak memory", max(training[1], scoring[1]), "GB")


def _reading(path: Path) -> Figure:
    read = {}
    ours = best_seconds(lambda: read.update(ours=read_features(path).frame), repeats=3)
    theirs = best_seconds(lambda: read.update(theirs=pd.read_csv(path, header=None)), repeats=3)
    assert np.allclose(read["ours"].to_numpy(), read["theirs"].to_numpy(), rtol=1e-6, atol=1e-12)
    megabytes = path.stat().st_size / 1e6
    work = f"Read Elliptic's features file ({megabytes:.0f} MB), parser loaded"
    return Figure(work, megabytes / ours, "MB/s", "pandas", megabytes / theirs)
