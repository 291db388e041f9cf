"""Transactions of types 0 to 4, from signed bytes or from a node's JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from coincurve import PublicKey

from chainsieve.chain.addresses import ZERO_ADDRESS, parse_address
from chainsieve.chain.encoding import (
    from_hex,
    keccak,
    quantity,
    rlp_decode,
    rlp_encode,
    shortest,
    to_hex,
)
from chainsieve.errors import InputError

LEGACY, ACCESS_LIST, DYNAMIC_FEE, BLOB, SET_CODE = range(5)

OP_DEPOSIT, POLYGON_STATE_SYNC = 0x7E, 0x7F
ARBITRUM_DEPOSIT, ARBITRUM_SUBMIT_RETRYABLE = 0x64, 0x69
_SYSTEM_TYPES = frozenset({*range(ARBITRUM_DEPOSIT, 0x6B), OP_DEPOSIT, POLYGON_STATE_SYNC})
_MINT_FIELDS = {
    OP_DEPOSIT: "mint",
    ARBITRUM_DEPOSIT: "value",
    ARBITRUM_SUBMIT_RETRYABLE: "depositValue",
}

# For each type: how many fields it has, signature included, and where `to` stands.
_LAYOUTS = {
    LEGACY: (9, 3),
    ACCESS_LIST: (11, 4),
    DYNAMIC_FEE: (12, 5),
    BLOB: (14, 5),
    SET_CODE: (13, 5),
}
_CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
_AUTHORIZATION_MAGIC = b"\x05"  # EIP-7702
MOST_BYTES = 1 << 20  # Without blobs. Geth's pool takes an eighth of this.
_MOST_WITH_BLOBS = 16 << 20
MOST_AUTHORIZATIONS = 2500  # At 25,000 gas each, more fit in no block.
_NONCE_LIMIT = 1 << 63


class UnknownTypeError(InputError):
    """A transaction of a type newer than this release."""


class Authorization(NamedTuple):
    """An EIP-7702 authorisation: `authority` hands its account to the code at `delegate`."""

    delegate: str
    """The zero address clears a delegation."""
    authority: str | None = None
    """Who signed it. `None` if it is not signed yet, or its signature is invalid."""
    chain_id: int = 0
    """0 stands for every chain."""
    nonce: int | None = None
    signature: tuple[int, int, int] | None = None
    """Parity, r and s."""

    @classmethod
    def signed(
        cls, chain_id: int, delegate: str, nonce: int, parity: int, r: int, s: int
    ) -> "Authorization":
        fields = [shortest(chain_id), from_hex(delegate), shortest(nonce)]
        authority = _signer(_AUTHORIZATION_MAGIC + rlp_encode(fields), parity, r, s)
        return cls(delegate, authority, chain_id, nonce, (parity, r, s))

    def as_json(self) -> dict[str, str]:
        """An entry of `authorizationList`. A node skips an unsigned one: override the code."""
        numbers = self.chain_id, self.nonce or 0, *(self.signature or (0, 0, 0))
        names = "chainId", "nonce", "yParity", "r", "s"
        return {"address": self.delegate, **dict(zip(names, map(hex, numbers), strict=True))}


@dataclass(frozen=True, slots=True)
class Transaction:
    hash: str | None
    """`None` until it is signed."""
    sender: str
    to: str | None
    value: int = 0
    data: bytes = b""
    nonce: int | None = None
    max_fee: int | None = None
    """The most wei that it pays for a unit of gas."""
    max_tip: int | None = None
    chain_id: int | None = None
    type: int = LEGACY
    authorizations: tuple[Authorization, ...] = ()
    gas: int | None = None
    mint: int = 0
    """Coin that a deposit from the parent chain credits to the sender, before `value` leaves."""

    @property
    def is_system(self) -> bool:
        """Whether the chain itself made it: a deposit or bookkeeping, which nobody signs."""
        return self.type in _SYSTEM_TYPES

    @property
    def created(self) -> str | None:
        """The address of the contract that it deploys."""
        if self.to is not None or self.nonce is None:
            return None
        return to_hex(keccak(rlp_encode([from_hex(self.sender), shortest(self.nonce)]))[12:])

    def gas_price(self, base_fee: int | None) -> int | None:
        """What a unit of gas costs it in a block with this base fee."""
        if self.max_fee is None or self.max_tip is None or base_fee is None:
            return self.max_fee
        return min(self.max_fee, base_fee + self.max_tip)


def decode_transaction(raw: bytes | str) -> Transaction:
    """Decode signed bytes, or their hex, and recover the sender. Raises `InputError`."""
    try:
        return _decode(from_hex(raw.strip()) if isinstance(raw, str) else raw)
    except UnknownTypeError:
        raise
    except ValueError as error:
        cause = error if isinstance(error, InputError) else "it is not hex"
        raise InputError(f"not a signed transaction: {cause}") from None


def _decode(raw: bytes) -> Transaction:
    if not raw or raw[0] == 0 or 0x80 <= raw[0] < 0xC0:
        raise InputError("it starts with neither a type nor an RLP list")
    prefix = raw[:1] if raw[0] < 0x80 else b""
    kind = int.from_bytes(prefix)
    if kind not in _LAYOUTS:
        raise UnknownTypeError(f"transactions of type {kind:#04x} cannot be decoded")
    body, fields = _fields(raw[len(prefix) :], kind)
    count, at = _LAYOUTS[kind]
    if len(fields) != count:
        raise InputError(f"type {kind} has {count} fields, not {len(fields)}")

    signed, (parity, r, s) = fields[:-3], map(_number, fields[-3:])
    chain_id = _number(fields[0]) if prefix else None
    if not prefix and parity >= 35:  # EIP-155
        chain_id, parity = divmod(parity - 35, 2)
        signed += shortest(chain_id), b"", b""
    elif not prefix:
        parity -= 27
    sender = _signer(prefix + rlp_encode(signed), parity, r, s)
    if sender is None:
        raise InputError("its signature is invalid")

    to, nonce = _string(fields[at]), _number(fields[len(prefix)])
    if len(to) != 20 and (to or kind >= BLOB):
        raise InputError("its recipient is not an address")
    if nonce >= _NONCE_LIMIT:
        raise InputError("its nonce is too large")
    return Transaction(
        hash=to_hex(keccak(prefix + body)),
        sender=sender,
        to=to_hex(to) if to else None,
        value=_number(fields[at + 1]),
        data=_string(fields[at + 2]),
        nonce=nonce,
        max_fee=_number(fields[at - 2]),
        max_tip=_number(fields[2]) if kind >= DYNAMIC_FEE else None,
        chain_id=chain_id,
        type=kind,
        authorizations=_authorizations(fields[9]) if kind == SET_CODE else (),
        gas=_number(fields[at - 1]),
    )


def _fields(body: bytes, kind: int) -> tuple[bytes, list[Any]]:
    """Blobs travel in a wrapper (EIP-4844, EIP-7594) that neither hash nor signature covers."""
    if kind == BLOB and len(body) <= _MOST_WITH_BLOBS:
        wrapper = rlp_decode(body)
        if len(wrapper) in (4, 5) and isinstance(wrapper[0], list):
            body = rlp_encode(wrapper[0])
    if len(body) > MOST_BYTES:
        raise InputError("it is larger than 1 MiB")
    return body, rlp_decode(body)


def _string(field: bytes | list[Any]) -> bytes:
    if isinstance(field, list):
        raise InputError("a field is a list where bytes belong")
    return field


def _number(field: bytes | list[Any]) -> int:
    digits = _string(field)
    if digits[:1] == b"\0" or len(digits) > 32:
        raise InputError("a number is padded or too long")
    return int.from_bytes(digits)


def _authorizations(entries: bytes | list[Any]) -> tuple[Authorization, ...]:
    if not isinstance(entries, list) or not 0 < len(entries) <= MOST_AUTHORIZATIONS:
        raise InputError(f"type 4 needs 1 to {MOST_AUTHORIZATIONS} authorisations")
    if not all(isinstance(e, list) and len(e) == 6 and len(_string(e[1])) == 20 for e in entries):
        raise InputError("an authorisation is malformed")
    return tuple(
        Authorization.signed(_number(chain_id), to_hex(delegate), *map(_number, numbers))
        for chain_id, delegate, *numbers in entries
    )


def _signer(message: bytes, parity: int, r: int, s: int) -> str | None:
    if parity not in (0, 1) or not 0 < r < _CURVE_ORDER or not 0 < s <= _CURVE_ORDER // 2:  # EIP-2
        return None
    signature = r.to_bytes(32) + s.to_bytes(32) + bytes([parity])
    try:
        key = PublicKey.from_signature_and_message(signature, keccak(message), hasher=None)
    except ValueError:
        return None
    return to_hex(keccak(key.format(compressed=False)[1:])[12:])


def parse_hash(text: str) -> str:
    """A transaction or block hash in its normal form."""
    if len(digest := from_hex(text)) != 32:
        raise InputError(f"{text[:80]!r} is not a hash: expected 0x and 64 hex digits")
    return to_hex(digest)


def optional_quantity(fields: Mapping[str, Any], name: str) -> int | None:
    value = fields.get(name)
    return None if value is None else quantity(value)


def authorization_from_json(fields: Mapping[str, Any]) -> Authorization:
    """An entry of `authorizationList`, signed or not."""
    delegate, chain_id = parse_address(fields["address"]), quantity(fields.get("chainId") or 0)
    nonce, r, s = (optional_quantity(fields, name) for name in ("nonce", "r", "s"))
    if nonce is None or not r or not s:
        return Authorization(delegate, None, chain_id, nonce)
    parity = optional_quantity(fields, "yParity")
    if parity is None:
        parity = quantity(fields.get("v") or 0) % 27
    return Authorization.signed(chain_id, delegate, nonce, parity, r, s)


def transaction_from_json(fields: Mapping[str, Any]) -> Transaction:
    """A transaction as a node writes it, whatever else its chain adds. Raises `InputError`.

    What a user wrote goes to `read_transaction_object`, which ignores nothing.
    """
    try:
        get = fields.get
        kind, value = quantity(get("type") or 0), quantity(get("value") or 0)
        max_fee = optional_quantity(fields, "maxFeePerGas")
        entries = get("authorizationList")
        return Transaction(
            hash=parse_hash(fields["hash"]) if get("hash") else None,
            sender=parse_address(get("from") or ZERO_ADDRESS),
            to=parse_address(fields["to"]) if get("to") not in (None, "", "0x") else None,
            value=value,
            data=from_hex(get("input") or get("data") or ""),
            nonce=optional_quantity(fields, "nonce"),
            max_fee=optional_quantity(fields, "gasPrice") if max_fee is None else max_fee,
            max_tip=optional_quantity(fields, "maxPriorityFeePerGas"),
            chain_id=optional_quantity(fields, "chainId") or None,
            type=kind,
            authorizations=tuple(map(authorization_from_json, entries)) if entries else (),
            gas=optional_quantity(fields, "gas"),
            mint=quantity(get(_MINT_FIELDS[kind]) or 0) if kind in _MINT_FIELDS else 0,
        )
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"not a transaction object: {error}") from None
