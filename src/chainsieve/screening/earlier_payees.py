"""Whom a wallet paid before it was watched, as far as its node can tell.

Erigon, reth and anvil find a sender's transactions by nonce. Any node finds its recent token
transfers in the logs. Both are optional, so they get only a share of the time.
"""

import threading
import time
from collections.abc import Iterator
from typing import Any

from cachetools import TTLCache

from chainsieve.chain.abi_encoding import address_topic
from chainsieve.chain.effects import effects_of
from chainsieve.chain.networks import Network
from chainsieve.chain.requests import Request
from chainsieve.chain.tokens import ETHER, TRANSFER_TOPIC
from chainsieve.chain.transactions import optional_quantity, transaction_from_json
from chainsieve.errors import ServiceError
from chainsieve.screening.activity import PAST_LENGTH, Payee
from chainsieve.screening.facts import EarlierPayees, Question, Topic
from chainsieve.screening.gathering import Absent
from chainsieve.sources.node import Node, RpcError, as_number
from chainsieve.sources.rounds import Lookup, look_up, result_of

_LOG_RANGES = 100_000, 2_000  # Blocks. Hosted nodes refuse the wider one.
_SHARE_OF_TIME = 0.5
_CACHED, _CACHED_SECONDS = 50_000, 600


class EarlierPayments:
    topics = (Topic.EARLIER_PAYEES,)
    absent = ()

    def __init__(self, node: Node, network: Network) -> None:
        self._node = node
        self._tokens = [asset for asset in network.tokens if asset != ETHER]
        self._known: TTLCache[Question, EarlierPayees] = TTLCache(_CACHED, _CACHED_SECONDS)
        self._lock = threading.Lock()

    def needs_thread(self, questions: list[Question]) -> bool:
        with self._lock:
            return any(question not in self._known for question in questions)

    def answer(self, questions: list[Question], deadline: float) -> dict[Question, Any]:
        with self._lock:
            answers: dict[Question, Any] = {q: self._known.get(q) for q in questions}
        lookups = {q: self._look_up(q.subject) for q in questions if answers[q] is None}
        now = time.monotonic()
        until = now + _SHARE_OF_TIME * (deadline - now)
        for question, answer in look_up(self._node, lookups, until).items():
            if isinstance(answer, ServiceError):
                answers[question] = Absent(str(answer))
                continue
            answers[question] = answer
            if answer.payees or not answer.complete:  # A new wallet's first payment may be next.
                with self._lock:
                    self._known[question] = answer
        return answers

    def _look_up(self, payer: str) -> Lookup[EarlierPayees]:
        count, head = yield [
            ("eth_getTransactionCount", [payer, "latest"]),
            ("eth_blockNumber", []),
        ]
        nonces = range(as_number(count))[-PAST_LENGTH:]
        signed = yield from _signed(payer, nonces)
        if signed is not None and nonces.start == 0:
            return EarlierPayees(signed, complete=True)
        logged = yield from self._logged(payer, as_number(head))
        return EarlierPayees([*logged, *(signed or ())], complete=False)

    def _logged(self, payer: str, head: int) -> Lookup[list[Payee]]:
        """Only a real token's transfer of a real sum, which no stranger can log."""
        topics = [TRANSFER_TOPIC, address_topic(payer)]
        for blocks in _LOG_RANGES if self._tokens else ():
            span = {"fromBlock": hex(max(head - blocks, 0)), "toBlock": hex(head)}
            [logs] = yield [("eth_getLogs", [span | {"address": self._tokens, "topics": topics}])]
            if not isinstance(logs, RpcError):
                return [
                    _payee(moved.recipient, log, log["transactionHash"])
                    for log in result_of(logs)
                    for moved in effects_of([log]).movements
                    if moved.amount and moved.sender == payer
                ]
        return []


def _signed(payer: str, nonces: range) -> Lookup[list[Payee] | None]:
    """`None` if the node has no index of senders."""
    if not nonces:
        return []
    method = "ots_getTransactionBySenderAndNonce"
    hashes = yield [(method, [payer, nonces[-1]])]
    if isinstance(hashes[0], RpcError) or hashes[0] is None:
        return None
    if len(nonces) > 1:
        hashes = (yield [(method, [payer, nonce]) for nonce in nonces[:-1]]) + hashes
    found = [hash_ for hash_ in map(result_of, hashes) if hash_]
    reads = "eth_getTransactionByHash", "eth_getTransactionReceipt"
    answers = yield [(read, [hash_]) for hash_ in found for read in reads]
    pairs = zip(map(result_of, answers[::2]), map(result_of, answers[1::2]), strict=True)
    return [
        payee for fields, receipt in pairs if fields and receipt for payee in _paid(fields, receipt)
    ]


def _paid(fields: Any, receipt: Any) -> Iterator[Payee]:
    if optional_quantity(receipt, "status") != 0:
        for intent in Request.of(transaction_from_json(fields)).intents:
            if intent.is_own_payment and intent.amount:
                yield _payee(intent.party, fields, fields["hash"])


def _payee(address: str, record: Any, hash_: str) -> Payee:
    """Where the node gives no time, the block's number keeps the order and precedes any time."""
    when = optional_quantity(record, "blockTimestamp") or optional_quantity(record, "blockNumber")
    return Payee(address, when or 0, hash_)
