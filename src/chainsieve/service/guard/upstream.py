"""The connection from the guard to the node, or to a bundler."""

from collections.abc import Sequence
from http import HTTPStatus

import msgspec

from chainsieve.nesting import decode_json
from chainsieve.service.guard.messages import (
    LIMIT_EXCEEDED,
    UNAVAILABLE,
    Answer,
    Refusal,
    Reply,
    RpcCall,
    encode,
)
from chainsieve.service.guard.methods import seconds_to_wait
from chainsieve.transport import AsyncPoster, Endpoint, NoResponse

_ANSWERS = msgspec.json.Decoder(Answer | list[Answer])
_ANY = msgspec.json.Decoder()
_RUBBISH = "answered with something other than JSON-RPC"


def _failure(cause: str) -> Refusal:
    return Refusal(UNAVAILABLE, f"the node {cause}. A transaction may or may not have reached it.")


class Upstream:
    """Nothing is ever sent twice: a call that fails is the client's to repeat."""

    def __init__(self, endpoint: Endpoint, seconds: float) -> None:
        self._endpoint, self._seconds = endpoint, seconds
        self._poster = AsyncPoster(endpoint)

    def close(self) -> None:
        self._poster.close()

    async def send(self, call: RpcCall, reply: Reply) -> Answer | None:
        """The node's answer to one call, unless it is a notification. Raises `Refusal`."""
        answer = await self._exchange(call.encoded(), [call], reply)
        if not call.id:
            return None
        if isinstance(answer, list):
            raise _failure(_RUBBISH)
        return self._for_client(answer, call)

    async def send_batch(self, calls: Sequence[RpcCall], reply: Reply) -> list[Answer]:
        """An answer to each call. They travel under new ids, since a client may repeat its own."""
        body = b"[%b]" % b",".join(call.encoded(number) for number, call in enumerate(calls))
        try:
            answers = await self._exchange(body, calls, reply)
        except Refusal as refusal:
            return [refusal.answer(call.id) for call in calls]
        if isinstance(answers, Answer):  # One error for the whole batch.
            by_id = {b"%d" % number: answers for number in range(len(calls)) if answers.error}
        else:
            by_id = {bytes(answer.id): answer for answer in answers}
        return [
            self._for_client(answer, call)
            if (answer := by_id.get(b"%d" % number))
            else _failure("left this call unanswered").answer(call.id)
            for number, call in enumerate(calls)
        ]

    async def _exchange(
        self, body: bytes, calls: Sequence[RpcCall], reply: Reply
    ) -> Answer | list[Answer]:
        try:
            seconds = self._seconds + max(map(seconds_to_wait, calls))
            response = await self._poster.post(body, seconds)
        except NoResponse as error:
            if error.sent:
                raise _failure(f"did not answer ({error})") from None
            raise Refusal.retryable(f"the node cannot be reached ({error})") from None
        if is_limited := response.status == HTTPStatus.TOO_MANY_REQUESTS:
            reply.retry_after = response.headers.get(b"retry-after", b"1")
        try:
            return decode_json(_ANSWERS, response.body)
        except (msgspec.DecodeError, UnicodeDecodeError):
            if is_limited:
                raise Refusal.retryable(
                    "the node's rate limit is reached", LIMIT_EXCEEDED
                ) from None
            if any(call.id for call in calls):
                raise _failure(_RUBBISH) from None
            return []

    def _for_client(self, answer: Answer, call: RpcCall) -> Answer:
        error = answer.error and msgspec.Raw(without_keys(self._endpoint, bytes(answer.error)))
        return Answer(answer.jsonrpc, call.id, answer.result, error)


def without_keys(endpoint: Endpoint, encoded: bytes) -> bytes:
    """JSON in which no string quotes a key from the URL, as a provider's error may."""
    text = encoded.decode(errors="replace")
    if endpoint.redact(text) == text:
        return encoded
    try:
        return encode(_redacted(endpoint, decode_json(_ANY, text)))
    except msgspec.DecodeError:
        return bytes(_failure(_RUBBISH).answer().error)


def _redacted(endpoint: Endpoint, value: object) -> object:
    if isinstance(value, dict):
        return {key: _redacted(endpoint, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(endpoint, item) for item in value]
    return endpoint.redact(value) if isinstance(value, str) and value[:2] != "0x" else value
