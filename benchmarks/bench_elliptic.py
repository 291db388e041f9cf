"""A generated data set of Elliptic's real shape: CFS, training, scoring every row."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks.harness import CHAINSIEVE, Figure, best_seconds, run_process
from benchmarks.synthetic_elliptic import made_up_rows, write_elliptic
from chainsieve.learning.selection import CorrelationSelector

ROWS, LABELLED_ROWS = 203_769, 46_564


def run() -> Iterator[Figure]:
    features, illicit = made_up_rows(LABELLED_ROWS)
    seconds = best_seconds(lambda: CorrelationSelector().fit(features, illicit), repeats=1)
    yield Figure("CFS on 46,564 x 165", seconds, "s")
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_elliptic(Path(scratch, "elliptic"), ROWS)
        model, verdicts = Path(scratch, "model.chainsieve"), Path(scratch, "verdicts.csv")
        training = run_process(CHAINSIEVE, "train", folder, "--out", model)
        scoring = run_process(CHAINSIEVE, "score", folder, "--model", model, "--output", verdicts)
        assert pl.read_csv(verdicts).drop_nulls(["score", "reasons"]).height == ROWS
    work = "Elliptic's shape: train, then score every row"
    yield Figure(work, training[0] + scoring[0], "s")
    yield Figure(f"{work}, peak memory", max(training[1], scoring[1]), "GB")
