"""From any bytes to the runtime code in them, and what that code does."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from chainsieve.contracts.analysis.access import Access
from chainsieve.contracts.analysis.creation import (
    blueprint_code,
    deployed_code,
    is_cut_off_constructor,
)
from chainsieve.contracts.analysis.events import Flow
from chainsieve.contracts.analysis.flow import analyse
from chainsieve.contracts.analysis.functions import Function, read_functions
from chainsieve.contracts.analysis.payments import Payment, payments
from chainsieve.contracts.analysis.powers import Token, read_token
from chainsieve.contracts.analysis.spending import Spend, read_spends
from chainsieve.contracts.analysis.transfers import Transfer, read_transfers
from chainsieve.contracts.analysis.variables import Variables, read_variables

Form = Literal["auto", "creation", "runtime"]

_FEW_FUNCTIONS, _SMALL_BYTES = 8, 10_000
_ADDRESS_BYTES = 20
MAX_CODE_BYTES = 128 * 1024
"""Twice the 64 KiB of runtime code that EIP-7954 would allow. Today's limit is 24 KiB."""


class Unjudgeable(Exception):
    """There is no runtime code to judge. The message says why, as a sentence for the user."""


@dataclass(frozen=True)
class Behaviour:
    """What one contract's runtime code does. Each part is worked out when it is first read."""

    code: bytes
    flow: Flow

    @cached_property
    def variables(self) -> Variables:
        return read_variables(self.flow)

    @cached_property
    def payments(self) -> list[Payment]:
        return payments(self.flow, self.variables)

    @cached_property
    def access(self) -> Access:
        return Access(self.flow)

    @cached_property
    def transfers(self) -> list[Transfer]:
        return read_transfers(self.flow)

    @cached_property
    def functions(self) -> list[Function]:
        return read_functions(self.flow, self.access, self.transfers)

    @cached_property
    def spends(self) -> list[Spend]:
        return read_spends(self.functions, self.access)

    @cached_property
    def token(self) -> Token | None:
        return read_token(self.functions, self.access)

    @cached_property
    def is_small(self) -> bool:
        """Whether it has few functions that do anything, and so hardly more than one purpose."""
        acting = sum(bool(f.stores or f.transfers or f.hands_on) for f in self.functions)
        return acting <= _FEW_FUNCTIONS and len(self.code) <= _SMALL_BYTES

    @property
    def redistributes(self) -> bool:
        """Whether it takes deposits and can pay a participant something other than a refund."""
        return bool(self.variables.deposit_entries) and any(p.redistributes for p in self.payments)


def read_behaviour(code: bytes, form: Form = "auto") -> Behaviour:
    """Analyse runtime code, or the runtime code that creation code or a blueprint deploys."""
    if not code:
        raise Unjudgeable("there is no code: a wallet, an interface or a destroyed contract")
    if len(code) > MAX_CODE_BYTES:
        raise Unjudgeable(f"the code has {len(code):,} bytes, more than any chain would deploy")
    if len(code) == _ADDRESS_BYTES and form == "auto":
        raise Unjudgeable("these 20 bytes are an address, not code: give it as an address")
    flow = Flow() if blueprint_code(code) else analyse(code)
    runtime = None if form == "runtime" else deployed_code(code, flow)
    if creation := blueprint_code(runtime or code):
        code, flow, form = creation, analyse(creation), "creation"
        runtime = deployed_code(code, flow)
    if runtime is not None:
        code, flow = runtime, analyse(runtime)
    elif form == "creation" or (form == "auto" and is_cut_off_constructor(code, flow)):
        raise Unjudgeable(
            "this is creation code, but the code that it deploys is cut off or made as it runs"
        )
    return Behaviour(code, flow)
