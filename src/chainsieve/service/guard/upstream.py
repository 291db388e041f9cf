"""The connection from the guard to the node."""

from collections.abc import Sequence

import msgspec

from chainsieve.nesting import decode_json
from chainsieve.service.guard.messages import UNAVAILABLE, Answer, Call, Refusal, encode
from chainsieve.transport import AsyncPoster, Endpoint, NoResponse

_ANSWERS = msgspec.json.Decoder(Answer | list[Answer])


def _failure(cause: str) -> Refusal:
    return Refusal(UNAVAILABLE, f"the node {cause}. A transaction may or may not have reached it.")


class Upstream:
    """Nothing is ever sent twice: a call that fails is the client's to repeat."""

    def __init__(self, url: str, seconds: float) -> None:
        self._poster = AsyncPoster(Endpoint(url))
        self._seconds = seconds

    def close(self) -> None:
        self._poster.close()

    async def send(self, call: Call) -> bytes:
        """The node's reply to one call. Raises `Refusal` if there is none."""
        content = await self._post(call.encoded())
        if not call.id:
            return b""
        answer = _answers(content)
        if isinstance(answer, list):
            raise _failure("answered with something other than JSON-RPC")
        answer.id = call.id
        return encode(answer)

    async def send_batch(self, calls: Sequence[Call]) -> list[bytes]:
        """A reply for each call. They travel under new ids, since a client may repeat its own."""
        body = b"[%b]" % b",".join(call.encoded(number) for number, call in enumerate(calls))
        try:
            content = await self._post(body)
            answers = _answers(content) if any(call.id for call in calls) else []
        except Refusal as refusal:
            return [refusal.reply(call.id) for call in calls]
        if isinstance(answers, Answer):  # One error for the whole batch.
            by_id = {b"%d" % number: answers for number in range(len(calls)) if answers.error}
        else:
            by_id = {bytes(answer.id): answer for answer in answers}
        return [
            encode(msgspec.structs.replace(answer, id=call.id))
            if (answer := by_id.get(b"%d" % number))
            else _failure("left this call unanswered").reply(call.id)
            for number, call in enumerate(calls)
        ]

    async def _post(self, body: bytes) -> bytes:
        try:
            return (await self._poster.post(body, self._seconds)).body
        except NoResponse as error:
            raise _failure(f"did not answer ({error})") from None


def _answers(content: bytes) -> Answer | list[Answer]:
    try:
        return decode_json(_ANSWERS, content)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise _failure("answered with something other than JSON-RPC") from None
