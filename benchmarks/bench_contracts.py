"""The whole verdict, with every detector, on real contracts and on code made to stall it."""

import random
import tempfile
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.harness import CHAINSIEVE, DATA, Figure, best_seconds, run_process
from chainsieve.contracts.samples import sample
from chainsieve.contracts.scorer import ContractScorer

SAMPLE = 1000
LARGEST_LEGAL = 24_576


def _mazes():
    """Synthetic code of the largest legal size, in which the paths multiply."""
    chance = random.Random(0)
    for body in b"\x34\x34\x55\x42", b"\x33\x54\x34\x01\x33\x55\x42", b"\x42":
        size = len(body) + 8
        starts = range(0, LARGEST_LEGAL - size, size)
        for targets in [at + size for at in starts], chance.choices(starts, k=len(starts)):
            yield b"".join(
                b"\x5b%b\x61%b\x57\x61%b" % (body, to.to_bytes(2), at.to_bytes(2))
                for at, to in zip(starts, targets, strict=True)
            )


def _sample(name):
    codes = pl.read_parquet(DATA / "contracts" / f"{name}.parquet")["bytecode"]
    return codes.str.strip_prefix("0x").str.decode("hex").unique().sort().sample(SAMPLE, seed=0)


def run():
    scorer = ContractScorer()
    scorer.warm_up()
    with threadpool_limits(1):
        for name, what in ("contracts", "of 2019 and before"), ("in_use", "in use today"):
            codes = _sample(name).to_list()
            seconds = best_seconds(lambda codes=codes: scorer.assess_many(codes), repeats=1)
            yield Figure(f"Verdicts on contracts {what}, one core", SAMPLE / seconds, "contracts/s")
        largest = sorted(codes, key=len)[-100:]
        for work, some in ("100 largest of those", largest), ("6 made to stall it", _mazes()):
            slowest = max(best_seconds(lambda c=c: scorer.assess(c), repeats=2) for c in some)
            yield Figure(f"Slowest verdict of the {work}", 1e3 * slowest, "ms")
    with tempfile.TemporaryDirectory() as folder:
        for size, code in ("small", sample("doubler").runtime), ("24 KB", largest[-1]):
            (file := Path(folder, f"{size}.hex")).write_text(code.hex())
            seconds, _ = run_process(CHAINSIEVE, "contract", file, repeats=2)
            yield Figure(f"`contract` on one {size} contract, whole process", seconds, "s")
        first = ("env", f"NUMBA_CACHE_DIR={folder}", CHAINSIEVE, "contract", file)
        yield Figure("The same as the first run after installing", run_process(*first)[0], "s")
