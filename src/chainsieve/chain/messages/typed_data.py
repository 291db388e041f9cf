"""EIP-712 messages. A type is known by its whole encoding, never by its name."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from chainsieve.chain.abi import Call, Steps
from chainsieve.chain.addresses import ZERO_ADDRESS, addresses_in
from chainsieve.chain.intents import Act, Intent, unread
from chainsieve.chain.messages import calls, orders, permits
from chainsieve.chain.messages.structs import (
    Message,
    Reader,
    Struct,
    Types,
    Unreadable,
    addresses_of,
)

TYPES = permits.TYPES | orders.TYPES | calls.TYPES

_DOMAIN = "EIP712Domain"
_DOMAIN_FIELDS = {"chainId": "uint256", "verifyingContract": "address"}
_WITNESSED = re.compile(
    r"(?:PermitWitnessTransferFrom\(TokenPermissions|PermitBatchWitnessTransferFrom\("
    rf"TokenPermissions\[\]){permits.PERMITTED},"
)
_NESTED = re.compile(  # ERC-7739
    r"TypedDataSign\([^ ]+ contents,string name,string version,uint256 chainId,"
    r"address verifyingContract,bytes32 salt[,)]"
)


class TypedData(NamedTuple):
    steps: list[Intent | Call]
    chain_id: int | None = None


def read_typed_data(data: Mapping[str, Any], signer: str) -> TypedData:
    """What signing it gives. Whatever cannot be read is an intent too, so this never raises."""
    try:
        primary = str(data.get("primaryType"))
        body = Struct(Types(data.get("types"), primary), primary, data.get("message"))
    except Unreadable as cause:
        written = addresses_in(" ".join(_texts(data.get("message"))))
        return TypedData([unread(str(cause)), *_mentions(written)])

    steps: list[Intent | Call] = []
    contract, chain_id = ZERO_ADDRESS, None
    try:
        domain = _domain(Types(data["types"], _DOMAIN), data.get("domain"))
        contract = domain.address("verifyingContract")
        if "chainId" in domain.fields:
            chain_id = domain.number("chainId")
    except Unreadable:
        steps.append(unread("a domain that does not name its contract and chain", contract))
    try:
        for step in _read(Message(body, contract, signer)):
            steps.append(step)  # What was read before a fault still counts.
    except Unreadable as cause:
        steps += unread(str(cause), contract), *_mentions(body.addresses())
    return TypedData(steps or [unread("a message that asks for nothing", contract)], chain_id)


def read_legacy_typed_data(fields: list[Any]) -> TypedData:
    """`eth_signTypedData` before EIP-712: named values, bound to no contract."""
    steps: list[Intent | Call] = [unread("typed data of the first version")]
    for field in fields:
        with suppress(ValueError, AttributeError):
            steps += _mentions(addresses_of(field.get("type"), field.get("value")))
    return TypedData(steps)


def _domain(types: Types, values: object) -> Struct:
    if _DOMAIN not in types.fields and isinstance(values, Mapping):  # As viem and ethers take it.
        given = {key: kind for key, kind in _DOMAIN_FIELDS.items() if values.get(key) is not None}
        types.fields[_DOMAIN] = given
    return Struct(types, _DOMAIN, values)


def _read(message: Message, may_nest: bool = True) -> Steps:
    body = message.body
    encoded = body.types.encoded(body.name)
    reader: Reader | None = TYPES.get(encoded)
    if reader:
        yield from reader(message)
    elif _WITNESSED.match(encoded) and permits.TOKEN_PERMISSIONS in encoded:
        yield from permits.withdrawals_with_witness(message)
    elif may_nest and _NESTED.match(encoded):
        account = body.address("verifyingContract")
        yield from _read(Message(body.struct("contents"), message.contract, account), False)
    else:
        raise Unreadable(f"a message of the unknown type {body.name[:60]!r}")


def _mentions(addresses: Iterable[str]) -> list[Intent]:
    return [Intent(Act.MENTION, address) for address in dict.fromkeys(addresses)]


def _texts(value: object) -> list[str]:
    values = [value]
    for each in values:  # Grows while it is read.
        if isinstance(each, Mapping | list):
            values += each.values() if isinstance(each, Mapping) else each
    return [each for each in values if isinstance(each, str)]
