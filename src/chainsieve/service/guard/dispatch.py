"""From a request's bytes to the reply's, whichever way they came."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from chainsieve.screening.rule import Action
from chainsieve.service.core import Service
from chainsieve.service.guard.admission import AlreadySent, Gate, Judged
from chainsieve.service.guard.messages import (
    LIMIT_EXCEEDED,
    MOST_CALLS,
    NO_SUCH_METHOD,
    Call,
    Refusal,
    parse_request,
)
from chainsieve.service.guard.methods import (
    READS,
    SUBMISSIONS,
    SUBSCRIPTIONS,
    Submission,
    submission_of,
)
from chainsieve.service.guard.upstream import Upstream

Subscribe = Callable[[Call], Awaitable[None]]


class Reply(NamedTuple):
    body: bytes
    """Empty if every call was a notification."""
    warnings: set[str]
    """The rules that warned about a transaction which was forwarded."""


class Guard:
    def __init__(self, service: Service, node_url: str) -> None:
        self._service = service
        self._gate = Gate(service)
        self._upstream = Upstream(node_url, service.options.node_seconds)

    def close(self) -> None:
        self._gate.close()
        self._upstream.close()

    async def answer(self, body: bytes, subscribe: Subscribe | None = None) -> Reply:
        warnings: set[str] = set()
        try:
            request = parse_request(body)
            if isinstance(request, list):
                return Reply(await self._batch(request, warnings), warnings)
        except Refusal as refusal:
            return Reply(refusal.reply(), warnings)
        try:
            reply = await self._single(request, subscribe, warnings)
        except (Refusal, AlreadySent) as stop:
            reply = _stopped(request, stop)
        return Reply(reply if request.id else b"", warnings)

    async def _single(self, call: Call, subscribe: Subscribe | None, warnings: set[str]) -> bytes:
        if subscribe is not None and call.method in SUBSCRIPTIONS:
            await subscribe(call)
            return b""
        if (submission := self._classify(call)) is None:
            return await self._upstream.send(call)
        judged = await self._gate.judge(submission)
        reply = await self._upstream.send(await self._admit(submission, judged, warnings))
        self._gate.learn(submission, judged, reply)
        return reply

    def _classify(self, call: Call) -> Submission | None:
        """The call's transactions, or `None` for a read. Anything else is refused."""
        if call.method in SUBMISSIONS:
            submission = submission_of(call)
            _limit(len(submission.signed))
            return submission
        if call.method in READS or call.method in self._service.policy.extra_methods:
            return None
        if call.method in SUBSCRIPTIONS:
            raise Refusal(NO_SUCH_METHOD, f"{call.method} needs a WebSocket, outside any batch")
        raise Refusal(
            NO_SUCH_METHOD,
            f"the method {call.method[:80]} is not available: only reads, and transactions that "
            "are already signed, pass the guard",
        )

    async def _admit(
        self, submission: Submission, judged: list[Judged], warnings: set[str]
    ) -> Call:
        await self._gate.admit(submission, judged)
        policy = self._service.policy
        for decision, *_ in judged:
            if decision.action is Action.WARN:
                warnings.update(
                    f.id for f in decision.findings if policy.action_for(f) is not Action.FORWARD
                )
        return submission.call

    async def _batch(self, calls: list[Call | Refusal], warnings: set[str]) -> bytes:
        replies: dict[int, bytes] = {}
        passing: dict[int, Call] = {}
        submissions: dict[int, Submission] = {}
        for place, call in enumerate(calls):
            if isinstance(call, Refusal):
                replies[place] = call.reply()
                continue
            try:
                if submission := self._classify(call):
                    submissions[place] = submission
                else:
                    passing[place] = call
            except Refusal as refusal:
                replies[place] = refusal.reply(call.id)
        _limit(sum(len(submission.signed) for submission in submissions.values()))

        # Look-ups overlap, so that the batch keeps to one time budget. Admission keeps the order.
        judging = {at: asyncio.create_task(self._gate.judge(s)) for at, s in submissions.items()}
        for place, submission in submissions.items():
            try:
                passing[place] = await self._admit(submission, await judging[place], warnings)
            except (Refusal, AlreadySent) as stop:
                replies[place] = _stopped(submission.call, stop)
        if places := sorted(passing):
            answers = await self._upstream.send_batch([passing[place] for place in places])
            replies.update(zip(places, answers, strict=True))
        for place in sorted(passing.keys() & submissions.keys()):
            self._gate.learn(submissions[place], judging[place].result(), replies[place])
        wanted = [
            replies[i] for i, call in enumerate(calls) if isinstance(call, Refusal) or call.id
        ]
        return b"[%b]" % b",".join(wanted) if wanted else b""


def _limit(transactions: int) -> None:
    if transactions > MOST_CALLS:
        raise Refusal(LIMIT_EXCEEDED, f"a request may hold {MOST_CALLS} transactions")


def _stopped(call: Call, stop: Refusal | AlreadySent) -> bytes:
    return stop.reply(call.id) if isinstance(stop, Refusal) else call.reply(str(stop))
