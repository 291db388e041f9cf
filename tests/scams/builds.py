"""Compiles `contracts/`. Run as a module, it rewrites the code that the demo ships."""

import json
from pathlib import Path

from chainsieve.service.demo.stage import CODE_FILE
from tests.solidity import compiled

_SOURCES = Path(__file__).with_name("contracts")
_BUILDS = (
    (["Bait", "Spenders"], {"optimize": True}),
    (["Assets", "Evasion", "Trading", "Delegates"], {"optimize": False}),
    (["Offerings", "Delegates", "Agents"], {"viaIR": True}),
    (["Trading", "Launches"], {"evmVersion": "london"}),
    (["Delegates", "Trading", "Services", "Traps", "Wallets", "Swaps"], {"optimize": True}),
)


def creation_code(builds=_BUILDS):
    code = {}
    for files, settings in builds:
        # A file that a later build imports keeps the code of its first.
        code = (
            compiled(*(_SOURCES / f"{name}.sol" for name in ["Common", *files]), **settings) | code
        )
    return code


def demo_code():
    code = creation_code(_BUILDS[:2])
    return {name: code[name].hex() for name in ("Coin", "Collector", "RewardPortal", "Savings")}


if __name__ == "__main__":
    CODE_FILE.write_text(json.dumps(demo_code(), indent=1) + "\n")
