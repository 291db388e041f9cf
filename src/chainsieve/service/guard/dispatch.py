"""From a request's bytes to the reply's, whichever way they came."""

from collections.abc import Awaitable, Callable

from chainsieve.screening.rule import Action
from chainsieve.service.guard.admission import Admission, AlreadySent
from chainsieve.service.guard.judging import Judge, Judged
from chainsieve.service.guard.messages import (
    LIMIT_EXCEEDED,
    MOST_CALLS,
    NO_SUCH_METHOD,
    Answer,
    Refusal,
    Reply,
    RpcCall,
    encode,
    parse_request,
)
from chainsieve.service.guard.methods import (
    BUNDLER_READS,
    READS,
    SUBMISSIONS,
    SUBSCRIPTIONS,
    USER_OPERATION,
    Submission,
    submission_of,
)
from chainsieve.service.guard.upstream import Upstream
from chainsieve.service.screener import LiveScreener

Subscribe = Callable[[RpcCall], Awaitable[None]]

_FOR_BUNDLER = BUNDLER_READS | {USER_OPERATION}


class Guard:
    def __init__(
        self,
        screener: LiveScreener,
        judge: Judge,
        admission: Admission,
        node: Upstream,
        bundler: Upstream,
    ) -> None:
        self._screener, self._judge, self._admission = screener, judge, admission
        self._node, self._bundler = node, bundler

    def interrupt(self) -> None:
        """End the calls that wait for the node, each with an error."""
        self._node.close()
        self._bundler.close()

    def close(self) -> None:
        self.interrupt()
        self._judge.close()

    async def answer(self, body: bytes, subscribe: Subscribe | None = None) -> Reply:
        reply = Reply()
        try:
            request = parse_request(body)
            if isinstance(request, list):
                answers = await self._batch(request, reply)
                reply.body = encode(answers) if answers else b""
                return reply
        except Refusal as refusal:
            return Reply(encode(refusal.answer()))
        try:
            answer = await self._single(request, subscribe, reply)
        except (Refusal, AlreadySent) as stop:
            answer = _stopped(request, stop)
        reply.body = encode(answer) if answer and request.id else b""
        return reply

    async def _single(
        self, call: RpcCall, subscribe: Subscribe | None, reply: Reply
    ) -> Answer | None:
        if subscribe is not None and call.method in SUBSCRIPTIONS:
            await subscribe(call)
            return None
        if (submission := self._classify(call)) is None:
            return await self._upstream(call).send(call, reply)
        [outcome] = await self._judge.judge([submission])
        judged = await self._admit(submission, outcome, reply)
        try:
            answer = await self._upstream(call).send(submission.call, reply)
        except Refusal as refusal:
            answer = refusal.answer(call.id)
        await self._admission.follow_up(submission, judged, answer)
        return answer

    def _upstream(self, call: RpcCall) -> Upstream:
        return self._bundler if call.method in _FOR_BUNDLER else self._node

    def _classify(self, call: RpcCall) -> Submission | None:
        """What the call submits, or `None` for a read. Anything else is refused."""
        if call.method in SUBMISSIONS:
            submission = submission_of(call)
            _limit(len(submission.signed))
            return submission
        if call.method in READS or call.method in BUNDLER_READS:
            return None
        if call.method in self._screener.policy.extra_methods:
            return None
        if call.method in SUBSCRIPTIONS:
            raise Refusal(NO_SUCH_METHOD, f"{call.method} needs a WebSocket, outside any batch")
        raise Refusal(
            NO_SUCH_METHOD,
            f"the method {call.method[:80]} is not available: only reads, and transactions that "
            "are already signed, pass the guard",
        )

    async def _admit(
        self, submission: Submission, judged: list[Judged] | Refusal, reply: Reply
    ) -> list[Judged]:
        if isinstance(judged, Refusal):
            raise judged
        await self._admission.admit(submission, judged)
        action_for = self._screener.policy.action_for
        for decision, *_ in judged:
            reply.absent.update(decision.absent)
            if decision.action is Action.WARN:
                warning = (f for f in decision.findings if action_for(f) is not Action.FORWARD)
                reply.warnings.update(finding.id for finding in warning)
        return judged

    async def _batch(self, calls: list[RpcCall | Refusal], reply: Reply) -> list[Answer]:
        answers: dict[int, Answer] = {}
        passing: dict[int, RpcCall] = {}
        submissions: dict[int, Submission] = {}
        for place, call in enumerate(calls):
            if isinstance(call, Refusal):
                answers[place] = call.answer()
                continue
            try:
                if submission := self._classify(call):
                    submissions[place] = submission
                else:
                    passing[place] = call
            except Refusal as refusal:
                answers[place] = refusal.answer(call.id)
        _limit(sum(len(submission.signed) for submission in submissions.values()))

        # Look-ups overlap, so that the batch keeps to one time budget. Admission keeps the order.
        outcomes = await self._judge.judge([*submissions.values()]) if submissions else []
        admitted: dict[int, list[Judged]] = {}
        for (place, submission), outcome in zip(submissions.items(), outcomes, strict=True):
            try:
                admitted[place] = await self._admit(submission, outcome, reply)
                passing[place] = submission.call
            except (Refusal, AlreadySent) as stop:
                answers[place] = _stopped(submission.call, stop)
        for upstream in dict.fromkeys(map(self._upstream, passing.values())):
            places = sorted(at for at, call in passing.items() if self._upstream(call) is upstream)
            sent = await upstream.send_batch([passing[place] for place in places], reply)
            answers.update(zip(places, sent, strict=True))
        for place, judged in admitted.items():
            answer = answers[place] if passing[place].id else None
            await self._admission.follow_up(submissions[place], judged, answer)
        return [answers[i] for i, call in enumerate(calls) if isinstance(call, Refusal) or call.id]


def _limit(transactions: int) -> None:
    if transactions > MOST_CALLS:
        raise Refusal(LIMIT_EXCEEDED, f"a request may hold {MOST_CALLS} transactions")


def _stopped(call: RpcCall, stop: Refusal | AlreadySent) -> Answer:
    return stop.answer(call.id) if isinstance(stop, Refusal) else call.answer(str(stop))
