"""Which methods pass, and where the submitting ones carry their signed bytes.

Geth matches JSON keys in any letter case, so `{"tx": harmless, "TX": harmful}` could show the
guard one transaction and the node another. Hence only known keys are let through.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from chainsieve.chain.encoding import from_hex, quantity, to_hex
from chainsieve.service.guard.messages import INVALID_PARAMS, Refusal, RpcCall


def _named(namespace: str, names: str) -> set[str]:
    return {f"{namespace}_{name}" for name in names.split()}


READS = frozenset(
    _named(
        "eth",
        """accounts baseFee blobBaseFee blockNumber call callBundle callMany cancelBundle
        cancelPrivateTransaction capabilities chainId coinbase config createAccessList estimateGas
        feeHistory fillTransaction gasPrice getAccount getAccountInfo getBalance getBlockAccessList
        getBlockByHash getBlockByNumber getBlockReceipts getBlockTransactionCountByHash
        getBlockTransactionCountByNumber getCode getFilterChanges getFilterLogs getHeaderByHash
        getHeaderByNumber getLogs getProof getRawTransactionByBlockHashAndIndex
        getRawTransactionByBlockNumberAndIndex getRawTransactionByHash getStorageAt getStorageValues
        getTransactionByBlockHashAndIndex getTransactionByBlockNumberAndIndex getTransactionByHash
        getTransactionBySenderAndNonce getTransactionCount getTransactionReceipt
        getUncleByBlockHashAndIndex getUncleByBlockNumberAndIndex getUncleCountByBlockHash
        getUncleCountByBlockNumber hashrate maxPriorityFeePerGas mining newBlockFilter newFilter
        newPendingTransactionFilter protocolVersion simulateV1 syncing uninstallFilter""",
    )
    | _named(
        "debug",
        """getRawBlock getRawBlockAccessList getRawHeader getRawReceipts getRawTransaction
        traceBlockByHash traceBlockByNumber traceCall traceTransaction""",
    )
    | _named(
        "trace",
        "block call callMany filter get replayBlockTransactions replayTransaction transaction",
    )
    | _named("txpool", "content contentFrom inspect status")
    | _named("net", "listening peerCount version")
    | _named("web3", "clientVersion sha3")
    | {"mev_simBundle"}
)
USER_OPERATION = "eth_sendUserOperation"
BUNDLER_READS = frozenset(
    _named(
        "eth",
        """estimateUserOperationGas getUserOperationByHash getUserOperationReceipt
        supportedEntryPoints""",
    )
    | _named("pimlico", "getUserOperationGasPrice getUserOperationStatus")
    | {"rundler_maxPriorityFeePerGas"}
)
SYNCHRONOUS = "eth_sendRawTransactionSync"
SUBSCRIPTIONS = frozenset({"eth_subscribe", "eth_unsubscribe"})

_SECONDS_FOR_RECEIPT = 60  # Geth's longest wait.
_MOST_SECONDS_FOR_RECEIPT = 600
_PRIVATE_KEYS = {"tx", "maxBlockNumber", "preferences"}
_BUNDLE_KEYS = {
    *("txs", "blockNumber", "minTimestamp", "maxTimestamp", "revertingTxHashes", "builders"),
    *("droppingTxHashes", "replacementUuid", "refundPercent", "refundRecipient", "refundTxHashes"),
}
_OPERATION_KEYS = {
    *("sender", "nonce", "callData", "signature", "maxFeePerGas", "maxPriorityFeePerGas"),
    *("callGasLimit", "verificationGasLimit", "preVerificationGas", "initCode", "paymasterAndData"),
    *("factory", "factoryData", "paymaster", "paymasterData", "paymasterSignature", "eip7702Auth"),
    *("paymasterVerificationGasLimit", "paymasterPostOpGasLimit"),
}
_AUTHORIZATION_KEYS = {"address", "chainId", "nonce", "yParity", "v", "r", "s"}
_MEV_KEYS = {"version", "inclusion", "body", "validity", "privacy", "metadata", "replacementUuid"}
_MEV_ITEM_KEYS = {"tx", "canRevert", "revertMode", "hash", "bundle"}


class Submission(NamedTuple):
    call: RpcCall
    """Rebuilt, so that it holds these transactions and no others."""
    signed: list[bytes]
    """Empty for a user operation."""
    is_bundle: bool


def _take(signed: list[bytes], value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("a signed transaction is a hex string")
    signed.append(from_hex(value))
    return to_hex(signed[-1])


def _object(value: Any, keys: set[str]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("expected an object")
    if unknown := value.keys() - keys:
        raise ValueError(f"the member {min(unknown)[:40]!r} cannot be screened")
    return value


def _array(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("expected an array")
    return value


def _private(signed: list[bytes], value: Any) -> dict[str, Any]:
    return _object(value, _PRIVATE_KEYS) | {"tx": _take(signed, value.get("tx"))}


def _bundle(signed: list[bytes], value: Any) -> dict[str, Any]:
    bundle = _object(value, _BUNDLE_KEYS)
    return bundle | {"txs": [_take(signed, tx) for tx in _array(bundle.get("txs"))]}


def _mev_bundle(signed: list[bytes], value: Any) -> dict[str, Any]:
    bundle = _object(value, _MEV_KEYS)
    for entry in _array(bundle.get("body")):
        item = _object(entry, _MEV_ITEM_KEYS)
        for key, rebuild in ("tx", _take), ("bundle", _mev_bundle):
            if key in item:
                item[key] = rebuild(signed, item[key])
    return bundle


def _operation(_: list[bytes], value: Any) -> dict[str, Any]:
    operation = _object(value, _OPERATION_KEYS)
    _object(operation.get("eip7702Auth") or {}, _AUTHORIZATION_KEYS)
    return operation


# How to rebuild the first parameter, and how many parameters there may be.
_SUBMITTING: dict[str, tuple[Callable[[list[bytes], Any], object], int]] = {
    "eth_sendRawTransaction": (_take, 1),
    SYNCHRONOUS: (_take, 2),
    "eth_sendRawTransactionConditional": (_take, 2),
    "eth_sendPrivateRawTransaction": (_take, 2),
    "eth_sendPrivateTransaction": (_private, 1),
    "eth_sendBundle": (_bundle, 1),
    "mev_sendBundle": (_mev_bundle, 1),
    USER_OPERATION: (_operation, 2),
}
SUBMISSIONS = frozenset(_SUBMITTING)


def submission_of(call: RpcCall) -> Submission:
    rebuild, most = _SUBMITTING[call.method]
    signed: list[bytes] = []
    try:
        params = _array(msgspec.json.decode(call.params))
        if not 1 <= len(params) <= most:
            raise ValueError(f"expected {most} at most, and at least 1")
        if call.method == USER_OPERATION and len(params) < most:
            raise ValueError("expected the operation and its entry point")
        params[0] = rebuild(signed, params[0])
    except (ValueError, msgspec.DecodeError) as error:
        raise Refusal(INVALID_PARAMS, f"bad parameters for {call.method}: {error}") from None
    rebuilt = RpcCall(call.method, call.id, msgspec.Raw(msgspec.json.encode(params)))
    return Submission(rebuilt, signed, rebuild in (_bundle, _mev_bundle))


def seconds_to_wait(call: RpcCall) -> float:
    """How long the node may rightly keep this call waiting for a block (EIP-7966)."""
    if call.method != SYNCHRONOUS:
        return 0
    asked = 0
    with suppress(IndexError, TypeError, ValueError):
        asked = quantity(msgspec.json.decode(call.params)[1]) // 1000
    return min(max(asked, _SECONDS_FOR_RECEIPT), _MOST_SECONDS_FOR_RECEIPT)
