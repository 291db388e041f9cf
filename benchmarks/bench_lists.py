"""Screening a million addresses against the lists, and what large lists cost a small `score`."""

import os
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import polars as pl

from benchmarks.harness import CHAINSIEVE, ROOT, Figure, run_process

ENTRIES, CUSTOMERS, HITS = 150_000, 1_000_000, 1_000

# What an analyst would write. It gives the same columns, but checks no address's form.
PANDAS = """
import sys, pandas as pd
customers, listed = pd.read_csv(sys.argv[1], dtype=str), pd.read_csv(sys.argv[2], dtype=str)
customers["address"] = customers["address"].str.strip().str.lower()
rows = customers.merge(listed, on="address", how="left")
hit = rows["comment"].notna()
rows["verdict"] = hit.map({True: "high", False: "unknown"})
rows["reasons"] = ("on the block list scams (2027-01-01): " + rows["comment"]).fillna(
    "on no block list (scams); its history and code were not looked up"
)
rows[["address", "verdict", "reasons", "customer_id"]].to_csv(sys.argv[3], index=False)
"""


def _write_inputs(listed: Path, customers: Path) -> None:
    chance = random.Random(0)
    addresses = pl.Series(
        [f"0x{chance.getrandbits(160):040x}" for _ in range(ENTRIES + CUSTOMERS - HITS)]
    )
    comment = pl.format("Fake_Phishing{}", pl.int_range(ENTRIES))
    addresses[:ENTRIES].to_frame("address").with_columns(comment=comment).write_csv(listed)
    asked = addresses[-CUSTOMERS:].shuffle(seed=0).to_frame("address")
    asked.with_row_index("customer_id").write_csv(customers)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, CHAINSIEVE_HOME=home):
        listed, customers, ours, theirs = (Path(home, f"{name}.csv") for name in "abcd")
        _write_inputs(listed, customers)
        run_process(CHAINSIEVE, "lists", "add", "scams", listed, "--kind", "block")
        check = CHAINSIEVE, "check", "--offline", "--addresses", customers, "-o", ours
        seconds, gigabytes = run_process(*check, repeats=2)
        peer, _ = run_process(sys.executable, "-c", PANDAS, customers, listed, theirs, repeats=2)
        verdicts = [pl.read_csv(path, columns=["verdict"]) for path in (ours, theirs)]
        assert verdicts[0].equals(verdicts[1])
        assert verdicts[0].filter(verdict="high").height == HITS
        work = "`check --offline`, a million customers against 150,000 entries, whole process"
        yield Figure(work, seconds, "s", "pandas merge", peer)
        yield Figure("Its peak memory", gigabytes, "GB")
        score = CHAINSIEVE, "score", ROOT / "examples" / "synthetic-wallet.csv"
        for work, options in (("with those entries", ()), ("with no lists", ("--no-lists",))):
            yield Figure(
                f"`score` of a small export {work}",
                run_process(*score, *options, repeats=5)[0],
                "s",
            )
