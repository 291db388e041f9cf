"""The ASGI application: the guard at `POST /`, and the console and API everywhere else.

The guard is routed by hand, since a framework would cost more than the screening does.
"""

import asyncio
import re
from collections.abc import Sequence

from starlette.types import ASGIApp, Receive, Scope, Send

from chainsieve.service.core import Service
from chainsieve.service.guard.admission import Admission
from chainsieve.service.guard.dispatch import Guard
from chainsieve.service.guard.judging import Judge
from chainsieve.service.guard.messages import (
    INVALID_REQUEST,
    LIMIT_EXCEEDED,
    MOST_BYTES,
    UNAVAILABLE,
    Refusal,
    encode,
)
from chainsieve.service.guard.upstream import Upstream
from chainsieve.service.guard.websocket import Connection, NodeSocket, socket_urls
from chainsieve.service.origins import PREFLIGHT, cors_headers, host_is_allowed, origin_is_allowed

Headers = Sequence[tuple[bytes, bytes]]

_SECONDS_FOR_BODY = 30
_MOST_HEADER_BYTES = 1000
_UNPRINTABLE = re.compile("[^ -~]")


class _Denied(Exception):
    def __init__(self, status: int, code: int, message: str) -> None:
        self.status, self.body = status, encode(Refusal(code, message).answer())


def _guard_of(service: Service) -> Guard:
    assert service.node is not None and service.outlet is not None
    parts, seconds = (service.screener, service.store, service.audit), service.options.node_seconds
    node = Upstream(service.node.endpoint, seconds)
    bundler = Upstream(service.bundler.endpoint, seconds) if service.bundler else node
    return Guard(service.screener, Judge(*parts), Admission(*parts, service.outlet), node, bundler)


class App:
    def __init__(self, service: Service, web: ASGIApp) -> None:
        self._service, self._options, self._web = service, service.options, web
        self._guard = _guard_of(service) if service.node else None
        if node := service.node:
            given = self._options.node_ws
            self._node_socket = NodeSocket([given] if given else socket_urls(node.url))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._live(receive, send)
        headers: dict[bytes, bytes] = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1")
        is_socket = scope["type"] == "websocket"
        try:
            if not host_is_allowed(host, self._options.allowed_hosts):
                raise _Denied(
                    403, INVALID_REQUEST, "this host name is not allowed: see --allow-host"
                )
            if not is_socket and (
                scope["path"] != "/" or scope["method"] not in ("POST", "OPTIONS")
            ):
                return await self._web(scope, receive, send)
            origin = headers.get(b"origin")
            allowed = self._options.allowed_origins
            if origin is not None and not origin_is_allowed(
                origin.decode("latin-1"), host, allowed
            ):
                raise _Denied(
                    403, INVALID_REQUEST, "this web page is not allowed: see --allow-origin"
                )
            if self._guard is None:
                raise _Denied(503, UNAVAILABLE, "there is no node: start the service with --node")
            if is_socket:
                return await Connection(self._guard, self._node_socket, receive, send).run()
            return await _serve_http(self._guard, scope["method"], headers, receive, send)
        except _Denied as denied:
            if is_socket:
                return await send({"type": "websocket.close", "code": 1008})
            return await _respond(send, denied.status, denied.body, [])

    def interrupt(self) -> None:
        """End the calls that still wait for the node, each with an error."""
        if self._guard is not None:
            self._guard.interrupt()
        self._service.interrupt()

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        self._service.tasks.start()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        if self._guard is not None:
            self._guard.close()
        await asyncio.to_thread(self._service.close)
        await send({"type": "lifespan.shutdown.complete"})


async def _serve_http(
    guard: Guard, method: str, headers: dict[bytes, bytes], receive: Receive, send: Send
) -> None:
    extra = cors_headers(headers[b"origin"]) if b"origin" in headers else []
    if method == "OPTIONS":
        return await _respond(send, 204, b"", extra + PREFLIGHT)
    # A page can post other types without the browser asking first.
    if not headers.get(b"content-type", b"").lower().startswith(b"application/json"):
        raise _Denied(415, INVALID_REQUEST, "the Content-Type must be application/json")
    reply = await guard.answer(await _read_body(headers, receive))
    if reply.warnings:
        extra.append((b"x-chainsieve-warnings", _header_value(", ".join(sorted(reply.warnings)))))
    if reply.absent:
        extra.append((b"x-chainsieve-absent", _header_value("; ".join(sorted(reply.absent)))))
    if reply.retry_after is not None:
        return await _respond(send, 429, reply.body, [*extra, (b"retry-after", reply.retry_after)])
    return await _respond(send, 200 if reply.body else 204, reply.body, extra)


def _header_value(text: str) -> bytes:
    """Some of the text is a node's, and proxies refuse long headers."""
    return _UNPRINTABLE.sub("?", text[:_MOST_HEADER_BYTES]).strip().encode()


async def _read_body(headers: dict[bytes, bytes], receive: Receive) -> bytes:
    body, more = bytearray(), int(headers.get(b"content-length", 0)) <= MOST_BYTES
    try:
        async with asyncio.timeout(_SECONDS_FOR_BODY):
            while more and len(body) <= MOST_BYTES:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise TimeoutError
                body += message.get("body", b"")
                if not message.get("more_body") and len(body) <= MOST_BYTES:
                    return bytes(body)
    except TimeoutError:
        raise _Denied(408, INVALID_REQUEST, "the request did not arrive whole") from None
    raise _Denied(413, LIMIT_EXCEEDED, f"a request may be {MOST_BYTES >> 20} MiB long")


async def _respond(send: Send, status: int, body: bytes, extra: Headers) -> None:
    described = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    headers = [*described, *extra] if body else extra
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
