"""Synthetic contracts: `python -m training.contracts` compiles them from their sources."""

import lzma
from pathlib import Path

import polars as pl

_FILE = Path(__file__).with_name("compiled.jsonl.xz")
COMPILED = pl.read_ndjson(lzma.decompress(_FILE.read_bytes())).with_columns(
    pl.col("creation", "bytecode").str.decode("hex")
)
SOLC_BUILDS = ("plain", "optimised", "via-ir")


def code(variant, build="optimised", form="bytecode"):
    return COMPILED.filter(variant=variant, build=build)[form].item()


def minimal_proxy(target):
    """ERC-1167."""
    return bytes.fromhex(f"363d3d373d3d3d363d73{target[2:]}5af43d82803e903d91602b57fd5bf3")


def slot_proxy(slot):
    """Delegates every call to the address in one storage slot."""
    return bytes.fromhex(f"365f5f375f5f365f7f{slot:064x}545af43d5f5f3e3d5ff3")
