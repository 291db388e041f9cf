"""POSTs to one URL over kept-alive connections, from threads or from an event loop.

This is on every transaction's path, where a general HTTP client costs as much as all the rules.
No redirect is followed, no request is repeated, and no proxy is read from the environment.
"""

import asyncio
import base64
import re
import select
import socket
import time
import zlib
from contextlib import suppress
from typing import cast

import httptools
import httpx

from chainsieve import __version__
from chainsieve.errors import InputError

_MOST_REPLY_BYTES = 256 << 20
_IDLE_SECONDS = 2  # Less than servers allow, so that none hangs up just as a call goes out.
_SHORTEST_KEY = 6


class NoResponse(Exception):
    """The exchange broke off. The text names the cause, and never the URL."""

    def __init__(self, cause: str | OSError, *, sent: bool) -> None:
        if isinstance(cause, OSError):
            cause = "timed out" if isinstance(cause, TimeoutError) else type(cause).__name__
        super().__init__(cause)
        self.sent = sent
        """Whether the server may have received the request."""


class Endpoint:
    """A node's URL, which often holds an API key."""

    def __init__(self, url: str) -> None:
        try:
            target = httpx.URL(url.strip())
        except httpx.InvalidURL:
            target = httpx.URL()
        if target.scheme not in ("http", "https") or not target.host:
            raise InputError("the node's URL must start with http:// or https://")
        self.url = str(target)
        self.name = target.netloc.decode()
        """Host and port, which are safe to show."""
        self.tls = httpx.create_ssl_context() if target.scheme == "https" else None
        self.host, self.port = target.raw_host.decode(), target.port or (443 if self.tls else 80)
        login = base64.b64encode(f"{target.username}:{target.password}".encode())
        lines = [
            b"POST %b HTTP/1.1" % target.raw_path,
            b"Host: " + target.netloc,
            b"User-Agent: chainsieve/" + __version__.encode(),
            b"Content-Type: application/json",
            *([b"Authorization: Basic " + login] if target.userinfo else []),
            *([b"Accept-Encoding: gzip"] if self.tls else []),  # Only a far node is worth it.
        ]
        self._head = b"\r\n".join([*lines, b"Content-Length: "])
        written = (target.raw_path + b"/" + target.userinfo).decode()
        parts = {*re.split("[/?&=:]", written), *target.path.split("/"), *target.params.values()}
        keys = {part for part in (*parts, login.decode()) if len(part) >= _SHORTEST_KEY}
        self._keys = sorted(keys | {target.password} - {""}, key=len, reverse=True)

    def request(self, body: bytes) -> bytes:
        return b"%b%d\r\n\r\n%b" % (self._head, len(body), body)

    def redact(self, text: str) -> str:
        """The text without any part of the URL that could be a key."""
        for key in self._keys:
            text = text.replace(key, "...")
        return text


class Response:
    """One response, read piece by piece. The `on_` methods are the parser's callbacks."""

    def __init__(self) -> None:
        self.status = 0
        """Zero until the response is whole."""
        self.body = b""
        self.headers: dict[bytes, bytes] = {}
        self.keeps_alive = False
        self._pieces: list[bytes] = []
        self._size = 0
        self._parser = httptools.HttpResponseParser(self)

    def feed(self, data: bytes) -> None:
        """Take what has arrived; no bytes mean that the server hung up. Raises `NoResponse`."""
        self._size += len(data)
        if self._size > _MOST_REPLY_BYTES:
            raise NoResponse("too long", sent=True)
        try:
            if data:
                self._parser.feed_data(data)
            elif self._pieces and not self.headers.keys() & _FRAMING:
                self.on_message_complete()
            else:
                raise NoResponse("disconnected", sent=True)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade, zlib.error):
            raise NoResponse("not HTTP", sent=True) from None
        if self.status:
            del self._parser  # It points back here, and the body should not wait for a collection.

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.lower()] = value

    def on_body(self, piece: bytes) -> None:
        self._pieces.append(piece)

    def on_message_begin(self) -> None:
        self.keeps_alive = False  # After a reply too many, the connection cannot be trusted.

    def on_message_complete(self) -> None:
        if self.status or (status := self._parser.get_status_code()) < httpx.codes.OK:
            return
        self.body = b"".join(self._pieces)
        if self.headers.get(b"content-encoding") == b"gzip":
            self.body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(
                self.body, _MOST_REPLY_BYTES
            )
        self.status, self.keeps_alive = status, self._parser.should_keep_alive()


