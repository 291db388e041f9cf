"""Which way of simulating a node offers, and whether it gets reverted payments right."""

from typing import NamedTuple

from chainsieve.sources.node import RpcError
from chainsieve.sources.rounds import Lookup, together
from chainsieve.sources.simulation import simulate_v1, trace_call
from chainsieve.sources.simulation.steps import Engine, Stage

_OUTER, _INNER = "0x" + "c6" * 20, "0x" + "c7" * 20
# The outer contract sends a wei to the inner one, which reverts, and then goes on.
_STATE = {
    _OUTER: {"code": f"0x{'6000' * 4}600173{_INNER[2:]}5af100", "balance": "0x1"},
    _INNER: {"code": "0x60006000fd"},
}
_STAGES = [Stage([{"from": "0x" + "c9" * 20, "to": _OUTER, "gas": hex(300_000)}], {}, _STATE)]


class Abilities(NamedTuple):
    simulates: bool
    """It offers `eth_simulateV1`."""
    is_faithful: bool
    """Its `eth_simulateV1` follows the specification, as geth's does and anvil's does not."""
    traces: bool
    """It offers `debug_traceCall`."""

    @property
    def engine(self) -> Engine | None:
        """The quickest one that gives true effects."""
        if self.is_faithful:
            return simulate_v1.run
        if self.traces:
            return trace_call.run
        return simulate_v1.run_checked if self.simulates else None

    @property
    def method(self) -> str | None:
        if self.engine is None:
            return None
        return "debug_traceCall" if self.engine is trace_call.run else "eth_simulateV1"


def find_abilities() -> Lookup[Abilities]:
    """Raises `ServiceError` on a passing failure, which says nothing of what the node offers."""
    runs = [simulate_v1.run(_STAGES), trace_call.run(_STAGES)]
    simulated, traced = yield from together(runs)
    abilities = Abilities(
        isinstance(simulated, list),
        isinstance(simulated, list) and not simulated[0].inner,
        isinstance(traced, list),
    )
    for answer in () if abilities.is_faithful else (simulated, traced):
        if not isinstance(answer, list | RpcError):
            raise answer
    return abilities
