"""Messages that sign a whole call, which someone else then submits."""

from chainsieve.chain.abi import Call, Steps
from chainsieve.chain.forms.relays import helpers_of
from chainsieve.chain.forms.safe import hashed_message, refund
from chainsieve.chain.messages.structs import Message, Reader
from chainsieve.chain.messages.text import text_intents


def _safe_transaction(m: Message) -> Steps:
    tx, safe = m.body, m.contract
    is_delegated = tx.number("operation") != 0
    yield Call(safe, tx.address("to"), tx.number("value"), tx.data("data"), is_delegated)
    base_gas = tx.number("baseGas" if "baseGas" in tx.fields else "dataGas")
    receiver = tx.address("refundReceiver")  # Zero stands for whoever submits it.
    yield from refund(safe, base_gas, tx.number("gasPrice"), tx.address("gasToken"), receiver)


def _safe_message(m: Message) -> Steps:
    yield hashed_message(m.contract)


def _user_operation(m: Message) -> Steps:
    op = m.body
    entry_point = op.address("entryPoint") if "entryPoint" in op.fields else m.contract
    account = op.address("safe" if "safe" in op.fields else "sender")
    yield Call(entry_point, account, 0, op.data("callData"))
    yield from helpers_of(op.data("initCode"), op.data("paymasterAndData"))


def _forward_request(m: Message) -> Steps:
    request = m.body
    yield Call(m.signer, request.address("to"), request.number("value"), request.data("data"))


def _meta_transaction(m: Message) -> Steps:
    yield Call(m.signer, m.contract, 0, m.body.data("functionSignature"))


def _nested_text(m: Message) -> Steps:
    """ERC-7739's wrapper of `personal_sign`: the usual prefix, a length, and the text."""
    rest = bytes(m.body.data("prefixed")).removeprefix(b"\x19Ethereum Signed Message:\n")
    digits = next((n for n in range(1, 9) if rest[:n] == b"%d" % (len(rest) - n)), 0)
    yield from text_intents(rest[digits:])


_SAFE_TX = (
    "SafeTx(address to,uint256 value,bytes data,uint8 operation,uint256 safeTxGas,uint256 {},"
    "uint256 gasPrice,address gasToken,address refundReceiver,uint256 nonce)"
)
_SAFE_OP = (
    "SafeOp(address safe,uint256 nonce,bytes initCode,bytes callData,"
    "uint128 verificationGasLimit,uint128 callGasLimit,uint256 preVerificationGas,"
    "uint128 maxPriorityFeePerGas,uint128 maxFeePerGas,bytes paymasterAndData,"
    "uint48 validAfter,uint48 validUntil,address entryPoint)"
)
_PACKED_OP = (
    "PackedUserOperation(address sender,uint256 nonce,bytes initCode,bytes callData,"
    "bytes32 accountGasLimits,uint256 preVerificationGas,bytes32 gasFees,bytes paymasterAndData{})"
)
_FORWARD = (
    "ForwardRequest(address from,address to,uint256 value,uint256 gas,uint256 nonce,{}bytes data)"
)

TYPES: dict[str, Reader] = {
    _SAFE_TX.format("baseGas"): _safe_transaction,
    _SAFE_TX.format("dataGas"): _safe_transaction,
    "SafeMessage(bytes message)": _safe_message,
    _SAFE_OP: _user_operation,
    _PACKED_OP.format(""): _user_operation,
    _PACKED_OP.format(",address entryPoint"): _user_operation,  # MetaMask's accounts
    _FORWARD.format("uint48 deadline,"): _forward_request,
    _FORWARD.format(""): _forward_request,
    "MetaTransaction(uint256 nonce,address from,bytes functionSignature)": _meta_transaction,
    "PersonalSign(bytes prefixed)": _nested_text,
}
