"""The verdicts on the code at addresses, kept for as long as what they rest on stands."""

import hashlib
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from cachetools import LRUCache

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.encoding import to_hex
from chainsieve.contracts.analysis.proxies import ChainReader, delegate_of
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.screening.facts import WALLET, Code, Question, Topic
from chainsieve.sources.node import Call, Node, NodeError, Reverted, as_bytes
from chainsieve.sources.rounds import Lookup

_CACHED = 50_000
_TRUSTED_SECONDS = 12


def code_at(scorer: ContractScorer, question: Question, code: bytes, chain: ChainReader) -> Code:
    """The answer to a question on `CODE` or `DELEGATE`, given the bytes at its address."""
    address = question.subject
    if not code:
        return WALLET
    if delegate := delegate_of(code):
        return Code(None, delegate, scorer.assess_address(address, chain, code=code))
    if question.topic is Topic.DELEGATE:
        address, code = ZERO_ADDRESS, bytes.fromhex("ef0100" + address[2:])
    return Code(scorer.assess_address(address, chain, code=code))


class _RecordingReader:
    """The node under a deadline. It notes what the analysis read, and whether a read failed."""

    def __init__(self, node: Node, deadline: float) -> None:
        self._node, self._deadline = node, deadline
        self.reads: list[tuple[Call, object]] = []
        self.failure: NodeError | None = None

    def _read(self, method: str, *params: object) -> bytes:
        try:
            result = self._node.request(method, *params, "latest", deadline=self._deadline)
            if method != "eth_getCode" or result == "0x":  # Code that is there stays.
                self.reads.append(((method, [*params, "latest"]), result))
            return as_bytes(result)
        except NodeError as error:
            self.failure = self.failure if isinstance(error, Reverted) else error
            raise

    def get_code(self, address: str) -> bytes:
        return self._read("eth_getCode", address)

    def get_storage_at(self, address: str, slot: int) -> bytes:
        return self._read("eth_getStorageAt", address, f"{slot:#066x}")

    def call(self, address: str, data: bytes) -> bytes:
        return self._read("eth_call", {"to": address, "data": to_hex(data)})


class _Entry(NamedTuple):
    code: Code
    digest: bytes
    reads: list[tuple[Call, object]]
    model: str
    checked: float


class Codes:
    """A wallet is never cached, since it can get code or a delegate with the next block."""

    def __init__(self, node: Node, scorer: Callable[[], ContractScorer]) -> None:
        self._node, self._scorer = node, scorer
        self._entries: LRUCache[Question, _Entry] = LRUCache(_CACHED)
        self._lock = threading.Lock()

    def _entry(self, question: Question) -> _Entry | None:
        with self._lock:
            entry = self._entries.get(question)
        return entry if entry and entry.model == self._scorer().model.id else None

    def recent(self, question: Question) -> Code | None:
        """A contract's verdict, if its grounds were checked within the last block or so."""
        entry = self._entry(question)
        if entry is None or entry.checked < time.monotonic() - _TRUSTED_SECONDS:
            return None
        return entry.code if entry.code.is_contract else None

    def look_up(self, question: Question, deadline: float) -> Lookup[Code]:
        """One round trip, which also tells whether a proxy still points where it did."""
        entry, scorer = self._entry(question), self._scorer()
        reads = entry.reads if entry else []
        own: Call = ("eth_getCode", [question.subject, "latest"])
        answers: list[Any] = yield [own, *(call for call, _ in reads)]
        if not (code := as_bytes(answers[0])):
            return WALLET
        digest = hashlib.sha256(code).digest()
        if entry and entry.digest == digest and answers[1:] == [result for _, result in reads]:
            found = entry.code
        elif time.monotonic() > deadline:
            raise NodeError("there was no time left to analyse it")
        else:
            reader = _RecordingReader(self._node, deadline)
            found, reads = code_at(scorer, question, code, reader), reader.reads
            if reader.failure is not None:
                raise reader.failure
        with self._lock:
            self._entries[question] = _Entry(
                found, digest, reads, scorer.model.id, time.monotonic()
            )
        return found


class NewCode:
    """The verdicts on code that is being deployed."""

    topics = (Topic.NEW_CODE,)
    absent = ()

    def __init__(self, scorer: Callable[[], ContractScorer]) -> None:
        self._scorer = scorer

    def needs_thread(self, questions: object) -> bool:
        return False

    def answer(self, questions: list[Question], deadline: float) -> dict[Question, object]:
        codes = [question.subject for question in questions]
        assessments = self._scorer().assess_many(codes, form="creation")
        return dict(zip(questions, assessments, strict=True))
