"""The ways in which smart accounts, and the code that wallets delegate to, make calls."""

from collections.abc import Iterator
from itertools import chain, repeat

from chainsieve.chain.abi import Call, Form, Steps, Words
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.intents import Act, Intent, unread

EXECUTE_USER_OP = bytes.fromhex("8dd7712f")
"""ERC-4337: the EntryPoint hands the account the whole operation, not the bytes after this."""

_SINGLE, _BATCH, _STATIC, _DELEGATED = 0x00, 0x01, 0xFE, 0xFF  # ERC-7579's call types
_BATCH_OF_BATCHES = bytes.fromhex("78210002")  # ERC-7821


def _execute(w: Words, call: Call) -> Iterator[Call]:
    to = w.address(0)  # ERC-7821 and Calibur write the account itself as zero.
    is_self = to == ZERO_ADDRESS and not w.number(1)
    yield Call(call.to, call.to if is_self else to, w.number(1), w.bytes_at(2))


def operation(w: Words, call: Call) -> Steps:
    """`to, value, data, operation`, as Safe introduced it: 0 calls and 1 delegates."""
    if w.number(3) > 1:
        yield unread(f"an operation of kind {w.number(3) % 256}", call.to)
    yield Call(call.to, w.address(0), w.number(1), w.bytes_at(2), w.number(3) == 1)


def _delegate(w: Words, call: Call) -> Steps:
    yield Call(call.to, w.address(0), 0, w.bytes_at(1), is_delegated=True)


def _struct(w: Words, call: Call) -> Steps:
    return _execute(w.at(0), call)


def _batch(w: Words, call: Call) -> Iterator[Call]:
    for item in w.array(0):
        yield from _execute(item, call)


def _batches(w: Words, call: Call) -> Steps:
    for item in w.array(0):
        yield from _nonempty_batch(item, call)


def _nonempty_batch(w: Words, call: Call) -> Steps:
    """Yields something even for no calls, so that a run of empty batches counts to the limit."""
    if next(w.array(0), None) is None:
        yield Intent(Act.CALL, call.to, owner=call.caller, is_passage=True)
    yield from _batch(w, call)


def _columns(w: Words, call: Call) -> Steps:
    values = chain((item.number(0) for item in w.array(1, 1)), repeat(0))  # May be left empty.
    for to, value, data in zip(w.array(0, 1), values, w.array(2), strict=False):
        yield Call(call.to, to.address(0), value, data.as_bytes())


def _columns_without_values(w: Words, call: Call) -> Steps:
    for to, data in zip(w.array(0, 1), w.array(1), strict=False):
        yield Call(call.to, to.address(0), 0, data.as_bytes())


def _in_mode(mode: bytes, packed: memoryview, call: Call) -> Steps:
    kind, to = mode[0], "0x" + packed[:20].hex().ljust(40, "0")
    if kind == _BATCH and mode[6:10] == _BATCH_OF_BATCHES:
        for item in Words(packed).array(0):
            yield from _nonempty_batch(Words(item.as_bytes()), call)
    elif kind == _BATCH:
        yield from _nonempty_batch(Words(packed), call)
    elif kind in (_SINGLE, _STATIC):
        yield Call(call.to, to, Words(packed[20:]).number(0), packed[52:])
    elif kind == _DELEGATED:
        yield Call(call.to, to, 0, packed[20:], is_delegated=True)
    else:
        yield unread(f"an execution of kind {kind:#04x}", call.to)


def _execute_in_mode(w: Words, call: Call) -> Steps:
    return _in_mode(w.number(0).to_bytes(32), w.bytes_at(1), call)


def _redeem_delegations(w: Words, call: Call) -> Steps:
    """MetaMask's delegation manager. The last delegation of a chain names the account."""
    for context, mode, packed in zip(w.array(0), w.array(1, 1), w.array(2), strict=False):
        chain_ = Words(context.as_bytes()).at(0)
        length = chain_.number(0)
        account = chain_.after(1).at(length - 1).address(1) if length else call.caller
        yield Intent(Act.CALL, account, owner=call.to, is_passage=True)
        yield from _in_mode(
            mode.number(0).to_bytes(32), packed.as_bytes(), call._replace(to=account)
        )


def user_operation(w: Words, call: Call) -> Iterator[Call]:
    """Calibur puts a batch behind the selector; other accounts put a call to themselves."""
    if w.number(0) == 32:
        yield from _batch(w.at(0), call)
    else:
        yield Call(call.to, call.to, 0, w.data)


def _sequence(w: Words, call: Call) -> Steps:
    for item in w.array(0):
        yield Call(call.to, item.address(3), item.number(4), item.bytes_at(5), item.number(0) != 0)


def _send_token(w: Words, call: Call) -> Steps:
    yield Intent(Act.PAY, w.address(0), w.address(2), w.number(1), call.to)


_CALL = "(address,uint256,bytes)"
_CALIBUR_BATCH = f"({_CALL}[],bool)"
PACKED_USER_OPERATION = "(address,uint256,bytes,bytes,bytes32,uint256,bytes32,bytes,bytes)"

FORMS: dict[str, Form] = {
    # SimpleAccount, Coinbase, Alchemy and their kin
    f"execute{_CALL}": _execute,
    f"executeBatch({_CALL}[])": _batch,
    "executeBatch(address[],bytes[])": _columns_without_values,
    "executeBatch(address[],uint256[],bytes[])": _columns,
    f"executeUserOp({PACKED_USER_OPERATION},bytes32)": user_operation,
    # ERC-7579 and ERC-7821
    "execute(bytes32,bytes)": _execute_in_mode,
    "executeFromExecutor(bytes32,bytes)": _execute_in_mode,
    # MetaMask
    f"execute({_CALL})": _struct,
    "redeemDelegations(bytes[],bytes32[],bytes[])": _redeem_delegations,
    # Calibur
    f"execute({_CALIBUR_BATCH})": lambda w, call: _batch(w.at(0), call),
    f"execute(({_CALIBUR_BATCH},uint256,bytes32,address,uint256),bytes)": (
        lambda w, call: _batch(w.at(0).at(0), call)
    ),
    # Ambire, and plain batch executors
    f"execute({_CALL}[])": _batch,
    f"execute({_CALL}[],bytes)": _batch,
    "execute(address,uint256,bytes,bytes)": _execute,
    f"executeMultiple(({_CALL}[],bytes)[])": _batches,
    f"executeBySender({_CALL}[])": _batch,
    f"executeBySelf({_CALL}[])": _batch,
    f"executeBySelfSingle({_CALL})": _struct,
    f"tryCatch{_CALL}": _execute,
    "tryCatchLimit(address,uint256,bytes,uint256)": _execute,
    # OKX
    f"executeFromSelf({_CALL}[])": _batch,
    # Trust Wallet
    f"execute4337Op{_CALL}": _execute,
    f"execute4337Ops({_CALL}[])": _batch,
    # Biconomy
    f"execute_ncC{_CALL}": _execute,
    "executeBatch_y6U(address[],uint256[],bytes[])": _columns,
    # Kernel and ERC-6551
    "execute(address,uint256,bytes,uint8)": operation,
    "executeDelegateCall(address,bytes)": _delegate,
    # Sequence
    "execute((bool,bool,uint256,address,uint256,bytes)[],uint256,bytes)": _sequence,
    # Gnosis's and BitGo's multisigs
    f"submitTransaction{_CALL}": _execute,
    "sendMultiSig(address,uint256,bytes,uint256,uint256,bytes)": _execute,
    "sendMultiSigToken(address,uint256,address,uint256,uint256,bytes)": _send_token,
}
