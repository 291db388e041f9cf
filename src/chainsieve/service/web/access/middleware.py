"""What every request passes before it reaches a route: identity, origin, rate and size."""

import time
from collections.abc import Callable, Collection

from cachetools import LRUCache, TTLCache
from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chainsieve.errors import ServiceError
from chainsieve.service.origins import PREFLIGHT, cors_headers, origin_is_allowed
from chainsieve.service.store.database import Store
from chainsieve.service.web.access.tokens import Role, User, user_of_session, user_of_token

REQUESTS_PER_SECOND = 500
BURST = 5_000
BODY_BYTES = 4 << 20
UPLOAD_BYTES = 64 << 20

_OPEN_PATHS = ("/healthz", "/readyz", "/sign-in", "/console.css", "/console.js", "/icon.svg")
_UPLOAD_PATHS = ("/api/v1/histories", "/api/v1/models", "/check/history")
_SCREENING_PATHS = ("/api/v1/transactions", "/api/v1/requests")
_READING = ("GET", "HEAD")
_TRUSTED_SECONDS = 1.0
_REMEMBERED = 10_000

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; "
    "base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}

Refuse = Callable[[Request, HTTPException], Response]


def session_cookie(request: Request) -> str:
    """The cookie's name. Browsers share cookies between ports, so it holds the port."""
    return f"chainsieve-{request.url.port or 0}"


class AccessControl:
    """ASGI middleware. A route that it does not know as open needs a token."""

    def __init__(
        self, app: ASGIApp, store: Store, origins: Collection[str], refuse: Refuse
    ) -> None:
        self._app, self._store, self._origins, self._refuse = app, store, origins, refuse
        self._known: TTLCache[tuple[bool, str], User] = TTLCache(_REMEMBERED, _TRUSTED_SECONDS)
        self._busy_until: LRUCache[str, float] = LRUCache(_REMEMBERED)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        request = Request(scope)
        cors = self._cors(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                message["headers"] = [*headers.raw, *cors]
            await send(message)

        request.state.user = None
        app = self._app
        try:
            if cors and request.method == "OPTIONS":  # A browser sends no token with these.
                app, cors = Response(status_code=204), cors + PREFLIGHT
            else:
                await self._admit(request)
                receive = _limited(request, receive)
        except HTTPException as refusal:
            app = self._refuse(request, refusal)
        await app(scope, receive, send_with_headers)

    def _cors(self, request: Request) -> list[tuple[bytes, bytes]]:
        """Pages on an allowed origin may ask for screening, and for nothing else."""
        origin, host = request.headers.get("origin"), request.headers.get("host", "")
        if origin is None or request.scope["path"] not in _SCREENING_PATHS:
            return []
        allowed = origin_is_allowed(origin, host, self._origins)
        return cors_headers(origin.encode("latin-1")) if allowed else []

    async def _admit(self, request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        by_token = scheme.lower() == "bearer"
        is_open = request.scope["path"] in _OPEN_PATHS
        secret = token.strip() if by_token else request.cookies.get(session_cookie(request))
        reading = request.method in _READING
        user = await self._identify(secret, by_token, reading) if secret and not is_open else None
        request.state.user = user
        self._pace(user.name if user else f"from {request.client and request.client.host}")
        if user is None and not is_open:
            problem = "a valid token is needed: send it as `Authorization: Bearer TOKEN`"
            raise HTTPException(401, problem, {"www-authenticate": "Bearer"})
        if user and not user.may(Role.READ_ONLY) and request.scope["path"] not in _SCREENING_PATHS:
            raise HTTPException(403, f"this token is only for {' and '.join(_SCREENING_PATHS)}")
        if not (reading or by_token or _is_same_origin(request)):
            raise HTTPException(403, "the request did not come from this console's own pages")

    async def _identify(self, secret: str, by_token: bool, reading: bool) -> User | None:
        """Reads trust a recent answer for a moment. Whatever changes something asks the store."""
        if reading and (user := self._known.get((by_token, secret))):
            return user
        try:
            find = user_of_token if by_token else user_of_session
            user = await run_in_threadpool(find, self._store, secret)
        except ServiceError:
            raise HTTPException(503, "the store is failing, so no token can be checked") from None
        if user:
            self._known[by_token, secret] = user
        return user

    def _pace(self, caller: str) -> None:
        now = time.monotonic()
        busy_until = max(self._busy_until.get(caller, now), now) + 1 / REQUESTS_PER_SECOND
        if busy_until - now > BURST / REQUESTS_PER_SECOND:
            problem = f"over {REQUESTS_PER_SECOND} requests a second: send addresses in bulk"
            raise HTTPException(429, problem, {"retry-after": "1"})
        self._busy_until[caller] = busy_until


def _is_same_origin(request: Request) -> bool:
    """The CSRF check. No page can set or suppress either header."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin", "").partition("://")[2]
    return bool(origin) and origin == request.headers.get("host")


def _limited(request: Request, receive: Receive) -> Receive:
    room = UPLOAD_BYTES if request.scope["path"] in _UPLOAD_PATHS else BODY_BYTES
    refusal = HTTPException(413, f"the request is larger than {room >> 20} MiB")
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and float(stated) > room:
        raise refusal

    async def counting() -> Message:
        nonlocal room
        message = await receive()
        if (room := room - len(message.get("body", b""))) < 0:
            raise refusal
        return message

    return counting
