"""What a wallet is asked to sign: a transaction, a batch, a user operation or a message."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import msgspec

from chainsieve.chain.abi import Call
from chainsieve.chain.addresses import ZERO_ADDRESS, is_address, parse_address
from chainsieve.chain.calldata import (
    MOST_CALLS,
    delegation,
    direct_calls,
    follow,
    intents_of,
    steps_of,
)
from chainsieve.chain.forms.relays import helpers_of
from chainsieve.chain.intents import Intent
from chainsieve.chain.messages.structs import signed_bytes
from chainsieve.chain.messages.text import BARE_HASH, text_intents
from chainsieve.chain.messages.typed_data import read_legacy_typed_data, read_typed_data
from chainsieve.chain.transaction_objects import (
    read_address,
    read_fields,
    read_number,
    read_transaction_object,
    spelled,
)
from chainsieve.chain.transactions import MOST_BYTES, Transaction, decode_transaction
from chainsieve.chain.user_operations import read_user_operation
from chainsieve.errors import InputError
from chainsieve.nesting import decode_json

_JSON = msgspec.json.Decoder(float_hook=str)
_MOST_TEXT = 4 * MOST_BYTES
_MOST_ORIGIN = 2048
_BARE_HEX = re.compile(r"[0-9]*[a-f][0-9a-f]*", re.IGNORECASE)
_ODD_HEX = re.compile(r"0x[0-9a-f](?:[0-9a-f]{2})*+", re.IGNORECASE)
_ENVELOPE_KEYS = "method", "params", "origin", "jsonrpc", "id"


@dataclass(frozen=True, slots=True)
class Request:
    signer: str
    """The account that authorises it. An intent with no `owner` is about this account."""
    intents: tuple[Intent, ...]
    calls: tuple[Transaction, ...] = ()
    """What would run, in order, and so can be simulated. Empty for most signatures."""
    transaction: Transaction | None = None
    """Set if the request is one transaction."""
    method: str = "eth_sendTransaction"
    chain_id: int | None = None
    origin: str | None = None
    """The page that asks, as the wallet saw it."""
    hash: str | None = None
    """A signed transaction's hash, or a user operation's."""

    @classmethod
    def of(cls, tx: Transaction) -> "Request":
        intents = tuple(intents_of(tx))
        return cls(tx.sender, intents, (tx,), tx, chain_id=tx.chain_id, hash=tx.hash)


def read_request(document: object, chain_id: int | None = None) -> Request:
    """A wallet's request, `{"method", "params", "origin"}`. Raises `InputError`.

    A user operation does not say its chain, so its hash needs `chain_id`.
    """
    if not isinstance(document, Mapping) or not isinstance(method := document.get("method"), str):
        raise InputError('not a request: expected {"method": ..., "params": [...]}')
    if method not in METHODS:
        raise InputError(f"cannot screen {method[:60]!r}: expected one of {', '.join(METHODS)}")
    params, origin = document.get("params"), document.get("origin")
    # Other keys are the caller's own, but a misspelt origin would switch its check off.
    others = [str(key)[:40].lower() for key in document if key not in _ENVELOPE_KEYS]
    if origin is None and others and (close := get_close_matches("origin", others, 1, 0.8)):
        raise InputError(f"unknown key {close[0]!r}: did you mean `origin`?")
    if not isinstance(params, list | tuple) or not params:
        raise InputError(f"{method}: `params` must be a list that is not empty")
    if origin is not None and (not isinstance(origin, str) or len(origin) > _MOST_ORIGIN):
        raise InputError(f"{method}: `origin` must be the URL of the page that asks")
    try:
        request = METHODS[method](params, chain_id)
    except InputError as error:
        raise type(error)(f"{method}: {error}") from None
    return replace(request, method=method, origin=origin or None)


def _transaction(params: Sequence[Any], _: int | None) -> Request:
    return Request.of(_wallet_transaction(params[0]))


def _wallet_transaction(given: object) -> Transaction:
    """Wallets mend a value without 0x, and calldata of odd length. Drainers count on that."""
    if isinstance(given, Mapping):
        given = dict(given)
        if isinstance(value := given.get("value"), str) and _BARE_HEX.fullmatch(value[:100]):
            given["value"] = "0x" + value
        for key in ("data", "input"):
            if isinstance(data := given.get(key), str) and _ODD_HEX.fullmatch(data):
                given[key] = "0x0" + data[2:]
    return replace(read_transaction_object(given), hash=None)


def _raw_transaction(params: Sequence[Any], _: int | None) -> Request:
    if not isinstance(params[0], str):
        raise InputError("expected a signed transaction in hex")
    return Request.of(decode_transaction(params[0]))


_BATCH_FIELDS = {
    **spelled(read_address, "from account"),
    **spelled(read_number, "chainId"),
    **spelled(lambda calls: calls, "calls"),
}
_BATCH_EXTRAS = frozenset({"version", "id", "atomicRequired", "forceAtomic", "capabilities"})


def _batch(params: Sequence[Any], _: int | None) -> Request:
    """EIP-5792."""
    fields = read_fields(params[0], _BATCH_FIELDS, _BATCH_EXTRAS)
    entries, signer = fields.get("calls"), fields.get("from", ZERO_ADDRESS)
    if not isinstance(entries, list | tuple) or not 0 < len(entries) <= MOST_CALLS:
        raise InputError(f"`calls` must be a list of 1 to {MOST_CALLS:,} calls")
    calls = []
    for entry in entries:
        if isinstance(entry, Mapping):
            entry = {key: value for key, value in entry.items() if key != "capabilities"}
        calls.append(_wallet_transaction(entry))
    chains = {fields.get("chainId"), *(call.chain_id for call in calls)} - {None}
    if len(chains) > 1:
        raise InputError("its calls are for different chains")
    chain_id = next(iter(chains), None)
    calls = [replace(call, sender=signer, chain_id=chain_id) for call in calls]
    intents = follow((step for call in calls for step in steps_of(call)), signer)
    return Request(signer, tuple(intents), tuple(calls), chain_id=chain_id)


def _user_operation(params: Sequence[Any], chain_id: int | None) -> Request:
    if len(params) < 2:
        raise InputError("expected the operation and the EntryPoint's address")
    op = read_user_operation(params[0], params[1])
    call = Call(op.entry_point, op.sender, 0, memoryview(op.call_data))
    steps: list[Intent | Call] = [*helpers_of(op.init_code, op.paymaster_and_data)]
    calls = _simulated([call], chain_id)
    if op.setup:
        factory, data = op.setup
        calls.insert(0, Transaction(None, op.entry_point, factory, data=data, chain_id=chain_id))
        if factory == op.sender:
            steps.append(call._replace(data=memoryview(data)))
    if op.authorization:
        # Bundlers take a placeholder for a signature, so the account is named here.
        entry = op.authorization._replace(authority=op.authorization.authority or op.sender)
        steps.append(delegation(entry, chain_id))
        calls[:1] = [replace(first, authorizations=(entry,)) for first in calls[:1]]
    intents = follow([*steps, call] if op.call_data else steps, op.sender)
    hash_ = op.hash(chain_id) if chain_id else None
    return Request(op.sender, tuple(intents), tuple(calls), chain_id=chain_id, hash=hash_)


def _simulated(steps: Iterable[Intent | Call], chain_id: int | None) -> list[Transaction]:
    return [
        Transaction(None, call.caller, call.to, call.value, bytes(call.data), chain_id=chain_id)
        for step in steps
        if isinstance(step, Call)
        for call in direct_calls(step)
    ]


def _signer_and_message(params: Sequence[Any], signer_at: int) -> tuple[str, Any]:
    """Wallets take the two in either order. `signer_at` decides if both are addresses."""
    if len(params) >= 2:
        for at in (signer_at, 1 - signer_at):
            if isinstance(params[at], str) and is_address(params[at][:100]):
                message = params[1 - at]
                if isinstance(message, str) and len(message) > _MOST_TEXT:
                    raise InputError("the message is larger than 4 MiB")
                return parse_address(params[at]), message
    raise InputError("expected the signer's address and the message")


def _typed_data(params: Sequence[Any], _: int | None) -> Request:
    signer, data = _signer_and_message(params, 0)
    if isinstance(data, str):
        try:
            data = decode_json(_JSON, data)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"the typed data is not JSON: {error}") from None
    if not isinstance(data, Mapping | list):
        raise InputError("the typed data is not a JSON object")
    steps, chain_id = (
        read_legacy_typed_data(data) if isinstance(data, list) else read_typed_data(data, signer)
    )
    calls = _simulated(steps, chain_id)
    return Request(signer, tuple(follow(steps, signer)), tuple(calls), chain_id=chain_id)


def _text(params: Sequence[Any], _: int | None) -> Request:
    signer, message = _signer_and_message(params, 1)
    if not isinstance(message, str):
        raise InputError("the message is neither text nor hex")
    return Request(signer, tuple(follow(text_intents(signed_bytes(message)), signer)))


def _hash(params: Sequence[Any], _: int | None) -> Request:
    """Some wallets sign these bytes without a prefix, so even 32 letters can be a transaction."""
    signer, message = _signer_and_message(params, 0)
    if not isinstance(message, str):
        raise InputError("the message is neither text nor hex")
    return Request(signer, (BARE_HASH,))


METHODS: dict[str, Callable[[Sequence[Any], int | None], Request]] = {
    "eth_sendTransaction": _transaction,
    "eth_signTransaction": _transaction,
    "eth_sendRawTransaction": _raw_transaction,
    "wallet_sendCalls": _batch,
    "eth_sendUserOperation": _user_operation,
    "eth_signTypedData": _typed_data,
    "eth_signTypedData_v1": _typed_data,
    "eth_signTypedData_v3": _typed_data,
    "eth_signTypedData_v4": _typed_data,
    "personal_sign": _text,
    "eth_sign": _hash,
}
