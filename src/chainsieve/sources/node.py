"""The JSON-RPC client. A node's URL often holds an API key, so no message here repeats it."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Any, Generic, Self, TypeVar

import msgspec

from chainsieve.chain.encoding import from_hex, quantity, to_hex
from chainsieve.errors import ServiceError
from chainsieve.nesting import TooDeep, decode_json
from chainsieve.transport import Endpoint, NoResponse, Poster, Response

T = TypeVar("T")
Call = tuple[str, Sequence[object]]

_BATCH_SIZE = 100  # Hosted nodes allow far less than geth's 1,000.


class NodeError(ServiceError):
    """Any call that has no result."""

    def __init__(self, message: str, code: object = None) -> None:
        super().__init__(message)
        self.code = code
        """The JSON-RPC code, or else the HTTP status. `None` if there was no such answer."""


class RpcError(NodeError):
    """The node understood the call and refused it. Asking again will not help."""


class Reverted(RpcError):
    """The call ran, and the contract failed. This is a fact about the chain."""

    data = b""


class Unsupported(RpcError):
    """The node does not offer the method, or not to us."""


class Unavailable(NodeError):
    """A passing failure: a rate limit, a timeout, a broken answer. Nothing has been learnt."""

    def __init__(self, message: str, code: object = None, *, may_have_arrived: bool = True) -> None:
        super().__init__(message, code)
        self.may_have_arrived = may_have_arrived
        """Whether the node may have acted on the call."""


class AnswerTooDeep(NodeError):
    """The answer nests too deeply to be read, as the trace of a valid transaction can."""


# Clients agree on few codes, so the words count too.
_REVERTED = re.compile(
    "revert|invalid opcode|invalid jump|out of gas|stack (under|over)flow|e?vm (execution )?error",
    re.I,
)
_TOO_WIDE = re.compile("more than .* results|block range|response size|batch", re.I)
_LIMITED = re.compile(
    "rate.?limit|too many requests|capacity|quota|request (count|limit)|pool is full", re.I
)
_TIMED_OUT = re.compile("time.?out|timed out|deadline exceeded|try again|unavailable", re.I)
_UNSUPPORTED = re.compile(
    "method.* (not (found|supported|available|allowed|enabled|whitelisted)|does not exist)"
    "|(unsupported|unknown) (rpc )?method",
    re.I,
)
_LIMITED_CODES = -32005, 429, 5  # 5 and 4 are EIP-7966's "not ready" and "timeout".
_TIMED_OUT_CODES = -32002, -32016, -32603, 4
_UNSUPPORTED_CODES = -32601, -32004
_TURNED_AWAY = 401, 402, 404, 429
_FORBIDDEN = 403, 405, 501


class _Reply(msgspec.Struct, Generic[T]):
    id: int | str | None = None
    result: T = msgspec.UNSET  # type: ignore[assignment]
    error: dict[str, Any] | str | None = None


_DECODED = msgspec.json.Decoder(_Reply[Any] | list[_Reply[Any]])
_ENCODED = msgspec.json.Decoder(_Reply[msgspec.Raw] | list[_Reply[msgspec.Raw]])


def _revert_data(data: object) -> bytes:
    if isinstance(data, dict):
        data = data.get("data")
    with suppress(ValueError):
        return from_hex(str(data).removeprefix("Reverted "))
    return b""


def as_number(result: object) -> int:
    """A result that must be a quantity. An error from a batch is raised."""
    return _converted(result, quantity)


def as_bytes(result: object) -> bytes:
    """A result that must be hex data. An error from a batch is raised."""
    return _converted(result, from_hex)


def _converted(result: object, convert: Callable[[Any], T]) -> T:
    if isinstance(result, NodeError):
        raise result
    try:
        return convert(result)
    except (ValueError, TypeError):
        raise Unavailable("the node answered with something other than hex") from None


class Node:
    """One node over HTTP. Threads may share it. Every failure is a `NodeError`.

    A `deadline` is a time on the monotonic clock. Without one, each exchange has `timeout` seconds.
    With `raw`, results stay encoded (`msgspec.Raw`), for a caller that has a typed decoder.
    """

    def __init__(self, url: str, *, timeout: float = 30) -> None:
        self.endpoint = Endpoint(url)
        self.url, self.name = self.endpoint.url, self.endpoint.name
        self._timeout = timeout
        self._poster = Poster(self.endpoint)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Calls that are under way in other threads end as `Unavailable`."""
        self._poster.close()

    def request(
        self, method: str, *params: object, deadline: float | None = None, raw: bool = False
    ) -> Any:
        """The result of one call."""
        [result] = self._batch([(method, params)], deadline, raw)
        if isinstance(result, NodeError):
            raise result
        return result

    def batch(
        self, calls: Sequence[Call], *, deadline: float | None = None, raw: bool = False
    ) -> list[Any]:
        """The results in order, with a `NodeError` in place of each that the node did not give.

        Raises `Unavailable` if there is no JSON-RPC answer at all.
        """
        results: list[Any] = []
        for start in range(0, len(calls), _BATCH_SIZE):
            results += self._batch(calls[start : start + _BATCH_SIZE], deadline, raw)
        return results

    def _batch(self, calls: Sequence[Call], deadline: float | None, raw: bool) -> list[Any]:
        requests = [
            {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            for number, (method, params) in enumerate(calls)
        ]
        first = calls[0][0]
        response = self._post(requests if len(calls) > 1 else requests[0], deadline)
        replies = self._replies(first, response, raw)
        if isinstance(replies, list):
            by_id = {reply.id: reply for reply in replies}
            if by_id.keys() == set(range(len(calls))):
                return [self._value(call[0], by_id[i], response) for i, call in enumerate(calls)]
            if len(calls) == 1:
                raise self._no_answer(first, response)
        else:
            result = self._value(first, replies, response)
            if len(calls) == 1 or isinstance(result, Unavailable):
                return [result] * len(calls)
        # The node's limit on batches is lower, or it refuses them all for the sake of one call.
        half = len(calls) // 2
        return self._batch(calls[:half], deadline, raw) + self._batch(calls[half:], deadline, raw)

    def _post(self, payload: object, deadline: float | None) -> Response:
        if deadline is None:
            deadline = time.monotonic() + self._timeout
        try:
            return self._poster.post(msgspec.json.encode(payload), deadline)
        except NoResponse as error:
            message = f"the node at {self.name} did not answer ({error})"
            raise Unavailable(message, may_have_arrived=error.sent) from None

    def _replies(
        self, method: str, response: Response, raw: bool
    ) -> _Reply[Any] | list[_Reply[Any]]:
        try:
            return decode_json(_ENCODED if raw else _DECODED, response.body)
        except TooDeep as error:
            raise AnswerTooDeep(f"the node's answer to {method}: {error}") from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            return _Reply()

    def _value(self, method: str, reply: _Reply[Any], response: Response) -> Any:
        if reply.error is not None:
            return self._error(method, reply.error, response.status)
        if reply.result is not msgspec.UNSET:
            return reply.result
        if response.status in (*_FORBIDDEN, HTTPStatus.REQUEST_ENTITY_TOO_LARGE):
            return self._error(method, f"HTTP {response.status}", response.status)
        raise self._no_answer(method, response)

    def _no_answer(self, method: str, response: Response) -> Unavailable:
        if response.status == HTTPStatus.OK:
            return Unavailable(f"the node's answer to {method} is not valid JSON-RPC")
        message = f"the node at {self.name} answered HTTP {response.status}"
        arrived = response.status not in _TURNED_AWAY
        return Unavailable(message, response.status, may_have_arrived=arrived)

    def _error(self, method: str, error: dict[str, Any] | str, status: int) -> NodeError:
        fields = error if isinstance(error, dict) else {"message": error}
        code, said = fields.get("code"), str(fields.get("message"))[:2000]
        shown = "".join(filter(str.isprintable, self.endpoint.redact(said)[:200]))
        message = f"the node refused {method}: {shown}"
        if code == 3 or _REVERTED.search(said):  # First, since a contract chooses its own words.
            reverted = Reverted(message, code)
            reverted.data = _revert_data(fields.get("data"))
            return reverted
        if code in _UNSUPPORTED_CODES or _UNSUPPORTED.search(said):
            return Unsupported(message, code)
        if status in _TURNED_AWAY or _LIMITED.search(said):
            return Unavailable(message, code, may_have_arrived=False)
        if _TOO_WIDE.search(said):
            return RpcError(message, code)
        if code in _LIMITED_CODES:
            return Unavailable(message, code, may_have_arrived=False)
        if status in _FORBIDDEN:
            return Unsupported(message, code)
        if code in _TIMED_OUT_CODES or status > 500 or _TIMED_OUT.search(said):
            return Unavailable(message, code)
        return RpcError(message, code)

    def chain_id(self) -> int:
        return as_number(self.request("eth_chainId"))

    def block_number(self) -> int:
        return as_number(self.request("eth_blockNumber"))

    def get_code(self, address: str, block: str = "latest") -> bytes:
        return as_bytes(self.request("eth_getCode", address, block))

    def get_storage_at(self, address: str, slot: int, block: str = "latest") -> bytes:
        return as_bytes(self.request("eth_getStorageAt", address, f"{slot:#066x}", block))

    def call(self, address: str, data: bytes, block: str = "latest") -> bytes:
        """What the contract returns. Raises `Reverted` if it fails."""
        return as_bytes(self.request("eth_call", {"to": address, "data": to_hex(data)}, block))

    def get_balance(self, address: str, block: str = "latest") -> int:
        return as_number(self.request("eth_getBalance", address, block))

    def get_nonce(self, address: str, block: str = "latest") -> int:
        return as_number(self.request("eth_getTransactionCount", address, block))
