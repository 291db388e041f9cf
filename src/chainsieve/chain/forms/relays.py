"""Contracts that pass on calls or payments: multicalls, Disperse, EntryPoints and forwarders."""

from functools import partial

from chainsieve.chain.abi import Call, Form, Steps, Words
from chainsieve.chain.forms.accounts import PACKED_USER_OPERATION
from chainsieve.chain.intents import Act, Intent
from chainsieve.chain.tokens import ETHER

MULTICALL3 = "0xca11bde05977b3631167028862be2a173976ca11"
DISPERSE = "0xd152f549545093347a162dce210e7293f1452150"


def _multicall(w: Words, call: Call, first: int = 0) -> Steps:
    for item in w.array(first):
        yield Call(call.caller, call.to, 0, item.as_bytes())


def _aggregate(w: Words, call: Call, first: int = 0, data_at: int = 1) -> Steps:
    for item in w.array(first):
        yield Call(call.to, item.address(0), 0, item.bytes_at(data_at))


def _aggregate_with_values(w: Words, call: Call) -> Steps:
    for item in w.array(0):
        yield Call(call.to, item.address(0), item.number(2), item.bytes_at(3), payer=call.caller)


def _disperse(w: Words, call: Call, first: int = 0) -> Steps:
    asset = w.address(0) if first else ETHER
    for payee, amount in zip(w.array(first, 1), w.array(first + 1, 1), strict=False):
        yield Intent(Act.PAY, payee.address(0), asset, amount.number(0), call.caller)


def helpers_of(*packed_fields: bytes | memoryview) -> Steps:
    """A user operation's factory and paymaster, whose addresses start these fields."""
    for packed in packed_fields:
        if len(packed) >= 20 and any(packed[2:20]):  # 0x7702, padded, marks a delegation.
            yield Intent(Act.MENTION, "0x" + packed[:20].hex())


def _operations(w: Words, call: Call, paymaster_at: int) -> Steps:
    for op in w.array(0):
        yield Call(call.to, op.address(0), 0, op.bytes_at(3))
        yield from helpers_of(op.bytes_at(2), op.bytes_at(paymaster_at))


def _handle_ops(w: Words, call: Call, paymaster_at: int) -> Steps:
    yield from _operations(w, call, paymaster_at)
    yield Intent(Act.MENTION, w.address(1))


def _handle_aggregated_ops(w: Words, call: Call, paymaster_at: int) -> Steps:
    for group in w.array(0):
        yield from _operations(group, call, paymaster_at)
        yield Intent(Act.MENTION, group.address(1))
    yield Intent(Act.MENTION, w.address(1))


def _forward(request: Words, call: Call, data_at: int = 5) -> Steps:
    signer, to, value = request.address(0), request.address(1), request.number(2)
    yield Call(signer, to, value, request.bytes_at(data_at), payer=call.caller)


def _forward_all(w: Words, call: Call) -> Steps:
    for request in w.array(0):
        yield from _forward(request, call)


def _meta_transaction(w: Words, call: Call) -> Steps:
    yield Call(w.address(0), call.to, 0, w.bytes_at(1))


_USER_OPERATION = "(address,uint256,bytes,bytes" + ",uint256" * 5 + ",bytes,bytes)"
_FORWARD_REQUEST = "(address,address,uint256,uint256,uint48,bytes,bytes)"

FORMS: dict[str, Form] = {
    "multicall(bytes[])": _multicall,
    "multicall(uint256,bytes[])": partial(_multicall, first=1),
    "multicall(bytes32,bytes[])": partial(_multicall, first=1),
    "executeWithoutChainIdValidation(bytes[])": _multicall,
    # Multicall3
    "aggregate((address,bytes)[])": _aggregate,
    "blockAndAggregate((address,bytes)[])": _aggregate,
    "tryAggregate(bool,(address,bytes)[])": partial(_aggregate, first=1),
    "tryBlockAndAggregate(bool,(address,bytes)[])": partial(_aggregate, first=1),
    "aggregate3((address,bool,bytes)[])": partial(_aggregate, data_at=2),
    "aggregate3Value((address,bool,uint256,bytes)[])": _aggregate_with_values,
    # Disperse
    "disperseEther(address[],uint256[])": _disperse,
    "disperseToken(address,address[],uint256[])": partial(_disperse, first=1),
    "disperseTokenSimple(address,address[],uint256[])": partial(_disperse, first=1),
    # ERC-4337: EntryPoint 0.6, then 0.7 and later
    f"handleOps({_USER_OPERATION}[],address)": partial(_handle_ops, paymaster_at=9),
    f"handleOps({PACKED_USER_OPERATION}[],address)": partial(_handle_ops, paymaster_at=7),
    f"handleAggregatedOps(({_USER_OPERATION}[],address,bytes)[],address)": partial(
        _handle_aggregated_ops, paymaster_at=9
    ),
    f"handleAggregatedOps(({PACKED_USER_OPERATION}[],address,bytes)[],address)": partial(
        _handle_aggregated_ops, paymaster_at=7
    ),
    # ERC-2771 and native meta-transactions
    f"execute({_FORWARD_REQUEST})": lambda w, call: _forward(w.at(0), call),
    f"executeBatch({_FORWARD_REQUEST}[],address)": _forward_all,
    "execute((address,address,uint256,uint256,uint256,bytes),bytes)": (
        lambda w, call: _forward(w.at(0), call)
    ),
    "executeMetaTransaction(address,bytes,bytes32,bytes32,uint8)": _meta_transaction,
}
