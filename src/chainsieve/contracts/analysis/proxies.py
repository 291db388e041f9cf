"""Code that hands its calls to other code, and how to find that code."""

from dataclasses import dataclass
from typing import Protocol

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.events import Flow
from chainsieve.contracts.analysis.flow import constant_with_digest

# ERC-1967, and the selector of a beacon's implementation().
IMPLEMENTATION_SLOT = 0x360894A13BA1A3210667C828492DB98DCA3E2076CC3735A920A3CA505D382BBC
BEACON_SLOT = 0xA3F0AD74E5423AEBFD80D3EF4346578335A9A72AEAEE59FF6CB3582B35133D50
_IMPLEMENTATION_CALL = bytes.fromhex("5c60da1b")
_DELEGATION_PREFIX = bytes.fromhex("ef0100")  # EIP-7702


class ChainReader(Protocol):
    """A node or an explorer. Its failures are `ServiceError`s."""

    def get_code(self, address: str) -> bytes: ...
    def get_storage_at(self, address: str, slot: int) -> bytes: ...
    def call(self, address: str, data: bytes) -> bytes: ...


@dataclass(frozen=True, slots=True)
class Proxy:
    kind: str
    """As a noun for a sentence."""
    address: str | None = None
    """The target, if the code itself names it."""
    slot: int | None = None
    """Where the target is stored, if that is one known slot."""
    is_library: bool = False

    def target(self, chain: ChainReader, account: str | None) -> str | None:
        """The address whose code runs for this account, or None if it cannot be found."""
        if self.address or account is None:
            return self.address
        if self.slot is not None:
            return address_in(chain.get_storage_at(account, self.slot))
        if self.is_library:
            return None
        if implementation := address_in(chain.get_storage_at(account, IMPLEMENTATION_SLOT)):
            return implementation
        beacon = address_in(chain.get_storage_at(account, BEACON_SLOT))
        return beacon and address_in(chain.call(beacon, _IMPLEMENTATION_CALL)[:32])


def delegate_of(code: bytes) -> str | None:
    """The address that a wallet with this code has delegated to under EIP-7702."""
    return (
        "0x" + code[3:].hex() if len(code) == 23 and code.startswith(_DELEGATION_PREFIX) else None
    )


def find_proxy(code: bytes, flow: Flow) -> Proxy | None:
    """The proxy that this runtime code is, if calls that match no function are passed on whole.

    This goes by data flow, so it knows variants of the standards and older proxies too.
    """
    if delegate := delegate_of(code):
        return Proxy("a delegated wallet (EIP-7702)", delegate)
    for event in flow.events:
        forwards = event.kind == w.DELEGATE and event.second.origin & w.INPUT_SIZE
        if forwards and w.is_fallback(event.entry):
            return _proxy_to(event.first, code, flow)
    return None


def find_libraries(code: bytes, flow: Flow) -> list[Proxy]:
    """The other code that single functions run as this contract, unless their caller picks it."""
    targets = {
        event.first
        for event in flow.events
        if event.kind == w.DELEGATE and not event.first.origin & (w.INPUT | w.SELF)
    }
    places = {(address_in_code(t, code), slot_of(t.variables, code, flow)) for t in targets}
    return [Proxy("a library", *place, is_library=True) for place in sorted(places, key=str)]


def address_in_code(word: w.Word, code: bytes) -> str | None:
    """The address that this word is, if the code spells it out."""
    number = constant_with_digest(code, word.base if word.tag == w.ADDRESS else word.constant)
    return None if number is None else address_in(number.to_bytes(32))


def slot_of(variables: int, code: bytes, flow: Flow) -> int | None:
    """The storage slot of these variables, if they are one single value."""
    name = flow.variables[variables.bit_length() - 1] if variables.bit_count() == 1 else 1
    is_ambiguous = len(flow.variables) > variables.bit_length() - 1 + w.VARIABLE_BITS
    return None if name % 2 or is_ambiguous else constant_with_digest(code, name // 2)


def _proxy_to(target: w.Word, code: bytes, flow: Flow) -> Proxy:
    if address := address_in_code(target, code):
        return Proxy("a fixed proxy", address)
    slot = slot_of(target.variables, code, flow)
    return Proxy("an upgradeable proxy", slot=None if slot == BEACON_SLOT else slot)


def address_in(word: bytes) -> str | None:
    """The address at the end of a word, unless it is zero."""
    address = word[-20:].rjust(20, b"\0")
    return "0x" + address.hex() if any(address) else None
