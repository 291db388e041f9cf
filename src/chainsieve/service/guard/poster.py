"""POSTs to one URL over kept-alive connections.

This is on every transaction's path, where a general HTTP client costs as much as all the rules.
"""

import asyncio
import base64
from typing import cast

import httptools
import httpx

from chainsieve import __version__

_MOST_REPLY_BYTES = 256 << 20
_IDLE_SECONDS = 2  # Less than servers allow, so that none hangs up just as a call goes out.


class _Connection(asyncio.Protocol):
    """One exchange at a time. The `on_` methods are the parser's callbacks."""

    def __init__(self) -> None:
        self.transport: asyncio.Transport
        self.idle_timer: asyncio.TimerHandle | None = None
        self._parser = httptools.HttpResponseParser(self)
        self._reply: asyncio.Future[bytes] | None = None
        self._body = bytearray()
        self._ends_with_connection = True

    def exchange(self, request: bytes) -> asyncio.Future[bytes]:
        self._reply = asyncio.get_running_loop().create_future()
        self._body, self._ends_with_connection = bytearray(), True
        self.transport.write(request)
        return self._reply

    def fail(self, cause: str) -> None:
        if self._reply is not None and not self._reply.done():
            self._reply.set_exception(ConnectionError(cause))
        self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.fail("not HTTP")

    def connection_lost(self, error: Exception | None) -> None:
        if self._ends_with_connection and self._body and error is None:
            self.on_message_complete()
        self.fail("disconnected")

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() in (b"content-length", b"transfer-encoding"):
            self._ends_with_connection = False

    def on_body(self, piece: bytes) -> None:
        self._body += piece
        if len(self._body) > _MOST_REPLY_BYTES:
            self.fail("too long")

    def on_message_complete(self) -> None:
        if self._parser.get_status_code() < httpx.codes.OK:  # An interim reply.
            return
        expected = self._reply is not None and not self._reply.done()
        if self._reply is not None and expected:
            self._reply.set_result(bytes(self._body))
        self._body = bytearray()
        if not (expected and self._parser.should_keep_alive()):
            self.transport.abort()


class Poster:
    """Never follows a redirect and never repeats a request."""

    def __init__(self, url: str, seconds: float) -> None:
        target = httpx.URL(url)
        self._tls = httpx.create_ssl_context() if target.scheme == "https" else None
        self._host, self._port = target.raw_host.decode(), target.port or (443 if self._tls else 80)
        self._seconds = seconds
        self._idle: dict[_Connection, None] = {}
        lines = [
            b"POST %b HTTP/1.1" % target.raw_path,
            b"Host: " + target.netloc,
            b"User-Agent: chainsieve/" + __version__.encode(),
            b"Content-Type: application/json",
        ]
        if target.userinfo:
            credentials = f"{target.username}:{target.password}".encode()
            lines.append(b"Authorization: Basic " + base64.b64encode(credentials))
        self._head = b"\r\n".join([*lines, b"Content-Length: "])

    def close(self) -> None:
        for connection in list(self._idle):
            self._retire(connection)

    async def post(self, body: bytes) -> bytes:
        """The reply's body, whatever its status. Raises `OSError`."""
        loop = asyncio.get_running_loop()
        connection = self._reused() or await self._connect()
        timer = loop.call_later(self._seconds, connection.fail, "timed out")
        try:
            reply = await connection.exchange(b"%b%d\r\n\r\n%b" % (self._head, len(body), body))
        except asyncio.CancelledError:
            connection.transport.abort()
            raise
        finally:
            timer.cancel()
        connection.idle_timer = loop.call_later(_IDLE_SECONDS, self._retire, connection)
        self._idle[connection] = None
        return reply

    def _reused(self) -> _Connection | None:
        while self._idle:
            connection, _ = self._idle.popitem()
            if connection.idle_timer is not None:
                connection.idle_timer.cancel()
            if not connection.transport.is_closing():
                return connection
        return None

    async def _connect(self) -> _Connection:
        async with asyncio.timeout(self._seconds):
            _, connection = await asyncio.get_running_loop().create_connection(
                _Connection, self._host, self._port, ssl=self._tls
            )
        return connection

    def _retire(self, connection: _Connection) -> None:
        self._idle.pop(connection, None)
        connection.transport.abort()
