"""Opcode n-grams beside a Python disassembler, and the whole verdict, on real contracts."""

import random
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

from benchmarks.harness import CHAINSIEVE, DATA, Figure, best_seconds, run_process
from chainsieve.contracts.analysis.opcodes import NAMES, PUSH0, PUSH32, instruction_offsets
from chainsieve.contracts.ngrams import OpcodeVectorizer
from chainsieve.contracts.samples import sample
from chainsieve.contracts.scorer import ContractScorer

CONTRACTS = DATA / "contracts" / "contracts.parquet"
LARGEST_LEGAL = 24_576


def _disassembled(code):
    names, at = [], 0
    while at < len(code):
        names.append(NAMES[code[at]])
        at += 1 + (code[at] - PUSH0 if PUSH0 < code[at] <= PUSH32 else 0)
    return " ".join(names)


def _n_grams(codes):
    """The peer is handed code without its data sections, so that the results can be compared."""
    bare = [code[: instruction_offsets(code)[-1] + 1] for code in codes]
    ours, theirs = OpcodeVectorizer(), TfidfVectorizer(ngram_range=(1, 3), min_df=0.1)
    start = time.perf_counter()
    expected = theirs.fit_transform(map(_disassembled, bare))
    peer = time.perf_counter() - start
    found = ours.fit_transform(codes)
    columns = [theirs.vocabulary_[name.lower()] for name in ours.get_feature_names_out()]
    np.testing.assert_allclose(found, expected.toarray()[:, columns], atol=1e-5)
    rate = len(codes) / best_seconds(lambda: ours.fit_transform(codes))
    name = "Python disassembler, TfidfVectorizer"
    return Figure("TF-IDF of 1- to 3-grams", rate, "contracts/s", name, len(codes) / peer)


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


def run():
    codes = pl.read_parquet(CONTRACTS)["bytecode"].str.decode("hex").unique().sort().to_list()
    scorer = ContractScorer()
    scorer.warm_up()
    with threadpool_limits(1):
        yield _n_grams(codes)
        seconds = best_seconds(lambda: scorer.assess_many(codes), repeats=2)
        yield Figure("Verdicts with reasons, one core", len(codes) / seconds, "contracts/s")
        largest = sorted(codes, key=len)[-100:]
        for work, some in ("100 largest real contracts", largest), ("6 made to stall it", _mazes()):
            slowest = max(best_seconds(lambda c=c: scorer.assess(c), repeats=3) for c in some)
            yield Figure(f"Slowest verdict of the {work}", 1e3 * slowest, "ms")
    seconds, _ = run_process(CHAINSIEVE, "contract", CONTRACTS, "--format", "csv", repeats=2)
    yield Figure("`contract` on the table of 4,522, whole process", seconds, "s")
    with tempfile.TemporaryDirectory() as folder:
        for size, code in ("small", sample("doubler").runtime), ("24 KB", largest[-1]):
            (file := Path(folder, f"{size}.hex")).write_text(code.hex())
            seconds, _ = run_process(CHAINSIEVE, "contract", file, repeats=3)
            yield Figure(f"`contract` on one {size} contract, whole process", seconds, "s")
        first = ("env", f"NUMBA_CACHE_DIR={folder}", CHAINSIEVE, "contract", file)
        yield Figure("The same as the first run after installing", run_process(*first)[0], "s")
