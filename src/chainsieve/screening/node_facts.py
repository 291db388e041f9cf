"""The facts that a node has: code, balances, nonces, token names and simulations."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from cachetools import TTLCache

from chainsieve.chain.abi_encoding import selector_of
from chainsieve.chain.encoding import to_hex
from chainsieve.chain.networks import Network
from chainsieve.chain.tokens import ETHER, Token, balance_calldata
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.errors import ServiceError
from chainsieve.screening.codes import Codes
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.gathering import Absent, Missing
from chainsieve.sources.node import Node, Reverted, as_bytes, as_number
from chainsieve.sources.rounds import Lookup, look_up
from chainsieve.sources.simulation.simulator import NO_SIMULATION, Simulator

_IS_ERC_721 = bytes.fromhex("01ffc9a7" + "80ac58cd".ljust(64, "0"))  # supportsInterface
_SYMBOL, _DECIMALS = selector_of("symbol()"), selector_of("decimals()")
_READING_GAS = hex(500_000)
_MOST_DECIMALS = 77
_CACHED, _CACHED_SECONDS = 50_000, 600


class NodeFacts:
    """All questions of one round share their round trips."""

    topics = (
        *(Topic.CODE, Topic.DELEGATE, Topic.NONCE, Topic.BALANCE),
        *(Topic.IS_NFT, Topic.TOKEN, Topic.SIMULATION, Topic.SALE, Topic.RECORD),
    )

    def __init__(self, node: Node, network: Network, scorer: Callable[[], ContractScorer]) -> None:
        self._node = node
        self._codes = Codes(node, scorer)
        self._simulator = Simulator(network)
        self._tokens: TTLCache[Question, Any] = TTLCache(_CACHED, _CACHED_SECONDS)
        self._lock = threading.Lock()

    def simulation_method(self) -> str | None:
        """How this node simulates, if it does. Raises `ServiceError` if it does not answer."""
        prepared = look_up(self._node, {0: self._simulator.prepare()})[0]
        if isinstance(prepared, ServiceError):
            raise prepared
        return prepared[0].method

    @property
    def absent(self) -> Sequence[str]:
        abilities = self._simulator.abilities
        return (NO_SIMULATION,) if abilities and abilities.engine is None else ()

    def needs_thread(self, questions: object) -> bool:
        return False  # The client keeps the deadline.

    def answer(self, questions: list[Question], deadline: float) -> dict[Question, Any]:
        with self._lock:
            answers = {q: self._tokens[q] for q in questions if q in self._tokens}
        wanted = [question for question in questions if question not in answers]
        # Where the node is asked anyway, checking what is known of code costs next to nothing.
        recent = {question: self._codes.recent(question) for question in wanted}
        if all(recent.values()):
            return answers | recent
        lookups = {question: self._look_up(question, deadline) for question in wanted}
        for question, answer in look_up(self._node, lookups, deadline).items():
            if isinstance(answer, ServiceError):
                answer = Missing(str(answer))
            elif answer is None and question.topic is Topic.SIMULATION and not self.absent:
                answer = Absent("this node cannot simulate a creation")
            answers[question] = answer
        return answers

    def _look_up(self, question: Question, deadline: float) -> Lookup[Any]:
        topic, subject, detail = question
        match topic:
            case Topic.CODE | Topic.DELEGATE:
                return self._codes.look_up(question, deadline)
            case Topic.SIMULATION:
                return self._simulator.simulate(subject)
            case Topic.SALE:
                return self._simulator.sell(subject)
            case Topic.RECORD:
                return self._simulator.keeps_record(subject)
            case Topic.NONCE:
                return _number("eth_getTransactionCount", subject)
            case Topic.BALANCE if detail == ETHER:
                return _number("eth_getBalance", subject)
            case Topic.BALANCE:
                return _balance(subject, str(detail))
        return self._of_token(question)

    def _of_token(self, question: Question) -> Lookup[Token | bool | None]:
        answer: Token | bool | None
        if question.topic is Topic.IS_NFT:
            said = yield from _read(question.subject, _IS_ERC_721)
            answer = int.from_bytes(said[0] or b"") == 1
        else:
            said = yield from _read(question.subject, _SYMBOL, _DECIMALS)
            answer = _token(*said)
        if said[0] != b"":  # Nothing at all comes from an address that has no code yet.
            with self._lock:
                self._tokens[question] = answer
        return answer


def _number(method: str, address: str) -> Lookup[int]:
    [answer] = yield [(method, [address, "latest"])]
    return as_number(answer)


def _read(contract: str, *calldata: bytes) -> Lookup[list[bytes | None]]:
    """What the contract returns, or `None` where it reverts. Any other failure is raised."""
    calls = ({"to": contract, "data": to_hex(data), "gas": _READING_GAS} for data in calldata)
    answers = yield [("eth_call", [call, "latest"]) for call in calls]
    return [None if isinstance(answer, Reverted) else as_bytes(answer) for answer in answers]


def _balance(owner: str, token: str) -> Lookup[int | None]:
    [said] = yield from _read(token, balance_calldata(owner))
    return int.from_bytes(said[:32]) if said else None


def _token(symbol: bytes | None, decimals: bytes | None) -> Token | None:
    places = int.from_bytes((decimals or b"")[:32])  # An NFT has none.
    if not symbol or places > _MOST_DECIMALS:
        return None
    # Some old tokens return 32 bytes in place of a string.
    text = symbol if len(symbol) == 32 else symbol[64 : 64 + min(int.from_bytes(symbol[32:64]), 96)]
    return Token(text.rstrip(b"\0").decode(errors="replace"), places)
