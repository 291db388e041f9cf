"""What every benchmark shares. One is a `bench_*.py` module whose `run()` yields figures."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CHAINSIEVE_DATA", ROOT.parent / "shared" / "data"))
CHAINSIEVE = str(Path(sys.executable).with_name("chainsieve"))

# A child inherits its parent's peak memory until it execs, so a small go-between starts it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


@dataclass(frozen=True)
class Figure:
    """One measurement, beside a peer's from the same run if there is one."""

    work: str
    value: float
    unit: str
    """A unit that ends in `/s` is a rate; with any other, less is better."""
    peer: str = ""
    peer_value: float | None = None

    @property
    def advantage(self) -> float | None:
        if self.peer_value is None:
            return None
        ratio = self.value / self.peer_value
        return ratio if self.unit.endswith("/s") else 1 / ratio


def best_seconds(work: Callable[[], object], *, repeats: int = 5, calls: int = 1) -> float:
    """Seconds a call, from the best of several rounds after one warm-up call."""
    work()
    rounds = []
    for _ in range(repeats):
        start = time.perf_counter()
        for _ in range(calls):
            work()
        rounds.append((time.perf_counter() - start) / calls)
    return min(rounds)


def run_process(*command: object, repeats: int = 1) -> tuple[float, float]:
    """Wall seconds and peak gigabytes of a whole process, from its fastest run."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, *map(str, command)], capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        seconds, peak = done.stdout.split()
        runs.append((float(seconds), int(peak) / (1e9 if sys.platform == "darwin" else 1e6)))
    return min(runs)
