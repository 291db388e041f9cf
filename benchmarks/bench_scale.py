"""`chainsieve score` on a synthetic chain that is too large for its in-memory path.

CHAINSIEVE_BENCH_TRANSFERS sets the size. The default is checked against the in-memory result.
CHAINSIEVE_BENCH_SPARK names a Spark master to time as well, such as local[2].
"""

import os
import resource
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import polars as pl
from platformdirs import user_cache_path
from polars.testing import assert_frame_equal

from benchmarks.harness import CHAINSIEVE, Figure, run_process
from benchmarks.synthetic_chain import TRANSFERS_AN_ACCOUNT, hex_of, write_chain
from chainsieve.accounts.features import account_features
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.rows import verdict_rows
from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList, save_list
from chainsieve.scale.ordering import riskiest_first
from chainsieve.sources.exports import read_history
from chainsieve.tracing.exposure import exposure_findings

CHECKED_TRANSFERS = 2_500_000
TRANSFERS = int(os.environ.get("CHAINSIEVE_BENCH_TRANSFERS", CHECKED_TRANSFERS))
LISTED_ONE_IN = 1_000


def children_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(folder, work):
    before, used, disk = children_seconds(), shutil.disk_usage(folder).used, 0.0
    with ThreadPoolExecutor() as pool:
        command = CHAINSIEVE, "score", folder / "chain", "--output", folder / "scores.parquet"
        job = pool.submit(run_process, *command)
        while wait([job], timeout=0.2).not_done:
            disk = max(disk, (shutil.disk_usage(folder).used - used) / 1e9)
    seconds, memory = job.result()
    yield Figure(work, TRANSFERS / seconds, "transfers/s")
    yield Figure(
        f"{work}, processor time", (children_seconds() - before) / TRANSFERS * 1e6, "µs each"
    )
    yield Figure(f"{work}, peak memory", memory, "GB")
    yield Figure(f"{work}, peak disk use", disk, "GB")


def on_spark(folder, master):
    command = CHAINSIEVE, "score", folder / "chain", "--engine", "spark", "--master", master
    seconds, _ = run_process(*command, "--output", folder / "spark")
    local = pl.read_parquet(folder / "scores.parquet")
    found = pl.read_parquet(folder / "spark/**/*.parquet", hive_partitioning=True)
    assert_frame_equal(riskiest_first(found.select(local.columns)), local, check_exact=True)
    yield Figure(
        f"Score {TRANSFERS:,} transfers on Spark, {master}", TRANSFERS / seconds, "transfers/s"
    )


def check(folder):
    """The rows must be those that one table in memory gives."""
    history, lists = read_history(folder / "chain"), AddressLists.load()
    exposure = exposure_findings(history.transfers, lists, history.network)
    rows = verdict_rows(account_features(history), history, AccountScorer(), lists, None, exposure)
    found = pl.read_parquet(folder / "scores.parquet")
    assert_frame_equal(found, riskiest_first(rows), check_exact=True)


def run():
    cache = user_cache_path("chainsieve-benchmarks", ensure_exists=True)
    with tempfile.TemporaryDirectory(dir=cache) as name:
        folder = Path(name)
        os.environ["CHAINSIEVE_HOME"] = os.environ["CHAINSIEVE_SCRATCH"] = name
        write_chain(folder / "chain", TRANSFERS)
        yield from measure(folder, f"Score {TRANSFERS:,} transfers")
        if master := os.environ.get("CHAINSIEVE_BENCH_SPARK"):
            yield from on_spark(folder, master)
        accounts = TRANSFERS // TRANSFERS_AN_ACCOUNT
        listed = hex_of(np.arange(LISTED_ONE_IN, accounts, LISTED_ONE_IN), 20)
        save_list(AddressList.of("scams", "block", listed, Category.SCAM))
        yield from measure(folder, f"The same, with {len(listed):,} accounts listed")
        if TRANSFERS <= CHECKED_TRANSFERS:
            check(folder)