_FRAMING = {b"content-length", b"transfer-encoding"}


class Poster:
    """For threads, which may share it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._idle: list[tuple[socket.socket, float]] = []
        self._busy: set[socket.socket] = set()
        self._closed = False

    def close(self) -> None:
        """Also ends the exchanges that other threads are waiting on."""
        self._closed = True
        for connection in self._busy.copy():
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    def post(self, body: bytes, deadline: float) -> Response:
        """The response, whatever its status, by `deadline` on the monotonic clock."""
        response = Response()
        try:
            _seconds_until(deadline)
            connection = self._reused() or self._connect(deadline)
        except OSError as error:
            raise NoResponse(error, sent=False) from None
        self._busy.add(connection)
        try:
            if self._closed:
                raise NoResponse("shutting down", sent=False)
            connection.settimeout(_seconds_until(deadline))
            connection.sendall(self._endpoint.request(body))
            while not response.status:
                connection.settimeout(_seconds_until(deadline))
                response.feed(connection.recv(65536))
        except OSError as error:
            raise NoResponse(error, sent=True) from None
        finally:
            self._busy.discard(connection)
            if response.keeps_alive and not self._closed:
                self._idle.append((connection, time.monotonic()))
            else:
                connection.close()
        return response

    def _reused(self) -> socket.socket | None:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                hang_up = select.poll()
                hang_up.register(connection, select.POLLIN)
                if time.monotonic() - since < _IDLE_SECONDS and not hang_up.poll(0):
                    return connection
                connection.close()
        return None

    def _connect(self, deadline: float) -> socket.socket:
        to = self._endpoint
        connection = socket.create_connection((to.host, to.port), _seconds_until(deadline))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return to.tls.wrap_socket(connection, server_hostname=to.host) if to.tls else connection


def _seconds_until(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


class _Connection(asyncio.Protocol):
    """One exchange at a time."""

    def __init__(self) -> None:
        self.transport: asyncio.Transport
        self.idle_timer: asyncio.TimerHandle | None = None
        self._awaited: asyncio.Future[Response] | None = None

    def exchange(self, request: bytes) -> asyncio.Future[Response]:
        self._response, self._awaited = Response(), asyncio.get_running_loop().create_future()
        self.transport.write(request)
        return self._awaited

    def fail(self, cause: str) -> None:
        if self._awaited is not None and not self._awaited.done():
            self._awaited.set_exception(NoResponse(cause, sent=True))
        self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._awaited is None or self._awaited.done():
            return self.transport.abort()
        try:
            self._response.feed(data)
        except NoResponse as error:
            return self.fail(str(error))
        if self._response.status:
            self._awaited.set_result(self._response)
            if not self._response.keeps_alive:
                self.transport.abort()
        return None

    def connection_lost(self, error: Exception | None) -> None:
        if error is None:
            self.data_received(b"")
        self.fail("disconnected")


class AsyncPoster:
    """For one event loop."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._idle: dict[_Connection, None] = {}
        self._busy: set[_Connection] = set()

    def close(self) -> None:
        """Also ends the exchanges that are under way."""
        for connection in [*self._idle, *self._busy]:
            self._retire(connection)

    async def post(self, body: bytes, seconds: float) -> Response:
        """The response, whatever its status. Raises `NoResponse`."""
        loop = asyncio.get_running_loop()
        connection = self._reused() or await self._connect(seconds)
        timer = loop.call_later(seconds, connection.fail, "timed out")
        self._busy.add(connection)
        try:
            response = await connection.exchange(self._endpoint.request(body))
        except asyncio.CancelledError:
            connection.transport.abort()
            raise
        finally:
            timer.cancel()
            self._busy.discard(connection)
        connection.idle_timer = loop.call_later(_IDLE_SECONDS, self._retire, connection)
        self._idle[connection] = None
        return response

    def _reused(self) -> _Connection | None:
        while self._idle:
            connection, _ = self._idle.popitem()
            if connection.idle_timer is not None:
                connection.idle_timer.cancel()
            if not connection.transport.is_closing():
                return connection
        return None

    async def _connect(self, seconds: float) -> _Connection:
        to = self._endpoint
        try:
            async with asyncio.timeout(seconds):
                _, connection = await asyncio.get_running_loop().create_connection(
                    _Connection, to.host, to.port, ssl=to.tls
                )
        except OSError as error:
            raise NoResponse(error, sent=False) from None
        return connection

    def _retire(self, connection: _Connection) -> None:
        self._idle.pop(connection, None)
        connection.transport.abort()
