"""JSON-RPC as the guard reads and writes it."""

from typing import Any

import msgspec
from msgspec import Raw

from chainsieve.nesting import TooDeep, check_depth

MOST_BYTES = 5 << 20  # Geth's limits, so that nothing it would take is refused here.
MOST_CALLS = 1000
MOST_DEPTH = 64

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
NO_SUCH_METHOD = -32601
INVALID_PARAMS = -32602
UNAVAILABLE = -32002
REJECTED = -32003
LIMIT_EXCEEDED = -32005

_NULL = Raw(b"null")

encode = msgspec.json.encode


class Refusal(Exception):
    """A call that the guard answers itself, with an error."""

    def __init__(self, code: int, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data or {}

    @classmethod
    def retryable(
        cls, cause: str, code: int = UNAVAILABLE, data: dict[str, Any] | None = None
    ) -> "Refusal":
        message = f"{cause}. Nothing was sent: try again shortly."
        return cls(code, message, {"retryable": True, **(data or {})})

    def answer(self, id_: Raw = _NULL) -> "Answer":
        # Nodes use the same codes, so `source` says who is speaking.
        data = {"source": "chainsieve", **self.data}
        error = {"code": self.code, "message": f"chainsieve: {self}", "data": data}
        return Answer("2.0", id_ or _NULL, error=Raw(_ENCODER.encode(error)))


_ENCODER = msgspec.json.Encoder(enc_hook=lambda scalar: scalar.item())


class Reply(msgspec.Struct):
    """What goes back to the client for one request."""

    body: bytes = b""
    """Empty if every call was a notification."""
    warnings: set[str] = set()
    """The rules that warned about a transaction which was forwarded."""
    absent: set[str] = set()
    """The optional sources that screening did without."""
    retry_after: bytes | None = None
    """Set if the node answered HTTP 429."""


class RpcCall(msgspec.Struct):
    """Only these members are ever forwarded. One without an `id` is a notification."""

    method: str
    id: Raw = Raw()
    params: Raw = Raw()

    def encoded(self, id_: Raw | int | None = None) -> bytes:
        message: dict[str, object] = {"jsonrpc": "2.0", "method": self.method}
        if self.id:
            message["id"] = self.id if id_ is None else id_
        if self.params:
            message["params"] = self.params
        return encode(message)

    def answer(self, result: object) -> "Answer":
        return Answer("2.0", self.id or _NULL, Raw(encode(result)))


class Answer(msgspec.Struct, omit_defaults=True):
    """A node's reply. Its content stays encoded, however large it is."""

    jsonrpc: str
    id: Raw = Raw()
    result: Raw = Raw()
    error: Raw = Raw()

    def __post_init__(self) -> None:
        if not (self.result or self.error):
            raise ValueError("neither a result nor an error")
        if self.result and len(self.error) == len(_NULL):  # Some nodes write `"error": null`.
            self.error = Raw()


_REQUEST = msgspec.json.Decoder(RpcCall | list[Raw])
_CALL = msgspec.json.Decoder(RpcCall)


def parse_request(body: bytes) -> RpcCall | list[RpcCall | Refusal]:
    """One call, or a batch in which each faulty call has become its refusal."""
    try:
        check_depth(body, MOST_DEPTH)
    except TooDeep as error:
        raise Refusal(LIMIT_EXCEEDED, f"the request is refused: {error}") from None
    request = _parse(_REQUEST, body)
    if isinstance(request, RpcCall):
        return request
    if not request:
        raise Refusal(INVALID_REQUEST, "the batch is empty")
    if len(request) > MOST_CALLS:
        raise Refusal(LIMIT_EXCEEDED, f"a batch may hold {MOST_CALLS} calls")
    calls: list[RpcCall | Refusal] = []
    for item in request:
        try:
            calls.append(_parse(_CALL, item))
        except Refusal as refusal:
            calls.append(refusal)
    return calls


def _parse(decoder: msgspec.json.Decoder[Any], content: bytes | Raw) -> Any:
    try:
        parsed = decoder.decode(content)
        if isinstance(parsed, RpcCall) and parsed.id and bytes(parsed.id).decode()[0] in "[{tf":
            raise msgspec.ValidationError("an id is a string, a number or null")
    except msgspec.ValidationError as error:
        raise Refusal(INVALID_REQUEST, f"not a JSON-RPC call: {error}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refusal(PARSE_ERROR, str(error)) from None
    return parsed
