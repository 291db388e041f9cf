"""The approvals that a wallet has ever given, as the logs of a node or an explorer tell."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from chainsieve.chain.abi_encoding import address_topic, event_topic
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.effects import Log
from chainsieve.chain.forms.permit2 import PERMIT2
from chainsieve.errors import ServiceError
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.node import Node, NodeError, Unsupported

ApprovalSource = Node | Explorer

_MOST_REQUESTS = 64
_EXPLORER_SECONDS = 20
_WORD = re.compile(r"0x[0-9a-f]{64}")


class ApprovalKind(StrEnum):
    TOKEN = "erc-20"
    NFT = "nft"
    OPERATOR = "operator"
    PERMIT2 = "permit2"


_EVENTS = {
    event_topic(signature): kind
    for signature, kind in {
        "Approval(address,address,uint256)": ApprovalKind.TOKEN,
        "ApprovalForAll(address,address,bool)": ApprovalKind.OPERATOR,
        "Approval(address,address,address,uint160,uint48)": ApprovalKind.PERMIT2,
        "Permit(address,address,address,uint160,uint48,uint48)": ApprovalKind.PERMIT2,
    }.items()
}


class Grant(NamedTuple):
    kind: ApprovalKind
    token: str
    spender: str
    token_id: int
    transaction: str
    """The last that set it."""


def grants_of(owner: str, source: ApprovalSource) -> list[Grant]:
    """Each approval once, newest first, whether or not it still stands."""
    topic = address_topic(owner)
    if isinstance(source, Node):
        logs = list(_from_node(source, topic))
    else:
        logs = [
            log
            for event in _EVENTS
            for log in source.logs([event, topic], seconds=_EXPLORER_SECONDS)
        ]
    try:
        logs.sort(key=lambda log: int(log["blockNumber"], 16))
        grants = {grant[:-1]: grant for grant in map(_grant, logs) if grant}
    except (KeyError, TypeError, ValueError, AttributeError):
        raise ServiceError("a log of approvals is malformed") from None
    return list(reversed(grants.values()))


def _from_node(node: Node, owner_topic: str) -> Iterator[Log]:
    """Nodes limit the blocks or the results of one request, so a refused range is halved."""
    ranges = [(0, node.block_number())]
    for _ in range(_MOST_REQUESTS):
        first, last = ranges.pop()
        query = {"fromBlock": hex(first), "toBlock": hex(last), "topics": [[*_EVENTS], owner_topic]}
        try:
            logs = node.request("eth_getLogs", query)
        except NodeError as error:
            if isinstance(error, Unsupported) or error.code is None or first == last:
                raise
            middle = (first + last) // 2
            ranges += [(middle + 1, last), (first, middle)]
        else:
            if not isinstance(logs, list):
                raise ServiceError("the node's answer to eth_getLogs is no list")
            yield from logs
        if not ranges:
            return
    raise ServiceError("the node serves too few blocks of logs at a time to search the whole chain")


def _grant(log: Log) -> Grant | None:
    event, *topics = (topic.lower() for topic in log["topics"] if topic)
    kind, emitter, transaction = _EVENTS.get(event), log["address"].lower(), log["transactionHash"]
    if kind is None or len(topics) < 2 or not all(map(_WORD.fullmatch, topics)):
        return None
    parties = ["0x" + topic[-40:] for topic in topics]
    if kind is ApprovalKind.PERMIT2:
        genuine = emitter == PERMIT2 and len(topics) == 3
        return Grant(kind, parties[1], parties[2], 0, transaction) if genuine else None
    if parties[1] == ZERO_ADDRESS:
        return None
    # ERC-721 shares ERC-20's event, and indexes the token's id as well.
    if kind is ApprovalKind.TOKEN and len(topics) == 3:
        return Grant(ApprovalKind.NFT, emitter, parties[1], int(topics[2], 16), transaction)
    return Grant(kind, emitter, parties[1], 0, transaction)
