"""Ten hops through a synthetic chain, against DuckDB and igraph; and what exposure adds to `score`.

CHAINSIEVE_BENCH_TRANSFERS sets the size of the chain.
"""

import math
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import tracing_peers
from benchmarks.harness import DATA, Figure, best_seconds
from benchmarks.synthetic_chain import (
    EXCHANGE,
    TOKEN_SHARE,
    TRANSACTIONS_A_BLOCK,
    chain_part,
    hex_of,
)
from chainsieve.accounts.features import account_features
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.rows import verdict_rows
from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressList, AddressLists
from chainsieve.kernels import always_compile
from chainsieve.sources.exports import ExportReader, read_history
from chainsieve.tables.files import expand
from chainsieve.tracing.choosing import trace_files
from chainsieve.tracing.exposure import exposure_findings
from chainsieve.tracing.files import FileSource, unmerged_history
from chainsieve.tracing.query import Query
from chainsieve.tracing.trace import follow

TRANSFERS = int(os.environ.get("CHAINSIEVE_BENCH_TRANSFERS", 10_000_000))
HOPS = 10
STOLEN_ETHER = 5_000
THIEF = hex_of(np.array([2**40]), 20)[0]

_PART_ROWS = 1_000_000


def laundering(total):
    """Each account splits what it got between two new ones, and sends some to an exchange or to
    one of the chain's ordinary accounts, where it mixes with their traffic."""
    random, rows, ether = np.random.default_rng(0), [], {1: STOLEN_ETHER}
    blocks = total // TRANSACTIONS_A_BLOCK // (2 * HOPS)
    for account in range(1, 2**HOPS):
        block, held = 18_000_000 + account.bit_length() * blocks, ether[account]
        for child in (2 * account, 2 * account + 1):
            ether[child] = held * 0.47
            rows.append((2**40 + account - 1, 2**40 + child - 1, ether[child], block))
        outsider = random.integers(total // 20, total // 10) if account % 2 else 0
        rows.append((2**40 + account - 1, outsider, held * 0.05, block))
    senders, recipients, amounts, numbers = map(np.array, zip(*rows, strict=True))
    return pl.DataFrame(
        {
            "from_address": hex_of(senders, 20),
            "to_address": hex_of(recipients, 20),
            "hash": hex_of(np.arange(len(rows)) + 2**41, 32),
            "value": [str(int(amount * 1e18)) for amount in amounts],
            "input": "0x",
            "receipt_status": np.ones(len(rows), np.int64),
            "block_number": numbers,
            "block_timestamp": 1_693_000_000 + (numbers - 18_000_000) * 12,
        }
    )


def write_payments(folder, total):
    """Transactions alone, since the peers know nothing of tokens or swaps."""
    laundering(total).write_parquet(folder / "theft.parquet")
    for start in range(0, total, _PART_ROWS):
        count = min(_PART_ROWS, total - start)
        rows = chain_part(start, math.ceil(count / (1 - TOKEN_SHARE)), total)[0].head(count)
        rows.write_parquet(folder / f"{start:012}.parquet", compression="snappy")


def _timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _best(work, runs):
    return min((_timed(work) for _ in range(runs)), key=lambda timed: timed[0])


def _check(ours, theirs):
    reached = dict(ours.rows.filter(pl.col("hop") > 0).select("address", "amount").iter_rows())
    assert max(abs(reached.get(a, 0) - theirs.get(a, 0)) for a in {*reached, *theirs}) < 1e-6


def _tracing(folder):
    write_payments(folder, TRANSFERS)
    query = Query.of(THIEF, None, hops=HOPS)
    lists = AddressLists([AddressList.of("exchanges", "names", [EXCHANGE], Category.EXCHANGE)])
    trace_files(query, folder / "theft.parquet", lists)  # Compiles.
    reading, history = _timed(lambda: unmerged_history(ExportReader(), expand(folder)))
    loaded, found = _best(lambda: follow(query, FileSource(history, [THIEF]), lists, ""), 2)
    from_files, history = reading + loaded, None
    work = f"{HOPS} hops through {TRANSFERS:,} transfers to {found.rows.height:,} accounts"
    # igraph is too far behind for a second run to matter.
    for peer, runs in ((tracing_peers.DuckDB, 2), (tracing_peers.Igraph, 1)):
        reading, table = _timed(partial(peer.read, folder))
        seconds, theirs = _best(
            partial(tracing_peers.trace, peer, table, THIEF, EXCHANGE, HOPS), runs
        )
        del table
        _check(found, theirs)
        yield Figure(f"{work}, from a table in memory", loaded, "s", peer.name, seconds)
        yield Figure(f"{work}, from Parquet", from_files, "s", peer.name, reading + seconds)


def _exposure():
    folders = [DATA / "histories" / name for name in ("etherscan2022", "xblock2019")]
    history, scorer = read_history(folders), AccountScorer()
    frauds = pl.read_csv(folders[0] / "labels.csv", infer_schema=False).filter(label="1")["address"]
    listed = AddressLists([AddressList.of("frauds", "block", frauds, Category.SCAM)])
    features = account_features(history)

    def rows(exposed):
        exposure = (
            exposure_findings(history.transfers, listed, history.network) if exposed else None
        )
        return verdict_rows(features, history, scorer, listed, exposure=exposure)

    without, exposed_too = (best_seconds(partial(rows, each), repeats=2) for each in (False, True))
    work = f"{history.transfers.height:,} real transfers, with {len(frauds):,} frauds listed"
    yield Figure(f"What exposure adds to `score`: {work}", exposed_too - without, "s")


def run():
    always_compile()
    with tempfile.TemporaryDirectory() as folder:
        yield from _tracing(Path(folder))
    if DATA.is_dir():
        yield from _exposure()
