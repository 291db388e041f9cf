"""Synthetic contracts: `python -m training.contracts` compiles them from their sources."""

import lzma
from pathlib import Path

import polars as pl


def _read(name):
    rows = pl.read_ndjson(lzma.decompress(Path(__file__).with_name(name).read_bytes()))
    return rows.with_columns(pl.col("^(creation|bytecode)$").str.decode("hex"))


COMPILED, TWINS = _read("compiled.jsonl.xz"), _read("twins.jsonl.xz")
SOLC_BUILDS = ("plain", "optimised", "via-ir")


def code(variant, build="optimised", form="bytecode"):
    return COMPILED.filter(variant=variant, build=build)[form].item()


def twin(variant, build="optimised"):
    return TWINS.filter(variant=variant, build=build)["bytecode"].item()


def minimal_proxy(target):
    """ERC-1167."""
    return bytes.fromhex(f"363d3d373d3d3d363d73{target[2:]}5af43d82803e903d91602b57fd5bf3")


def slot_proxy(slot):
    """Delegates every call to the address in one storage slot."""
    return bytes.fromhex(f"365f5f375f5f365f7f{slot:064x}545af43d5f5f3e3d5ff3")
