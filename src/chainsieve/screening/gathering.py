"""Gathering a case's facts: each once, from all sources at the same time, under one deadline."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from chainsieve.chain.intents import Act, Intent
from chainsieve.chain.tokens import ETHER
from chainsieve.errors import ServiceError
from chainsieve.screening.case import Case
from chainsieve.screening.decision import only_revokes
from chainsieve.screening.facts import Facts, Question, Topic
from chainsieve.screening.memory import Memory
from chainsieve.screening.policy import Policy
from chainsieve.screening.symbols import named
from chainsieve.sources.simulation.results import Simulation, Trial

_MOST_NAMED = 20
_GRACE_SECONDS = 0.05  # A source that keeps the deadline needs a moment to say what it has.


class Missing(NamedTuple):
    """In place of an answer that should have been had. It is never cached."""

    why: str
    partial: Any = None
    """As much as is known."""


class Absent(NamedTuple):
    """In place of an answer that an optional source does not offer."""

    why: str


_GAPS = Missing, Absent


class FactSource(Protocol):
    """Answers the questions on its topics. One that it leaves out is simply not known."""

    @property
    def topics(self) -> Collection[Topic]: ...

    @property
    def absent(self) -> Sequence[str]:
        """What it has turned out not to offer."""

    def needs_thread(self, questions: list[Question]) -> bool:
        """Whether to ask it in another thread, beside the rest and cut off at the deadline."""

    def answer(self, questions: list[Question], deadline: float) -> Mapping[Question, Any]:
        """Raises `ServiceError` if none can be answered."""


class Gatherer:
    def __init__(
        self,
        sources: Sequence[FactSource],
        threads: Executor | None = None,
        absent: Sequence[str] = (),
    ) -> None:
        """`absent` names the optional sources that were not given.

        Without `threads`, sources are asked in turn, and must keep the deadline themselves.
        """
        self._sources, self._threads, self._absent = sources, threads, absent
        self._source_of = {topic: source for source in sources for topic in source.topics}

    def ask(self, questions: Iterable[Question], deadline: float) -> dict[Question, Any]:
        """The sources' answers, with `Missing` for those that failed or came too late."""
        shares: dict[FactSource, list[Question]] = {}
        for question in questions:
            if source := self._source_of.get(question.topic):
                shares.setdefault(source, []).append(question)
        waiting: dict[FactSource, Future[Mapping[Question, Any]]] = {}
        for source, share in shares.items():
            if self._threads is not None and source.needs_thread(share):
                waiting[source] = self._threads.submit(source.answer, share, deadline)
        answers: dict[Question, Any] = {}
        for source in sorted(shares, key=waiting.__contains__):
            try:
                if source in waiting:
                    seconds = deadline + _GRACE_SECONDS - time.monotonic()
                    answers.update(waiting[source].result(max(seconds, 0)))
                else:
                    answers.update(source.answer(shares[source], deadline))
            except TimeoutError:
                waiting[source].cancel()
                answers.update(dict.fromkeys(shares[source], Missing("no answer came in time")))
            except ServiceError as error:
                answers.update(dict.fromkeys(shares[source], Missing(str(error))))
        return answers

    def gather(self, case: Case, policy: Policy, memory: Memory, deadline: float) -> Case:
        """The case with its facts. Some questions follow from answers, so there are rounds."""
        vital: dict[Question, bool] = {}
        answers: dict[Question, Any] = {}
        gaps: dict[Question, Missing | Absent] = {}
        case = replace(case, facts=Facts(answers))
        trial = Trial(case.request.calls, case.accounts, tuple(memory.pending(case.signer)))

        def settle(case: Case, questions: Iterable[tuple[Question, bool]]) -> Case | None:
            """The case with the answers to those that are new, or `None` if none is."""
            new = []
            for question, could_stop in questions:
                if question not in vital:
                    new.append(question)
                    vital[question] = could_stop
                elif could_stop:
                    vital[question] = True
            if not new:
                return None
            found = self.ask(new, deadline)
            for question in new:
                answer = found.get(question)
                if isinstance(answer, _GAPS):
                    gaps[question] = answer
                    answer = answer.partial if isinstance(answer, Missing) else None
                found[question] = answers[question] = memory.recall(question, answer)
            return _refined(case, found)

        while settled := settle(case, self._questions(case, policy, trial, answers)):
            # A plain payment's effect is certain, so it need not cost the rules another round.
            certain = (q for q in self._simulation(settled, trial) if _is_certain(q))
            case = settle(settled, ((question, False) for question in certain)) or settled
        unchecked: dict[str, None] = {}
        spared = dict.fromkeys(self._absences(case))
        for question, gap in gaps.items():
            stops = vital[question] and isinstance(gap, Missing)
            (unchecked if stops else spared)[f"{question} ({gap.why})"] = None
        case.facts = Facts(answers, tuple(unchecked), tuple(spared), case.facts.simulation)
        return case

    def _absences(self, case: Case) -> Iterator[str]:
        yield from self._absent
        yield from (absence for source in self._sources for absence in source.absent)
        if not case.lists.block_lists:
            yield "a block list"
        for payer in case.accounts:
            if (earlier := case.facts.earlier_payees(payer)) and not earlier.complete:
                yield "some of the payer's earlier payments"
        if (simulation := case.facts.simulation) and simulation.unseen:
            yield f"{simulation.unseen} of the sender's earlier transactions, for the simulation"

    def _questions(
        self, case: Case, policy: Policy, trial: Trial, answered: Collection[Question]
    ) -> Iterator[tuple[Question, bool]]:
        """Each question, and whether going without its answer could let a fraud through."""
        passes = policy.always_forward_revocations and only_revokes(case)
        for intent in case.intents:
            if intent.maybe_token_zero and not case.is_priced(intent.asset):
                # A revocation must pass, so only one that would be rejected waits for the answer.
                yield Question(Topic.IS_NFT, intent.asset), case.lists.is_blocked(intent.party)
        for question in self._simulation(case, trial):
            yield question, not passes
        if Topic.TOKEN in self._source_of:
            yield from ((Question(Topic.TOKEN, asset), False) for asset in _unnamed(case))
        for rule, settings in () if passes else policy.rules_for(case):
            if rule.needs is None and rule.needs_next is None:
                continue
            could_stop, is_ready = policy.can_stop(rule), True
            for question in rule.needs(case, settings) if rule.needs else ():
                is_ready = is_ready and question in answered
                yield question, could_stop
            for question in rule.needs_next(case, settings) if is_ready and rule.needs_next else ():
                yield question, could_stop

    def _simulation(self, case: Case, trial: Trial) -> Iterator[Question]:
        if case.is_mined or Topic.SIMULATION not in self._source_of:
            return
        if not trial.calls or not case.intents:
            return
        [first, *others] = trial.calls
        if first.to and not (others or first.data or first.authorizations):
            yield Question(Topic.CODE, first.to)
            if (code := case.facts.code(first.to)) is None:
                return
            if not code.is_contract and code.delegate is None:
                trial = Trial(trial.calls, runs_code=False)
        yield Question(Topic.SIMULATION, trial)


