"""What a transaction did, read from its logs. It has one type, whether simulated or mined.

Any contract can log anything about its own token, so a movement is only as true as its asset.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from chainsieve.chain.abi_encoding import event_topic
from chainsieve.chain.addresses import ZERO_ADDRESS, parse_address
from chainsieve.chain.encoding import quantity
from chainsieve.chain.forms.permit2 import PERMIT2
from chainsieve.chain.intents import UNLIMITED
from chainsieve.chain.tokens import ETHER, TRANSFER_TOPIC
from chainsieve.chain.traces import InnerCall
from chainsieve.chain.user_operations import ENTRY_POINTS

Log = Mapping[str, Any]

COIN_LOGGER = "0x" + "f" * 39 + "e"  # EIP-7708

_ONE_WORD = 66
_MOST_BATCHED = 1000
_ADDRESS_WORD = re.compile(r"0{24}(?!0{6})([0-9a-f]{40})|.{64}")


class Movement(NamedTuple):
    asset: str
    sender: str
    recipient: str
    amount: int
    position: int
    token_id: int | None = None


class Approval(NamedTuple):
    asset: str
    owner: str
    spender: str
    amount: int | None
    """`None` is without limit, and 0 withdraws it."""
    token_id: int | None = None


class Control(NamedTuple):
    """A change in who commands a contract."""

    contract: str
    party: str
    change: str
    """A phrase with room for `{contract}` and `{party}`."""


@dataclass(slots=True)
class Effects:
    failed: bool = False
    movements: list[Movement] = field(default_factory=list)
    """ERC-20 transfers, and the coin where the chain logs it."""
    nfts: list[Movement] = field(default_factory=list)
    wraps: list[Movement] = field(default_factory=list)
    """The coin turned into its token, which emits no `Transfer`."""
    unwraps: list[Movement] = field(default_factory=list)
    inner: list[InnerCall] | None = None
    """Coin sent and contracts made by contracts. `None` without traces."""
    approvals: list[Approval] = field(default_factory=list)
    controls: list[Control] = field(default_factory=list)
    executors: list[str] = field(default_factory=list)
    """Smart accounts that provably carried out their owners' calls."""
    events: list[Log] = field(default_factory=list)
    """The logs that are neither a movement nor an approval."""

    @property
    def mentioned(self) -> list[str]:
        """Addresses that logged something, or are named in an event."""
        found = [entry.asset for entry in (*self.movements, *self.nfts) if entry.asset != ETHER]
        found += (party for entry in self.approvals for party in (entry.asset, entry.spender))
        for log in self.events:
            found.append(_address(log["address"]))
            words = "".join(word[2:] for word in (*log["topics"][1:], log["data"][: _ONE_WORD * 8]))
            found += ("0x" + hit for hit in _ADDRESS_WORD.findall(words) if hit)
        return found


@lru_cache(1 << 16)
def _address(word: str) -> str:
    return parse_address("0x" + word[-40:])


def _words(data: str) -> list[int]:
    return [int(data[at : at + 64], 16) for at in range(2, len(data) - 63, 64)]


# Each takes the effects, the emitter, the topics, the data and the position, and returns
# whether the log had the shape that its standard gives it.
_Reader = Callable[[Effects, str, Sequence[str], str, int], bool]


def _transfer(effects: Effects, token: str, topics: Sequence[str], data: str, at: int) -> bool:
    if len(topics) == 3 and len(data) == _ONE_WORD:
        asset = ETHER if token == COIN_LOGGER else token
        sender, recipient = _address(topics[1]), _address(topics[2])
        effects.movements.append(Movement(asset, sender, recipient, int(data, 16), at))
    elif len(topics) == 4:  # ERC-721 shares the topic.
        sender, recipient = _address(topics[1]), _address(topics[2])
        effects.nfts.append(Movement(token, sender, recipient, 1, at, int(topics[3], 16)))
    else:
        return False
    return True


