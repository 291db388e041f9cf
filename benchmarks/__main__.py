"""`python -m benchmarks [NAME...]` runs the benchmarks and prints Markdown tables."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _run(name: str) -> None:
    print(f"\n### {name}\n\n| Work | chainsieve | Peer | Peer's figure | Advantage |")
    print("|---|---|---|---|---|")
    for figure in import_module(f"benchmarks.bench_{name}").run():
        cells = [figure.work, f"{_number(figure.value)} {figure.unit}", figure.peer, "", ""]
        if figure.advantage is not None:
            cells[3:] = f"{_number(figure.peer_value)} {figure.unit}", f"{figure.advantage:.1f}x"
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    known = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    names = sys.argv[1:] or known
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark named {', '.join(unknown)}; choose from {', '.join(known)}")
    if len(names) == 1:
        _run(names[0])
    else:
        # A process each, so that one's thread settings and memory never touch another's.
        sys.exit(max([subprocess.call([sys.executable, "-m", "benchmarks", n]) for n in names]))
