"""A transaction object that a user or a library wrote. What is not understood is refused.

To ignore a misspelt key would be to screen another transaction than the one that gets sent.
"""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

from chainsieve.chain.addresses import parse_address
from chainsieve.chain.encoding import from_hex, quantity, to_hex
from chainsieve.chain.transactions import (
    MOST_AUTHORIZATIONS,
    MOST_BYTES,
    Transaction,
    transaction_from_json,
)
from chainsieve.errors import InputError

_NUMBER = re.compile(r"(?:#bigint\.)?(0x[0-9a-f]{1,80}|[0-9]{1,80})(?:n|#__bigint)?")
_BIG_NUMBER_KEYS = "hex", "_hex", "$bigint", "value"  # ethers 5, and usual JSON replacers
_TYPES = {"legacy": 0, "eip2930": 1, "eip1559": 2, "eip4844": 3, "eip7702": 4, "deposit": 0x7E}


def read_number(value: object) -> int:
    """A whole number in hex or decimal, or a bigint in one of its JSON forms."""
    if isinstance(value, Mapping):
        value = next((value[key] for key in _BIG_NUMBER_KEYS if key in value), None)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, str):
        text = value.strip().lower()
        if match := _NUMBER.fullmatch("0" if text == "0x" else text):
            return quantity(match[1])
    elif isinstance(value, int) and not isinstance(value, bool):
        return quantity(value)
    raise InputError("expected a whole number of base units, in decimal or in hex after 0x")


def read_address(value: object) -> str:
    """An address, or an account object that has one."""
    value = value.get("address") if isinstance(value, Mapping) else value
    if not isinstance(value, str):
        raise InputError("expected an address")
    return parse_address(value)


def read_bytes(value: object) -> bytes:
    if isinstance(value, str) and len(value) > 2 * MOST_BYTES + 2:
        raise InputError("it is larger than 1 MiB")
    try:
        return from_hex(value)  # type: ignore[arg-type]
    except (ValueError, TypeError, KeyError):
        raise InputError("expected an even number of hex digits") from None


def _recipient(value: object) -> str | None:
    return None if value in ("", "0x") else read_address(value)


def _hex(value: object) -> str:
    return to_hex(read_bytes(value))


def _type(value: object) -> int:
    name = value.lower().replace("-", "") if isinstance(value, str) else None
    return _TYPES[name] if name in _TYPES else read_number(value)


def _chain(value: object) -> int:
    return read_number(value.get("id") if isinstance(value, Mapping) else value)


def read_authorization(entry: object) -> dict[str, Any]:
    """An EIP-7702 authorisation, in a node's spelling."""
    if isinstance(entry, Mapping) and isinstance(entry.get("signature"), Mapping):  # ethers
        entry = {**entry, **entry["signature"]}
    fields = read_fields(entry, _AUTHORIZATION_FIELDS, _AUTHORIZATION_EXTRAS)
    if "address" not in fields:
        raise InputError("an authorisation has no `address`")
    return fields


def _authorizations(entries: object) -> list[dict[str, Any]]:
    if not isinstance(entries, list | tuple) or len(entries) > MOST_AUTHORIZATIONS:
        raise InputError(f"expected a list of at most {MOST_AUTHORIZATIONS} authorisations")
    return [read_authorization(entry) for entry in entries]


Fields = Mapping[str, tuple[str, Callable[[Any], Any]]]
"""For each accepted key: the name that it stands for, and how its value is read."""


def spelled(reader: Callable[[Any], Any], *fields: str) -> Fields:
    """Fields with one reader. Each is its name and then its other spellings, between spaces."""
    return {key: (keys.split()[0], reader) for keys in fields for key in keys.split()}


_AUTHORIZATION_FIELDS = {
    **spelled(read_address, "address contractAddress"),
    **spelled(read_number, "chainId", "nonce", "yParity", "v", "r", "s"),
}
_AUTHORIZATION_EXTRAS = frozenset({"signature", "_type", "networkV", "authority"})
_FIELDS = {
    **spelled(read_address, "from account"),
    **spelled(_recipient, "to"),
    **spelled(_hex, "input data", "hash"),
    **spelled(read_number, "value", "nonce", "gas gasLimit", "gasPrice", "mint", "depositValue"),
    **spelled(read_number, "maxFeePerGas", "maxPriorityFeePerGas"),
    **spelled(_chain, "chainId chain"),
    **spelled(_type, "type"),
    **spelled(_authorizations, "authorizationList"),
}
# These change nothing that is screened.
_EXTRAS = frozenset(
    {
        *("accessList", "maxFeePerBlobGas", "blobVersionedHashes", "blobs", "sidecars", "kzg"),
        *("commitments", "proofs", "blobWrapperVersion"),
        *("v", "r", "s", "yParity", "signature", "sig", "typeHex", "_type", "customData"),
        *("blockHash", "blockNumber", "blockTimestamp", "transactionIndex", "index"),
        *("confirmations", "creates", "publicKey", "standardV"),
        *("sourceHash", "isSystemTx", "depositReceiptVersion", "requestId"),
    }
)


def read_fields(given: object, fields: Fields, extras: frozenset[str]) -> dict[str, Any]:
    """The object's values by their usual names. A null counts as absent."""
    if not isinstance(given, Mapping):
        raise InputError("expected a JSON object")
    found: dict[str, Any] = {}
    for key, value in given.items():
        if key in extras:
            continue
        if key not in fields:
            raise InputError(_about_unknown(str(key)[:40], value, fields))
        if value is None:
            continue
        name, reader = fields[key]
        try:
            read = reader(value)
        except ValueError as error:
            raise InputError(f"`{key}`: {error}") from None
        if found.setdefault(name, read) != read:
            spellings = (other for other in given if other in fields and fields[other][0] == name)
            raise InputError(" and ".join(f"`{each}`" for each in spellings) + " disagree")
    return found


def _about_unknown(key: str, value: object, fields: Fields) -> str:
    if isinstance(value, Mapping | list) and not get_close_matches(key, fields, 1, 0.8):
        return f"unknown key {key!r}: give the object itself, with nothing round it"
    by_lower_case = {name.lower(): name for name in fields}
    close = get_close_matches(key.lower(), by_lower_case, 1)
    return f"unknown key {key!r}" + (
        f": did you mean `{by_lower_case[close[0]]}`?" if close else ""
    )


def read_transaction_object(given: object) -> Transaction:
    """A transaction as JSON-RPC, viem or ethers spell it. Raises `InputError`."""
    try:
        fields = read_fields(given, _FIELDS, _EXTRAS)
        has_code = fields.get("input", "0x") != "0x"
        if not (fields.get("to") or has_code):
            raise InputError("it has neither `to` nor code to deploy")
    except InputError as error:
        raise InputError(f"not a transaction object: {error}") from None
    return transaction_from_json(fields)
