"""From any bytes to the runtime code in them, and what that code does with ether."""

from dataclasses import dataclass
from typing import Literal

from chainsieve.contracts.analysis.creation import deployed_code, is_cut_off_constructor
from chainsieve.contracts.analysis.flow import Flow, analyse
from chainsieve.contracts.analysis.payments import Payment, payments
from chainsieve.contracts.analysis.variables import Ledger, read_ledger

Form = Literal["auto", "creation", "runtime"]

MAX_CODE_BYTES = 128 * 1024
"""Twice the 64 KiB of runtime code that EIP-7954 would allow. Today's limit is 24 KiB."""


class Unjudgeable(Exception):
    """There is no runtime code to judge. The message says why, as a sentence for the user."""


@dataclass(frozen=True, slots=True)
class Behaviour:
    """What one contract's runtime code does with ether."""

    code: bytes
    flow: Flow
    ledger: Ledger
    payments: list[Payment]

    @classmethod
    def of(cls, code: bytes, flow: Flow) -> "Behaviour":
        ledger = read_ledger(flow)
        return cls(code, flow, ledger, payments(flow, ledger))

    @property
    def redistributes(self) -> bool:
        """Whether it takes deposits and can pay a participant something other than a refund."""
        return bool(self.ledger.deposit_entries) and any(p.redistributes for p in self.payments)

    @property
    def fully_seen(self) -> bool:
        """Whether no path that was cut short could hide a scheme."""
        flow = self.flow
        return flow.complete or (flow.deposits_complete and not self.ledger.deposit_entries)


def read_behaviour(code: bytes, form: Form = "auto") -> Behaviour:
    """Analyse runtime code, or the runtime code that creation code deploys."""
    if not code:
        raise Unjudgeable("there is no code: a wallet, an interface or a destroyed contract")
    if len(code) > MAX_CODE_BYTES:
        raise Unjudgeable(f"the code has {len(code):,} bytes, more than any chain would deploy")
    flow = analyse(code)
    runtime = None if form == "runtime" else deployed_code(code, flow)
    if runtime is not None:
        code, flow = runtime, analyse(runtime)
    elif form == "creation" or (form == "auto" and is_cut_off_constructor(code, flow)):
        raise Unjudgeable(
            "this is creation code, but the code that it deploys is cut off or made as it runs"
        )
    return Behaviour.of(code, flow)
