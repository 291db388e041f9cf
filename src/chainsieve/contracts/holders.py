"""Who holds a contract's privileges now, as the chain says."""

from enum import StrEnum

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.proxies import (
    ChainReader,
    address_in,
    address_in_code,
    delegate_of,
    slot_of,
)

_BURNT_BELOW = 1 << 16
"""Zero, 0xdead, and a small value that is left in the slot beside a cleared address."""


class Holder(StrEnum):
    NOBODY = "nobody"
    CONTRACT = "contract"
    WALLET = "wallet"


class Holders:
    """Looks up each address once. Failures are `ServiceError`s."""

    def __init__(self, behaviour: Behaviour, chain: ChainReader, account: str | None) -> None:
        self._behaviour, self._chain, self._account = behaviour, chain, account
        self._known: dict[tuple[int, frozenset[int]], Holder | None] = {}

    def of(self, entry: int) -> Holder | None:
        """The one privileged caller of a function, or None if it is not one known address."""
        access = self._behaviour.access
        key = access.gate_variables(entry), frozenset(access.fixed_callers(entry))
        if key not in self._known:
            self._known[key] = self._look_up(*key)
        return self._known[key]

    def _look_up(self, variables: int, digests: frozenset[int]) -> Holder | None:
        code, flow = self._behaviour.code, self._behaviour.flow
        if len(digests) == 1 and not variables:
            address = address_in_code(w.Word(min(digests), 0, 0, 0, 0, 0, 0), code)
        elif not digests and self._account and (slot := slot_of(variables, code, flow)) is not None:
            word = self._chain.get_storage_at(self._account, slot)
            if int.from_bytes(word[-20:]) < _BURNT_BELOW and not any(word[:-22]):
                return Holder.NOBODY
            address = address_in(word)
        else:
            return None
        if address is None:
            return None
        held = self._chain.get_code(address)
        return Holder.CONTRACT if held and not delegate_of(held) else Holder.WALLET
