"""Synthetic contracts of each kind beside their honest twins, compiled in several ways.

A comment above each contract gives its kind. Those in `design` shaped the detectors. Those in
`unseen` were written afterwards.
"""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

import polars as pl

from chainsieve.contracts.artifacts import parse_hex
from training.contracts.corpus import SOLC, run_solc

SOURCES = Path(__file__).with_name("twin_sources")
_LABEL = re.compile(r"^// ([a-z-]+): .*\ncontract (\w+)", re.M)
_OLDEST_COMPILER = re.compile(r"pragma solidity >=0\.(\d+)")
_OPTIMISED = {"optimizer": {"enabled": True, "runs": 200}}


class Build(NamedTuple):
    compiler: str
    settings: dict
    moves: str
    """The file of `moves` that says how tokens are transferred."""


BUILDS = {
    "plain": Build(SOLC, {"evmVersion": "paris"}, "wrapped"),
    "optimised": Build(SOLC, _OPTIMISED, "direct"),
    "via-ir": Build(SOLC, _OPTIMISED | {"viaIR": True}, "assembly"),
    "solc-0.6": Build("solc@0.6.12", _OPTIMISED, "wrapped"),
    "solc-0.5": Build("solc@0.5.17", {}, "wrapped"),
    "solc-0.4": Build("solc@0.4.26", _OPTIMISED, "direct"),
}


def twin_contracts(work: Path) -> pl.DataFrame:
    """`variant`, `kind` (or `honest`), `file`, `stage`, `build` and `bytecode` of each."""
    files = [file for stage in ("design", "unseen") for file in sorted((SOURCES / stage).iterdir())]
    return pl.concat([_compiled(work, files, build) for build in BUILDS])


def _compiled(work: Path, files: list[Path], name: str) -> pl.DataFrame:
    build = BUILDS[name]
    version = int(build.compiler.split(".")[1])
    sources = {
        "Shared.sol": (SOURCES / "Shared.sol").read_text(),
        "Moves.sol": (SOURCES / "moves" / f"{build.moves}.sol").read_text(),
    }
    frames = []
    for file in files:
        text = file.read_text()
        if int(_OLDEST_COMPILER.search(text)[1]) > version:
            continue
        key = hashlib.sha256(f"{build}{sources}{text}".encode()).hexdigest()[:12]
        cache = work / f"twins-{key}.parquet"
        if not cache.exists():
            output = run_solc(work, build.compiler, sources | {file.name: text}, build.settings)
            rows = [
                (variant, kind, parse_hex(output[file.name][variant][1]))
                for kind, variant in _LABEL.findall(text)
            ]
            pl.DataFrame(rows, ["variant", "kind", "bytecode"], orient="row").write_parquet(cache)
        place = {"file": file.stem, "stage": file.parent.name, "build": name}
        frames.append(
            pl.read_parquet(cache).with_columns(**{k: pl.lit(v) for k, v in place.items()})
        )
    return pl.concat(frames)
