"""A JSON-RPC client. A node's URL often holds an API key, so no message here repeats it."""

import logging
from collections.abc import Sequence
from typing import Any, Self

import httpx
import msgspec

from chainsieve.chain.encoding import from_hex, quantity, to_hex
from chainsieve.errors import InputError, ServiceError
from chainsieve.nesting import TooDeep, decode_json

Call = tuple[str, Sequence[object]]

_BATCH_SIZE = 100  # Hosted nodes allow far less than geth's 1,000.

logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs each URL.


class RpcError(ServiceError):
    """The node understood the call and refused it."""

    def __init__(self, method: str, code: object, message: object) -> None:
        super().__init__(f"the node refused {method}: {str(message)[:200]}")
        self.code = code


class AnswerTooDeep(ServiceError):
    """The answer nests too deeply to be read, as the trace of a valid transaction can."""


class _Reply(msgspec.Struct):
    id: int | None = None
    result: Any = msgspec.UNSET
    error: dict[str, Any] | None = None

    def value(self, method: str) -> Any:
        if self.error is not None:
            return RpcError(method, self.error.get("code"), self.error.get("message"))
        if self.result is msgspec.UNSET:
            raise _rubbish(method)
        return self.result


_REPLIES = msgspec.json.Decoder(_Reply | list[_Reply])


def _rubbish(method: str) -> ServiceError:
    return ServiceError(f"the node's answer to {method} is not valid JSON-RPC")


def as_number(result: object) -> int:
    """A result that must be a quantity."""
    return _converted(result, quantity)  # type: ignore[no-any-return]


def as_bytes(result: object) -> bytes:
    """A result that must be hex data."""
    return _converted(result, from_hex)  # type: ignore[no-any-return]


def _converted(result: object, convert: Any) -> Any:
    if isinstance(result, RpcError):
        raise result
    try:
        return convert(result)
    except (ValueError, TypeError):
        raise ServiceError("the node answered with something other than hex") from None


class Node:
    """One node over HTTP. Threads may share it. Every failure is a `ServiceError`."""

    def __init__(self, url: str, *, timeout: float = 30) -> None:
        try:
            parsed = httpx.URL(url.strip())
        except httpx.InvalidURL:
            parsed = httpx.URL()
        if parsed.scheme not in ("http", "https") or not parsed.host:
            raise InputError("the node's URL must start with http:// or https://")
        self.url = str(parsed)
        self.name = parsed.netloc.decode()
        """Host and port, which are safe to show."""
        self._client = httpx.Client(timeout=timeout, headers={"content-type": "application/json"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._client.close()

    def request(self, method: str, *params: object) -> Any:
        """The result of one call. Raises `RpcError` if the node refuses it."""
        reply = self._post(method, {"jsonrpc": "2.0", "id": 0, "method": method, "params": params})
        if isinstance(reply, list):
            raise _rubbish(method)
        if isinstance(result := reply.value(method), RpcError):
            raise result
        return result

    def batch(self, calls: Sequence[Call]) -> list[Any]:
        """The results in order, with an `RpcError` in place of each one that was refused."""
        results: list[Any] = []
        for start in range(0, len(calls), _BATCH_SIZE):
            results += self._batch(calls[start : start + _BATCH_SIZE])
        return results

    def _batch(self, calls: Sequence[Call]) -> list[Any]:
        if len(calls) == 1:
            try:
                return [self.request(calls[0][0], *calls[0][1])]
            except RpcError as refusal:
                return [refusal]
        requests = [
            {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            for number, (method, params) in enumerate(calls)
        ]
        replies = self._post(calls[0][0], requests)
        by_id = {reply.id: reply for reply in replies} if isinstance(replies, list) else {}
        if by_id.keys() != set(range(len(calls))):  # The node's limit on batches is lower.
            half = len(calls) // 2
            return self._batch(calls[:half]) + self._batch(calls[half:])
        return [by_id[number].value(method) for number, (method, _) in enumerate(calls)]

    def _post(self, method: str, payload: object) -> _Reply | list[_Reply]:
        try:
            response = self._client.post(self.url, content=msgspec.json.encode(payload))
        except httpx.HTTPError as error:
            cause = type(error).__name__
            raise ServiceError(f"the node at {self.name} did not answer ({cause})") from None
        if response.is_success or response.status_code == httpx.codes.BAD_REQUEST:
            try:
                return decode_json(_REPLIES, response.content)
            except TooDeep as error:
                raise AnswerTooDeep(f"the node's answer to {method}: {error}") from None
            except (msgspec.DecodeError, UnicodeDecodeError):
                raise _rubbish(method) from None
        raise ServiceError(f"the node at {self.name} answered HTTP {response.status_code}")

    def chain_id(self) -> int:
        return as_number(self.request("eth_chainId"))

    def block_number(self) -> int:
        return as_number(self.request("eth_blockNumber"))

    def get_code(self, address: str, block: str = "latest") -> bytes:
        return as_bytes(self.request("eth_getCode", address, block))

    def get_storage_at(self, address: str, slot: int, block: str = "latest") -> bytes:
        return as_bytes(self.request("eth_getStorageAt", address, f"{slot:#066x}", block))

    def call(self, address: str, data: bytes, block: str = "latest") -> bytes:
        """What the contract returns. Raises `RpcError` if it reverts."""
        return as_bytes(self.request("eth_call", {"to": address, "data": to_hex(data)}, block))

    def get_balance(self, address: str, block: str = "latest") -> int:
        return as_number(self.request("eth_getBalance", address, block))

    def get_nonce(self, address: str, block: str = "latest") -> int:
        return as_number(self.request("eth_getTransactionCount", address, block))
