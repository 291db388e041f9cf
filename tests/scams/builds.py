"""Compiles `contracts/`. Run as a module, it rewrites the code that the demo ships."""

import json
from pathlib import Path

from chainsieve.service.demo.stage import CODE_FILE
from tests.solidity import compiled

_SOURCES = Path(__file__).with_name("contracts")
_BUILDS = (
    (["Bait", "Spenders"], {"optimize": True}),
    (["Assets", "Evasion", "Trading", "Delegates"], {"optimize": False}),
)


def creation_code():
    code = {}
    for files, settings in _BUILDS:
        code |= compiled(*(_SOURCES / f"{name}.sol" for name in ["Common", *files]), **settings)
    return code


def demo_code():
    code = creation_code()
    return {name: code[name].hex() for name in ("Coin", "Collector", "RewardPortal", "Savings")}


if __name__ == "__main__":
    CODE_FILE.write_text(json.dumps(demo_code(), indent=1) + "\n")
