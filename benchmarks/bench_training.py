"""The commands that train, with the default recipe, on a synthetic table of two sizes."""

import tempfile
from pathlib import Path

from benchmarks.bench_sizes import labelled_table, timed


def jobs(folder, count):
    table = labelled_table(folder, count)
    for name in ("evaluate", "label-next", "walk-forward"):
        yield from timed(f"`{name}`, {count:,} rows", (name, table, "--time", "step"))
    yield from timed(f"`train`, {count:,} rows", ("train", table, "--out", folder / "model"))


def run():
    for count in 5_000, 50_000:
        with tempfile.TemporaryDirectory() as folder:
            yield from jobs(Path(folder), count)
