"""One client's WebSocket. Calls take the same road as over HTTP; subscriptions get a socket."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import httpx
from starlette.types import Receive, Send
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from chainsieve.errors import InputError
from chainsieve.service.guard.dispatch import Guard
from chainsieve.service.guard.messages import UNAVAILABLE, Refusal, RpcCall
from chainsieve.service.guard.upstream import without_keys
from chainsieve.transport import Endpoint

_MOST_AT_ONCE = 64
_MOST_EVENT_BYTES = 64 << 20
_TRY_AGAIN_LATER = 1013


def socket_urls(node_url: str) -> list[str]:
    """Where a node's WebSocket may be: on its HTTP port, or, for geth and reth, on the next."""
    url = httpx.URL("ws" + node_url.removeprefix("http"))
    return [str(url), str(url.copy_with(port=8546))] if url.port == 8545 else [str(url)]


class NodeSocket:
    """The node's side of subscriptions."""

    def __init__(self, urls: list[str]) -> None:
        if not urls[0].startswith(("ws://", "wss://")):
            raise InputError("the node's WebSocket URL must start with ws:// or wss://")
        self._urls, self._endpoint = urls, Endpoint("http" + urls[0].removeprefix("ws"))

    async def connect(self) -> ClientConnection:
        *first, last = (connect(url, max_size=_MOST_EVENT_BYTES, proxy=None) for url in self._urls)
        for attempt in first:
            with suppress(WebSocketException, OSError):
                return await attempt
        return await last

    def for_client(self, message: bytes) -> str:
        if b'"error"' in message:
            message = without_keys(self._endpoint, message)
        return message.decode(errors="replace")


class Connection:
    def __init__(self, guard: Guard, socket: NodeSocket, receive: Receive, send: Send) -> None:
        self._guard, self._socket, self._receive, self._send = guard, socket, receive, send
        self._node: ClientConnection | None = None
        self._connecting = asyncio.Lock()
        self._room = asyncio.Semaphore(_MOST_AT_ONCE)
        self._tasks: set[asyncio.Task[None]] = set()
        self._open = True

    async def run(self) -> None:
        await self._send({"type": "websocket.accept"})
        try:
            while (message := await self._receive())["type"] != "websocket.disconnect":
                if message["type"] == "websocket.receive":
                    await self._room.acquire()
                    self._start(
                        self._answer(message.get("bytes") or (message.get("text") or "").encode())
                    )
        finally:
            self._open = False
            async with self._connecting:
                if self._node is not None:
                    await self._node.close()
            # A transaction that is on record as forwarded must still go out.
            await asyncio.gather(*self._tasks)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, body: bytes) -> None:
        try:
            if reply := (await self._guard.answer(body, self._subscribe)).body:
                await self._tell({"type": "websocket.send", "text": reply.decode(errors="replace")})
        finally:
            self._room.release()

    async def _tell(self, message: dict[str, object]) -> None:
        if self._open:
            with suppress(OSError):  # The client has gone.
                await self._send(message)

    async def _subscribe(self, call: RpcCall) -> None:
        try:
            async with self._connecting:
                if not self._open:
                    return
                if self._node is None:
                    self._node = await self._socket.connect()
                    self._start(self._relay(self._node))
            await self._node.send(call.encoded().decode(errors="replace"))
        except (WebSocketException, OSError, ValueError):
            raise Refusal(
                UNAVAILABLE, "the node's WebSocket did not answer (see --node-ws)"
            ) from None

    async def _relay(self, node: ClientConnection) -> None:
        with suppress(WebSocketException):
            while True:
                text = self._socket.for_client(await node.recv(decode=False))
                await self._tell({"type": "websocket.send", "text": text})
        # Its subscriptions are gone. Hanging up is how a client learns to make them again.
        await self._tell({"type": "websocket.close", "code": _TRY_AGAIN_LATER})
        self._open = False
