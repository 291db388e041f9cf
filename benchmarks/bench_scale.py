"""`chainsieve score` on a synthetic chain that is too large for its in-memory path.

CHAINSIEVE_BENCH_TRANSFERS sets the size (default 10,000,000). A run of a quarter of the default
size shows whether time is linear, and is checked against the in-memory result.
CHAINSIEVE_BENCH_SPARK names a Spark master to time as well, such as local[2].
"""

import os
import resource
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import polars as pl
from platformdirs import user_cache_path
from polars.testing import assert_frame_equal

from benchmarks.harness import CHAINSIEVE, Figure, run_process
from benchmarks.synthetic_chain import write_chain
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.scale.ordering import riskiest_first
from chainsieve.sources.exports import read_history

SMALL = 2_500_000
LARGE = int(os.environ.get("CHAINSIEVE_BENCH_TRANSFERS", 4 * SMALL))


def children_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(folder, total):
    work = f"Score {total:,} transfers"
    os.environ["CHAINSIEVE_SCRATCH"] = str(folder)
    before, used, disk = children_seconds(), shutil.disk_usage(folder).used, 0.0
    with ThreadPoolExecutor() as pool:
        command = CHAINSIEVE, "score", folder / "chain", "--output", folder / "scores.parquet"
        job = pool.submit(run_process, *command)
        while wait([job], timeout=0.2).not_done:
            disk = max(disk, (shutil.disk_usage(folder).used - used) / 1e9)
    seconds, memory = job.result()
    yield Figure(work, total / seconds, "transfers/s")
    yield Figure(f"{work}, processor time", (children_seconds() - before) / total * 1e6, "µs each")
    yield Figure(f"{work}, peak memory", memory, "GB")
    yield Figure(f"{work}, peak disk use", disk, "GB")


def on_spark(folder, total, master):
    command = CHAINSIEVE, "score", folder / "chain", "--engine", "spark", "--master", master
    seconds, _ = run_process(*command, "--output", folder / "spark")
    local = pl.read_parquet(folder / "scores.parquet")
    found = pl.read_parquet(folder / "spark/**/*.parquet", hive_partitioning=True)
    assert_frame_equal(riskiest_first(found.select(local.columns)), local, check_exact=True)
    yield Figure(f"Score {total:,} transfers on Spark, {master}", total / seconds, "transfers/s")


def run():
    cache = user_cache_path("chainsieve-benchmarks", ensure_exists=True)
    for total in (SMALL, LARGE):
        with tempfile.TemporaryDirectory(dir=cache) as name:
            folder = Path(name)
            write_chain(folder / "chain", total)
            if total == SMALL:  # This also leaves the kernels compiled.
                expected = riskiest_first(AccountScorer().score(read_history(folder / "chain")))
            yield from measure(folder, total)
            if total == SMALL:
                found = pl.read_parquet(folder / "scores.parquet")
                assert_frame_equal(found, expected, check_exact=True)
            elif master := os.environ.get("CHAINSIEVE_BENCH_SPARK"):
                yield from on_spark(folder, total, master)
