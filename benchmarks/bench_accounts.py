"""Account features beside plain queries, and `score` from a small export to a large one."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

import chainsieve
from benchmarks.feature_peers import with_duckdb, with_polars
from benchmarks.harness import CHAINSIEVE, DATA, Figure, best_seconds, run_process
from chainsieve.accounts.features import FEATURE_NAMES, account_features, every_account
from chainsieve.sources.exports import read_history
from chainsieve.sources.transfers import History, Kind

HISTORIES = DATA / "histories" / "etherscan2022"
EXPORT = DATA / "formats" / "etherscan_csv" / "2024_normal_0x003dc.csv"
PEERS = {"Polars": with_polars, "DuckDB": with_duckdb}


def _check_equal(history: History, accounts: pl.DataFrame, theirs: pl.DataFrame) -> None:
    ours = account_features(history, accounts["address"]).matrix
    theirs = accounts.join(theirs, on="address", how="left", maintain_order="left")
    for name in set(theirs.columns) & set(FEATURE_NAMES):
        mine, peer = ours[:, FEATURE_NAMES.index(name)], theirs[name].cast(pl.Float64).to_numpy()
        # A query has no row where chainsieve counts 0, and rounds a few borderline amounts apart.
        equal = np.isclose(np.nan_to_num(mine), np.nan_to_num(peer), rtol=1e-4, atol=1e-4)
        assert equal.mean() > 0.999, (name, equal.mean())


def _features(
    work: str, transfers: pl.DataFrame, addresses: pl.Series, calls: int
) -> Iterator[Figure]:
    history = History(transfers, frozenset([Kind.NORMAL]))
    accounts = addresses.to_frame("address")
    ours = best_seconds(partial(account_features, history, addresses), calls=calls * 10, repeats=3)
    for peer, query in PEERS.items():
        _check_equal(history, accounts, query(transfers, accounts))
        theirs = best_seconds(partial(query, transfers, accounts), calls=calls, repeats=3)
        if calls > 1:
            yield Figure(work, ours * 1e3, "ms", peer, theirs * 1e3)
        else:
            yield Figure(
                work, transfers.height / ours, "transfers/s", peer, transfers.height / theirs
            )


def _processes() -> Iterator[Figure]:
    seconds, _ = run_process(CHAINSIEVE, "score", EXPORT, repeats=5)
    imports = "import sklearn.ensemble, xgboost"
    peer, _ = run_process(sys.executable, "-c", imports, repeats=5)
    yield Figure("`score`, a 482-row export, whole process", seconds, "s", f"`{imports}`", peer)
    yield Figure("The same from Python", 1e3 * best_seconds(lambda: chainsieve.score(EXPORT)), "ms")
    large = (CHAINSIEVE, "score", HISTORIES, "--format", "csv")
    seconds, gigabytes = run_process(*large, repeats=3)
    yield Figure("`score`, 1.1 million transfers of `etherscan2022`, every account", seconds, "s")
    yield Figure("Its peak memory", gigabytes, "GB")
    with tempfile.TemporaryDirectory() as empty_cache:
        seconds, _ = run_process("env", f"NUMBA_CACHE_DIR={empty_cache}", *large)
    yield Figure("The same as the first run after installing", seconds, "s")


def run() -> Iterator[Figure]:
    yield from _processes()
    transfers = read_history(HISTORIES / "transactions.parquet").transfers
    labelled = pl.read_csv(HISTORIES / "labels.csv", infer_schema=False)["address"]
    yield from _features("Features, the 10,061 labelled accounts", transfers, labelled, 1)
    yield from _features("Features, every account", transfers, every_account(transfers), 1)
    one = read_history(EXPORT)
    first = one.transfers.sort("time").head(100)
    yield from _features("Features, one account of 100 transfers", first, pl.Series(one.owners), 20)
