"""Two synthetic contracts for trying the tool out, compiled from training/contracts/sources."""

import json
from pathlib import Path
from typing import Literal, NamedTuple

SAMPLES_FILE = Path(__file__).with_suffix(".json")


class Sample(NamedTuple):
    creation: bytes
    """Takes no constructor arguments."""
    runtime: bytes


def sample(name: Literal["doubler", "escrow"]) -> Sample:
    """`doubler` is a Ponzi scheme that queues whoever sends it ether. `escrow` is honest."""
    return Sample(*map(bytes.fromhex, json.loads(SAMPLES_FILE.read_text())[name]))