def _is_certain(question: Question) -> bool:
    return question.topic is Topic.SIMULATION and not question.subject.runs_code


def _unnamed(case: Case) -> list[str]:
    assets = [intent.asset for intent in case.intents]
    for intent in case.intents:
        assets += (item.asset for item in intent.offered)
        assets += (back.asset for back in intent.returns)
    if case.effects is not None:
        assets += (asset for account in case.accounts for asset in case.flows.net.get(account, ()))
        assets += (a.asset for a in case.effects.approvals if a.owner in case.accounts)
        assets += (movement.asset for movement in case.flows.movements[:_MOST_NAMED])
    unknown = (a for a in dict.fromkeys(assets) if a != ETHER and a not in case.network.tokens)
    return list(unknown)[:_MOST_NAMED]


def _refined(case: Case, new: Mapping[Question, Any]) -> Case:
    """The case in the light of answers that change its effects, intents or names."""
    changes: dict[str, Any] = {}
    tokens = {}
    for (topic, subject, _), answer in new.items():
        if isinstance(answer, Simulation):
            changes |= {"effects": answer.effects, "facts": replace(case.facts, simulation=answer)}
        elif topic is Topic.IS_NFT and answer:
            changes["intents"] = [_as_nft_approval(intent, case.facts) for intent in case.intents]
        elif topic is Topic.TOKEN and answer:
            tokens[subject] = named(subject, answer, case.network)
    case.network = case.network.with_tokens(tokens)
    return replace(case, **changes) if changes else case


def _as_nft_approval(intent: Intent, facts: Facts) -> Intent:
    if intent.maybe_token_zero and facts.is_nft(intent.asset):
        return intent._replace(act=Act.APPROVE, amount=1, token_id=0, maybe_token_zero=False)
    return intent
