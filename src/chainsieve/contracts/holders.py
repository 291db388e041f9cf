"""Who holds a contract's privileges now, as the chain says."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.proxies import (
    ChainReader,
    address_in,
    address_in_code,
    delegate_of,
    slot_of,
)
from chainsieve.contracts.analysis.signatures import selector
from chainsieve.contracts.analysis.words import Word

_ACCEPT = selector("acceptOwnership()")
"""Renouncing clears the nominee too."""
_MOST_LOOK_UPS, _MOST_POWERS = 8, 40
_BURNT_BELOW = 1 << 16
"""Zero, 0xdead, and a small value that is left in the slot beside a cleared address."""


class _Holders:
    """Reads each slot once. Failures are `ServiceError`s."""

    def __init__(self, behaviour: Behaviour, chain: ChainReader, account: str | None) -> None:
        self._behaviour, self._chain, self._account = behaviour, chain, account
        self._words: dict[int, bytes] = {}

    def is_renounced(self, entry: int) -> bool | None:
        """Whether nobody can call this function any more. None if that cannot be read."""
        word = self._owner_word(entry)
        if word is None:
            return None
        if int.from_bytes(word[-20:]) >= _BURNT_BELOW or any(word[:-22]):
            return False
        # An owner that has yet to be set, or that a former one can restore, is not renounced.
        access = self._behaviour.access
        gates = access.gate_variables(entry)
        return not any(
            store.first.variables & gates
            and (store.second.origin & (w.INPUT | w.CALLER) or store.second.variables & ~gates)
            for function in self._behaviour.functions
            if access.gate_variables(function.entry) != gates and function.selector != _ACCEPT
            for store in function.stores
        )

    def is_keyless(self, entry: int) -> bool:
        """Whether the function's one privileged caller is a contract, or nobody."""
        access = self._behaviour.access
        digests = access.fixed_callers(entry)
        if len(digests) == 1 and not access.gate_variables(entry):
            address = address_in_code(Word(min(digests), 0, 0, 0, 0, 0, 0), self._behaviour.code)
        elif self.is_renounced(entry):
            return True
        else:
            address = address_in(self._owner_word(entry) or b"")
        code = self._chain.get_code(address) if address else b""
        return bool(code) and not delegate_of(code)

    def _owner_word(self, entry: int) -> bytes | None:
        behaviour = self._behaviour
        slot = slot_of(behaviour.access.gate_variables(entry), behaviour.code, behaviour.flow)
        if slot is None or self._account is None or behaviour.access.fixed_callers(entry):
            return None
        if slot not in self._words:
            self._words[slot] = self._chain.get_storage_at(self._account, slot)
        return self._words[slot]


@dataclass(frozen=True, slots=True)
class Privileges:
    """What the chain says of a contract's privileged functions, by their entries."""

    keyless: frozenset[int] = frozenset()
    """Those that spend for others, but that no key can call."""
    renounced: Mapping[int, bool | None] = field(default_factory=dict)
    """For those that hold a token's powers."""

    @classmethod
    def look_up(cls, behaviour: Behaviour, chain: ChainReader, account: str | None) -> "Privileges":
        holders = _Holders(behaviour, chain, account)
        spending = {spend.message.entry for spend in behaviour.spends if spend.caller.is_privileged}
        powers = behaviour.token.powers if behaviour.token else ()
        return cls(
            frozenset(filter(holders.is_keyless, sorted(spending)[:_MOST_LOOK_UPS])),
            {
                power.function.entry: holders.is_renounced(power.function.entry)
                for power in powers[:_MOST_POWERS]
            },
        )