def _editions(effects: Effects, token: str, topics: Sequence[str], data: str, at: int) -> bool:
    """ERC-1155's `TransferSingle` and `TransferBatch`."""
    words = _words(data)
    if len(topics) != 4 or len(words) < 2:
        return False
    ids, amounts = words[:1], words[1:]
    if len(words) > 2:
        ids, amounts = (
            words[start + 1 : start + 1 + min(sum(words[start : start + 1]), _MOST_BATCHED)]
            for start in (words[0] // 32, words[1] // 32)
        )
    sender, recipient = _address(topics[2]), _address(topics[3])
    effects.nfts += (
        Movement(token, sender, recipient, amount, at, token_id)
        for token_id, amount in zip(ids, amounts, strict=False)
    )
    return True


def _limit(amount: int) -> int | None:
    return amount if amount < UNLIMITED else None


def _approval(effects: Effects, token: str, topics: Sequence[str], data: str, at: int) -> bool:
    if len(topics) == 3 and len(data) == _ONE_WORD:
        owner, spender = _address(topics[1]), _address(topics[2])
        effects.approvals.append(Approval(token, owner, spender, _limit(int(data, 16))))
    elif len(topics) != 4:
        return False
    elif (spender := _address(topics[2])) != ZERO_ADDRESS:  # Every NFT transfer clears one.
        token_id = int(topics[3], 16)
        effects.approvals.append(Approval(token, _address(topics[1]), spender, 1, token_id))
    return True


def _operator(effects: Effects, token: str, topics: Sequence[str], data: str, at: int) -> bool:
    if len(topics) != 3 or len(data) != _ONE_WORD:
        return False
    amount = None if int(data, 16) else 0
    effects.approvals.append(Approval(token, _address(topics[1]), _address(topics[2]), amount))
    return True


def _permit2(effects: Effects, emitter: str, topics: Sequence[str], data: str, at: int) -> bool:
    if emitter != PERMIT2 or len(topics) != 4:
        return False
    owner, token, spender = map(_address, topics[1:])
    effects.approvals.append(Approval(token, owner, spender, _limit(int(data[:_ONE_WORD], 16))))
    return True


def _wrapping(name: str) -> _Reader:
    def read(effects: Effects, token: str, topics: Sequence[str], data: str, at: int) -> bool:
        if len(topics) == 2 and len(data) == _ONE_WORD:
            holder = _address(topics[1])
            getattr(effects, name).append(Movement(token, holder, holder, int(data, 16), at))
        return False  # Staking contracts log the same events.

    return read


def _control(change: str, place: int = 0) -> _Reader:
    def read(effects: Effects, contract: str, topics: Sequence[str], data: str, at: int) -> bool:
        # Versions of these contracts differ in which fields they index.
        words = [*topics[1:], *(data[start : start + 64] for start in (2, 66))]
        if len(words[place]) >= 64:
            effects.controls.append(Control(contract, _address(words[place]), change))
        return False

    return read


def _safe_executed(effects: Effects, safe: str, topics: Sequence[str], data: str, at: int) -> bool:
    effects.executors.append(safe)
    return False


def _operation(effects: Effects, emitter: str, topics: Sequence[str], data: str, at: int) -> bool:
    if emitter in ENTRY_POINTS and len(topics) == 4 and any(_words(data)[1:2]):
        effects.executors.append(_address(topics[2]))
    return False


_EVENTS: dict[str, _Reader] = {
    "TransferSingle(address,address,address,uint256,uint256)": _editions,
    "TransferBatch(address,address,address,uint256[],uint256[])": _editions,
    "Approval(address,address,uint256)": _approval,
    "ApprovalForAll(address,address,bool)": _operator,
    "Approval(address,address,address,uint160,uint48)": _permit2,
    "Permit(address,address,address,uint160,uint48,uint48)": _permit2,
    "Deposit(address,uint256)": _wrapping("wraps"),
    "Withdrawal(address,uint256)": _wrapping("unwraps"),
    "OwnershipTransferred(address,address)": _control("makes {party} the owner of {contract}", 1),
    "OwnershipTransferStarted(address,address)": _control("offers {contract} to {party}", 1),
    "AdminChanged(address,address)": _control("makes {party} the admin of {contract}", 1),
    "RoleGranted(bytes32,address,address)": _control("gives {party} a role in {contract}", 1),
    "Upgraded(address)": _control("replaces the code of {contract} with that at {party}"),
    "ChangedMasterCopy(address)": _control("replaces the code of {contract} with that at {party}"),
    "AddedOwner(address)": _control("adds {party} to the owners of {contract}"),
    "RemovedOwner(address)": _control("removes {party} from the owners of {contract}"),
    "ChangedThreshold(uint256)": _control("changes how many owners of {contract} must sign"),
    "EnabledModule(address)": _control("lets the module {party} act for {contract}"),
    "ChangedGuard(address)": _control("makes {party} the guard of {contract}"),
    "ChangedFallbackHandler(address)": _control("makes {party} the fallback handler of {contract}"),
    "ExecutionSuccess(bytes32,uint256)": _safe_executed,
    "ExecutionFromModuleSuccess(address)": _safe_executed,
    "UserOperationEvent(bytes32,address,address,uint256,bool,uint256,uint256)": _operation,
}
_READERS = {event_topic(event): reader for event, reader in _EVENTS.items()}
_READERS[TRANSFER_TOPIC] = _transfer


def effects_of(logs: Iterable[Log], *, failed: bool = False) -> Effects:
    """The effects that a node's logs show. Malformed ones raise `ValueError` and its like."""
    effects = Effects(failed)
    for order, log in enumerate(logs):
        topics, data, emitter = log["topics"], log["data"], _address(log["address"])
        reader = _READERS.get(topics[0]) if topics else None
        position = order if (index := log.get("logIndex")) is None else quantity(index)
        if reader is None or not reader(effects, emitter, topics, data, position):
            effects.events.append(log)
    return effects
