"""The one way through, for the guard, the API, the watcher and files: decode, gather, judge."""

import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from chainsieve.chain.blocks import Block
from chainsieve.chain.effects import Effects
from chainsieve.chain.intents import Act
from chainsieve.chain.networks import Network
from chainsieve.chain.requests import Request
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError, ServiceError
from chainsieve.screening.activity import Activity
from chainsieve.screening.case import Case, Moment
from chainsieve.screening.decision import Decision as Decision
from chainsieve.screening.decision import judge
from chainsieve.screening.facts import Code, Facts, Question
from chainsieve.screening.gathering import Absent, Gatherer, Missing
from chainsieve.screening.memory import Memory
from chainsieve.screening.observing import activity_of
from chainsieve.screening.policy import Policy


class Setting(NamedTuple):
    """All that a verdict rests on besides the facts."""

    network: Network
    lists: AddressLists
    policy: Policy
    moment: Moment


class Screener:
    """Threads may share it."""

    def __init__(self, gatherer: Gatherer, memory: Memory) -> None:
        self.gatherer, self.memory = gatherer, memory

    def scratch(self) -> "Screener":
        """One whose learning is thrown away, for requests that are submitted together."""
        return Screener(self.gatherer, Memory(parent=self.memory))

    def screen(
        self,
        request: Request,
        setting: Setting,
        *,
        mined: Effects | None = None,
        deadline: float | None = None,
    ) -> Decision:
        """Judge a request, or with `mined` a transaction that has run. Nothing is remembered."""
        policy = setting.policy
        deadline = deadline or time.monotonic() + policy.lookup_seconds
        case = _case(request, setting, mined)
        return judge(self.gatherer.gather(case, policy, self.memory, deadline), policy)

    def learn(self, decision: Decision, effects: Effects | None = None) -> Activity:
        """Remember a request that went ahead. Give `effects` if it has been mined since."""
        case, activity = decision.case, activity_of(decision, effects)
        self.memory.learn(activity)
        effects = effects or case.effects
        is_pending = not case.is_mined and effects is case.effects
        tx = case.request.transaction
        if is_pending and tx is not None and tx.nonce is not None:
            self.memory.note_pending(tx)
        if Act.DEPLOY in case.acts and not (effects and effects.failed):
            self.note_contracts(decision, is_pending=is_pending)
        return activity

    def note_contracts(self, decision: Decision, *, is_pending: bool) -> None:
        case = decision.case
        for intent in case.intents:
            if intent.act is Act.DEPLOY and (assessment := case.facts.new_code(intent.code)):
                code = Code(assessment, deployer=case.signer if is_pending else None)
                self.memory.note_contract(intent.party, code, case.moment.time)

    def screen_block(self, block: Block, setting: Setting) -> Iterator[tuple[Decision, Activity]]:
        """Judge each transaction in the light of those before it, and remember it.

        The sources are asked about the whole block at once. Raises `ServiceError` if one fails.
        """
        policy, recall = setting.policy, self.memory.recall
        cases = [
            _case(Request.of(tx), setting, block.outcomes.get(tx.hash) or Effects())
            for tx in block.transactions
        ]
        stored: dict[Question, Any] = {}
        asked: list[list[Question]] = [[] for _ in cases]
        for step in "needs", "needs_next":
            for case, questions in zip(cases, asked, strict=True):
                if questions:
                    case.facts = Facts({q: recall(q, stored.get(q)) for q in questions})
                for rule, settings in policy.rules_for(case):
                    if needs := getattr(rule, step):
                        questions += needs(case, settings)
            stored |= self._answers({q for questions in asked for q in questions} - stored.keys())
        for case, questions in zip(cases, asked, strict=True):
            case.facts = Facts({q: recall(q, stored[q]) for q in questions})
            decision = judge(case, policy)
            yield decision, self.learn(decision)

    def _answers(self, questions: set[Question]) -> dict[Question, Any]:
        answers = dict.fromkeys(questions)
        for question, answer in self.gatherer.ask(questions, math.inf).items():
            if isinstance(answer, Missing):
                raise ServiceError(f"could not get {question}: {answer.why}")
            if not isinstance(answer, Absent):
                answers[question] = answer
        return answers


def _case(request: Request, setting: Setting, mined: Effects | None) -> Case:
    network, lists, policy, moment = setting
    priced = policy.priced(network)
    return Case(request, request.intents, moment, lists, priced, mined, mined is not None)


def require_chain(request: Request, network: Network) -> None:
    """Facts about one chain say nothing of a request for another. Raises `InputError`."""
    if request.chain_id not in (None, 0, network.id):
        raise InputError(f"this request is for chain {request.chain_id}, not chain {network.id}")
