"""From calldata to intents.

Arguments are read as the EVM reads them: missing bytes are zero and an address is the low 20
bytes of its word. A strict ABI decoder would refuse calls that older tokens carry out.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.encoding import keccak
from chainsieve.chain.intents import Act, Intent
from chainsieve.chain.tokens import ETHER
from chainsieve.chain.transactions import Transaction

MOST_CALLS = 1000

_CREATE2_DEPLOYER = "0x4e59b44847b379578588920ca78fbf26c0b4956c"
_UNLIMITED = 1 << 127  # Wallets write "no limit" as the largest uint128, uint160 or uint256.
_ERC_7579_BATCH = 1


class _Words:
    """ABI words from some point of the calldata on. Slices are views, so nesting copies nothing."""

    def __init__(self, data: memoryview) -> None:
        self.data = data

    def number(self, index: int) -> int:
        return int.from_bytes(bytes(self.data[32 * index : 32 * index + 32]).ljust(32, b"\0"))

    def address(self, index: int) -> str:
        return f"0x{self.number(index) % (1 << 160):040x}"

    def at(self, index: int) -> "_Words":
        return _Words(self.data[self.number(index) :])

    def bytes_at(self, index: int) -> memoryview:
        return self.at(index).as_bytes()

    def as_bytes(self) -> memoryview:
        return self.data[32 : 32 + self.number(0)]

    def array(self, index: int, width: int | None = None) -> Iterator["_Words"]:
        """The items of an array: `width` words each, or of varying size if it is `None`."""
        head = self.at(index)
        items = _Words(head.data[32:])
        for item in range(min(head.number(0), -(-len(items.data) // 32 // (width or 1)))):
            yield items.at(item) if width is None else _Words(items.data[32 * width * item :])


class _Call(NamedTuple):
    caller: str
    to: str
    value: int
    data: memoryview


_Reader = Callable[[_Words, _Call], Iterable[Intent | _Call]]


def _approval(spender: str, token: str, amount: int, owner: str) -> Intent:
    act = Act.APPROVE if amount else Act.REVOKE
    return Intent(act, spender, token, amount if amount < _UNLIMITED else None, owner)


def _transfer(w: _Words, call: _Call) -> Iterator[Intent]:
    yield Intent(Act.PAY, w.address(0), call.to, w.number(1), call.caller)


def _transfer_from(w: _Words, call: _Call) -> Iterator[Intent]:
    yield Intent(Act.PAY, w.address(1), call.to, w.number(2), w.address(0))


def _collectible(w: _Words, call: _Call) -> Iterator[Intent]:
    yield Intent(Act.PAY, w.address(1), call.to, 1, w.address(0))


def _increase(w: _Words, call: _Call) -> Iterator[Intent]:
    yield _approval(w.address(0), call.to, w.number(1), call.caller)


def _approve(w: _Words, call: _Call) -> Iterator[Intent]:
    spender = w.address(0)
    if spender == ZERO_ADDRESS:  # How ERC-721 revokes.
        yield Intent(Act.REVOKE, spender, call.to, owner=call.caller)
    else:
        approval = _approval(spender, call.to, w.number(1), call.caller)
        yield approval._replace(maybe_token_zero=approval.act is Act.REVOKE)


def _decrease(w: _Words, call: _Call) -> Iterator[Intent]:
    yield Intent(Act.REVOKE, w.address(0), call.to, owner=call.caller)


def _approve_all(w: _Words, call: _Call) -> Iterator[Intent]:
    yield _approval(w.address(0), call.to, w.number(1) and _UNLIMITED, call.caller)


def _permit(w: _Words, call: _Call) -> Iterator[Intent]:
    yield _approval(w.address(1), call.to, w.number(2), w.address(0))


def _dai_permit(w: _Words, call: _Call) -> Iterator[Intent]:
    yield _approval(w.address(1), call.to, w.number(4) and _UNLIMITED, w.address(0))


def _permit2_approve(w: _Words, call: _Call) -> Iterator[Intent]:
    yield _approval(w.address(1), w.address(0), w.number(2), call.caller)


def _permit2_permit(w: _Words, call: _Call) -> Iterator[Intent]:
    yield _approval(w.address(5), w.address(1), w.number(2), w.address(0))


def _permit2_permits(w: _Words, call: _Call) -> Iterator[Intent]:
    for item in w.at(1).array(0, 4):
        yield _approval(w.at(1).address(1), item.address(0), item.number(1), w.address(0))


def _permit2_lockdown(w: _Words, call: _Call) -> Iterator[Intent]:
    for item in w.array(0, 2):
        yield Intent(Act.REVOKE, item.address(1), item.address(0), owner=call.caller)


def _permit2_transfer(w: _Words, call: _Call) -> Iterator[Intent]:
    yield Intent(Act.PAY, w.address(1), w.address(3), w.number(2), w.address(0))


def _permit2_transfers(w: _Words, call: _Call) -> Iterator[Intent]:
    for item in w.array(0, 4):
        yield from _permit2_transfer(item, call)


def _permit2_signed(w: _Words, call: _Call) -> Iterator[Intent]:
    yield Intent(Act.PAY, w.address(4), w.address(0), w.number(5), w.address(6))


def _permit2_signed_batch(w: _Words, call: _Call) -> Iterator[Intent]:
    for token, item in zip(w.at(0).array(0, 2), w.array(1, 2), strict=False):
        yield Intent(Act.PAY, item.address(0), token.address(0), item.number(1), w.address(2))


def _disperse(w: _Words, call: _Call, first: int = 0) -> Iterator[Intent]:
    asset = w.address(0) if first else ETHER
    for payee, amount in zip(w.array(first, 1), w.array(first + 1, 1), strict=False):
        yield Intent(Act.PAY, payee.address(0), asset, amount.number(0), call.caller)


def _multicall(w: _Words, call: _Call, first: int = 0) -> Iterator[_Call]:
    for item in w.array(first):
        yield call._replace(value=0, data=item.as_bytes())


def _execute(w: _Words, call: _Call) -> Iterator[_Call]:
    yield _Call(call.to, w.address(0), w.number(1), w.bytes_at(2))


def _execute_batch(w: _Words, call: _Call) -> Iterator[_Call]:
    for item in w.array(0):
        yield from _execute(item, call)


def _execute_in_mode(w: _Words, call: _Call) -> Iterator[_Call]:
    packed = w.bytes_at(1)
    if w.number(0) >> 248 == _ERC_7579_BATCH:
        yield from _execute_batch(_Words(packed), call)
    elif len(packed) >= 52:
        yield _Call(call.to, "0x" + packed[:20].hex(), int.from_bytes(packed[20:52]), packed[52:])


def _multi_send(w: _Words, call: _Call) -> Iterator[_Call]:
    packed = w.bytes_at(0)
    while len(packed) >= 85:  # A Safe runs this library as its own code, so it stays the caller.
        to, value, size = packed[1:21].hex(), packed[21:53], int.from_bytes(packed[53:85])
        yield _Call(call.caller, "0x" + to, int.from_bytes(value), packed[85 : 85 + size])
        packed = packed[85 + size :]


def _aggregate(w: _Words, call: _Call, data_at: int = 2) -> Iterator[_Call]:
    for item in w.array(0):
        value = item.number(2) if data_at == 3 else 0
        yield _Call(call.to, item.address(0), value, item.bytes_at(data_at))


_PERMIT_DETAILS = "(address,uint160,uint48,uint48)"
_SIGNATURES: dict[str, _Reader] = {
    "transfer(address,uint256)": _transfer,
    "transferAndCall(address,uint256,bytes)": _transfer,
    "transferFrom(address,address,uint256)": _transfer_from,
    "transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,uint8,bytes32,"
    "bytes32)": _transfer_from,
    "safeTransferFrom(address,address,uint256)": _collectible,
    "safeTransferFrom(address,address,uint256,bytes)": _collectible,
    "safeTransferFrom(address,address,uint256,uint256,bytes)": _collectible,
    "safeBatchTransferFrom(address,address,uint256[],uint256[],bytes)": _collectible,
    "approve(address,uint256)": _approve,
    "increaseAllowance(address,uint256)": _increase,
    "increaseApproval(address,uint256)": _increase,
    "decreaseAllowance(address,uint256)": _decrease,
    "decreaseApproval(address,uint256)": _decrease,
    "setApprovalForAll(address,bool)": _approve_all,
    "permit(address,address,uint256,uint256,uint8,bytes32,bytes32)": _permit,
    "permit(address,address,uint256,uint256,bool,uint8,bytes32,bytes32)": _dai_permit,
    "approve(address,address,uint160,uint48)": _permit2_approve,
    f"permit(address,({_PERMIT_DETAILS},address,uint256),bytes)": _permit2_permit,
    f"permit(address,({_PERMIT_DETAILS}[],address,uint256),bytes)": _permit2_permits,
    "lockdown((address,address)[])": _permit2_lockdown,
    "transferFrom(address,address,uint160,address)": _permit2_transfer,
    "transferFrom((address,address,uint160,address)[])": _permit2_transfers,
    "permitTransferFrom(((address,uint256),uint256,uint256),(address,uint256),address,"
    "bytes)": _permit2_signed,
    "permitTransferFrom(((address,uint256)[],uint256,uint256),(address,uint256)[],address,"
    "bytes)": _permit2_signed_batch,
    "disperseEther(address[],uint256[])": _disperse,
    "disperseToken(address,address[],uint256[])": lambda w, call: _disperse(w, call, 1),
    "multicall(bytes[])": _multicall,
    "multicall(uint256,bytes[])": lambda w, call: _multicall(w, call, 1),
    "aggregate((address,bytes)[])": lambda w, call: _aggregate(w, call, 1),
    "aggregate3((address,bool,bytes)[])": _aggregate,
    "aggregate3Value((address,bool,uint256,bytes)[])": lambda w, call: _aggregate(w, call, 3),
    "execute(address,uint256,bytes)": _execute,
    "executeBatch((address,uint256,bytes)[])": _execute_batch,
    "execute(bytes32,bytes)": _execute_in_mode,
    "execTransaction(address,uint256,bytes,uint8,uint256,uint256,uint256,address,address,"
    "bytes)": _execute,
    "multiSend(bytes)": _multi_send,
}
_READERS = {keccak(signature.encode())[:4]: reader for signature, reader in _SIGNATURES.items()}


def intents_of(tx: Transaction) -> list[Intent]:
    """Everything that the transaction asks for. Empty if it only uses up its nonce."""
    intents = [
        Intent(Act.REVOKE if code == ZERO_ADDRESS else Act.DELEGATE, code, owner=authority)
        for code, authority in (entry[:2] for entry in tx.authorizations)
    ]
    if tx.to is None:
        intents.append(Intent(Act.DEPLOY, tx.created or tx.sender, amount=tx.value, code=tx.data))
    elif tx.data or tx.value or tx.to not in (tx.sender, ZERO_ADDRESS):
        intents += _follow(_Call(tx.sender, tx.to, tx.value, memoryview(tx.data)))
    return [i._replace(owner=None) if i.owner == tx.sender else i for i in intents]


def _follow(outermost: _Call) -> Iterator[Intent]:
    steps: list[Intent | _Call] = [outermost]
    for step in steps:  # Grows while it is read.
        if isinstance(step, Intent):
            yield step
            continue
        if step.value:
            yield Intent(Act.PAY, step.to, ETHER, step.value, step.caller)
        reader = _READERS.get(bytes(step.data[:4]))
        room = MOST_CALLS + 1 - len(steps)
        found = list(islice(reader(_Words(step.data[4:]), step), room + 1)) if reader else []
        steps += found[:room]
        if len(found) > room:
            yield Intent(Act.UNREAD, step.to, note="too many calls")
        elif step is outermost and step.to == _CREATE2_DEPLOYER and len(step.data) > 32:
            salt, code = bytes(step.data[:32]), bytes(step.data[32:])
            digest = keccak(b"\xff" + bytes.fromhex(step.to[2:]) + salt + keccak(code))
            yield Intent(Act.DEPLOY, "0x" + digest[12:].hex(), amount=step.value, code=code)
        elif not found and not step.value:
            yield Intent(Act.CALL, step.to, owner=step.caller)
