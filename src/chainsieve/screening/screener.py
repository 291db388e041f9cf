"""The one way through, for the guard, the API, the watcher and files: decode, gather, judge."""

import math
import time
from collections.abc import Iterator
from operator import attrgetter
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
from chainsieve.screening.decision import Decision, judge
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


class _BlockAnswers:
    """What the sources knew before a block, with what its earlier transactions have added."""

    def __init__(self, memory: Memory) -> None:
        self.stored: dict[Question, Any] = {}
        self._memory = memory

    def get(self, question: Question, /) -> Any:
        return self._memory.recall(question, self.stored.get(question))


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
        network = policy.priced(setting.network)
        about = request, request.intents, setting.moment, setting.lists, network
        case = Case(*about, mined, is_mined=mined is not None)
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
        policy, answers = setting.policy, _BlockAnswers(self.memory)
        facts, network = Facts(answers), policy.priced(setting.network)
        cases = []
        for tx in block.transactions:
            request, effects = Request.of(tx), block.outcomes.get(tx.hash) or Effects()
            about = request, request.intents, setting.moment, setting.lists, network
            cases.append(Case(*about, effects, is_mined=True, facts=facts))
        applying = policy.cases_by_rule(cases)
        for needs_of in attrgetter("needs"), attrgetter("needs_next"):
            questions = {
                question
                for rule, settings, some in applying
                if (needs := needs_of(rule))
                for case in some
                for question in needs(case, settings)
            }
            answers.stored |= self._answers(questions - answers.stored.keys())
        for case in cases:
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


def require_chain(request: Request, network: Network) -> None:
    """Facts about one chain say nothing of a request for another. Raises `InputError`."""
    if request.chain_id not in (None, 0, network.id):
        raise InputError(f"this request is for chain {request.chain_id}, not chain {network.id}")
