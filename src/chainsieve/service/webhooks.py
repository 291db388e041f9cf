"""Alerts posted to other systems, signed as the Standard Webhooks specification describes.

A delivery is queued in the transaction that raises its alert, and leaves the queue only once the
receiver has accepted it. So none is lost, and one may arrive twice.
"""

import base64
import hmac
import secrets
import ssl
import threading
import time
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from http import HTTPStatus
from typing import Any, NamedTuple

import httpx
import msgspec
import sqlalchemy as sa
from pydantic import BaseModel, Field

from chainsieve.errors import InputError, ServiceError
from chainsieve.findings import Verdict
from chainsieve.progress import log
from chainsieve.service.refusals import ConflictError, NotFoundError
from chainsieve.service.store.console_tables import deliveries, webhooks
from chainsieve.service.store.database import Store
from chainsieve.service.store.records import Alert, Severity
from chainsieve.service.store.tables import alerts

FIRST_PAUSE_SECONDS = 1.0

_SECRET_PREFIX = "whsec_"
_LONGEST_PAUSE_SECONDS = 300
_LONGEST_ASKED_PAUSE_SECONDS = 86_400
_REQUEST_SECONDS = 15
_TURN_SECONDS = 5
_LEASE_SECONDS = 60
_BATCH = 500
_WORKING: dict[str, Any] = {"failures": 0, "problem": None, "paused_until": 0}
_WEBHOOKS_LOCK = 0x686F6F6B


class Webhook(BaseModel):
    id: int
    host: str = Field(description="The rest of the URL is not shown, as it often holds a key.")
    severity: Severity
    created: float
    waiting: int
    problem: str | None
    gone: float | None = Field(description="When the receiver answered 410, which ended it.")


def add_webhook(store: Store, url: str, severity: Severity) -> tuple[int, str]:
    """The new webhook's id and signing secret."""
    try:
        parsed = httpx.URL(url.strip())
        usable = parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 1) < 65_536
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise InputError("a webhook's URL must look like https://HOST/PATH")
    secret = _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    row = {"url": str(parsed), "secret": secret, "severity": severity, "created": time.time()}
    insert = webhooks.insert().values(**row, failures=0, paused_until=0).returning(webhooks.c.id)
    with store.writing() as connection:
        store.lock(connection, _WEBHOOKS_LOCK)
        same = webhooks.c.url == row["url"]
        connection.execute(webhooks.delete().where(same, webhooks.c.gone.is_not(None)))
        if first := connection.scalar(sa.select(webhooks.c.id).where(same)):
            raise ConflictError(f"webhook {first} has this URL already: remove it to change it")
        return connection.execute(insert).scalar_one(), secret


def remove_webhook(store: Store, id_: int) -> None:
    with store.writing() as connection:
        if not connection.execute(webhooks.delete().filter_by(id=id_)).rowcount:
            raise NotFoundError(f"there is no webhook {id_}")
        connection.execute(deliveries.delete().filter_by(webhook=id_))


def list_webhooks(store: Store) -> list[Webhook]:
    waiting = sa.select(sa.func.count()).where(deliveries.c.webhook == webhooks.c.id)
    with store.reading() as connection:
        select = sa.select(webhooks, waiting.scalar_subquery().label("waiting")).order_by("id")
        rows = connection.execute(select).mappings().all()
    return [Webhook(**row, host=httpx.URL(row["url"]).netloc.decode()) for row in rows]


def enqueue(connection: sa.Connection, event: str, ids: Sequence[int]) -> None:
    """The store's alert hook."""
    hooks = connection.execute(
        sa.select(webhooks.c.id, webhooks.c.severity).filter_by(gone=None)
    ).all()
    if not hooks:
        return
    now, rows = time.time(), []
    times = {"time": now, "timestamp": datetime.fromtimestamp(now, UTC)}
    for row in connection.execute(alerts.select().where(alerts.c.id.in_(ids)).order_by("id")):
        alert = Alert.model_validate(row)
        payload = {"type": f"alert.{event}", **times, "data": alert.model_dump(mode="json")}
        body = msgspec.json.encode(payload).decode()
        rows += [
            {"webhook": hook, "message": f"msg_{uuid.uuid4().hex}", "body": body, "due": now}
            for hook, least in hooks
            if alert.severity.rank >= Verdict(least).rank
        ]
    if rows:
        connection.execute(deliveries.insert(), rows)


def _signed_headers(secret: str, message: str, body: str) -> dict[str, str]:
    stamp = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{message}.{stamp}.{body}".encode(), "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": message,
        "webhook-timestamp": stamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


class _FailedDelivery(NamedTuple):
    problem: str
    asked_pause: float = 0
    is_gone: bool = False


class WebhookSender:
    """Sends what is due, each webhook's in a thread of its own, so that none waits for another.

    Of several guards on one store, one at a time serves a webhook.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._name = store, uuid.uuid4().hex
        self._threads: dict[int, threading.Thread] = {}

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()  # It takes 20 ms, and obeys SSL_CERT_FILE.

    def deliver(self) -> None:
        self._threads = {id_: each for id_, each in self._threads.items() if each.is_alive()}
        now = time.time()
        has_due = sa.exists().where(deliveries.c.webhook == webhooks.c.id, deliveries.c.due <= now)
        with self._store.reading() as connection:
            ready = webhooks.select().where(webhooks.c.paused_until <= now, has_due)
            hooks = connection.execute(ready.filter_by(gone=None)).all()
        for hook in hooks:
            if hook.id not in self._threads and self._lease(hook, _LEASE_SECONDS):
                self._threads[hook.id] = threading.Thread(
                    target=self._serve, args=(hook,), name=f"webhook {hook.id}", daemon=True
                )
                self._threads[hook.id].start()

    def _lease(self, hook: Any, seconds: float) -> bool:
        return self._store.lease(f"webhook {hook.id}", self._name, seconds)

    def _serve(self, hook: Any) -> None:
        try:
            self._take_turn(hook)
            self._lease(hook, 0)
        except (ServiceError, OSError) as error:  # What it did not record is sent again.
            log.warning("Webhook %d: %s", hook.id, error)

    def _take_turn(self, hook: Any) -> None:
        queue = deliveries.select().filter_by(webhook=hook.id).order_by("due", "id").limit(_BATCH)
        with self._store.reading() as connection:
            waiting = connection.execute(queue).all()
        end, sent, failure = time.monotonic() + _TURN_SECONDS, 0, None
        with httpx.Client(timeout=_REQUEST_SECONDS, verify=self._tls) as client:
            while sent < len(waiting) and time.monotonic() < end:
                if failure := _post(client, hook, waiting[sent]):
                    break
                sent += 1
        state = _after_failure(failure, 0 if sent else hook.failures) if failure else _WORKING
        with self._store.writing() as connection:
            done = [delivery.id for delivery in waiting[:sent]]
            connection.execute(deliveries.delete().where(deliveries.c.id.in_(done)))
            connection.execute(webhooks.update().filter_by(id=hook.id).values(state))
            if failure and failure.is_gone:
                connection.execute(deliveries.delete().filter_by(webhook=hook.id))
                log.warning("Webhook %d answered 410, and gets no more alerts", hook.id)
            elif failure:  # To the back, so that one the receiver dislikes cannot stop the rest.
                refused = deliveries.update().filter_by(id=waiting[sent].id)
                connection.execute(refused.values(due=time.time()))


def _after_failure(failure: _FailedDelivery, earlier: int) -> dict[str, Any]:
    now = time.time()
    pause = min(FIRST_PAUSE_SECONDS * 2 ** min(earlier, 20), _LONGEST_PAUSE_SECONDS)
    return {
        "failures": earlier + 1,
        "problem": failure.problem,
        "paused_until": now + max(pause, min(failure.asked_pause, _LONGEST_ASKED_PAUSE_SECONDS)),
        "gone": now if failure.is_gone else None,
    }


def _post(client: httpx.Client, hook: Any, delivery: Any) -> _FailedDelivery | None:
    """The reply's body is never read."""
    headers = _signed_headers(hook.secret, delivery.message, delivery.body)
    try:
        with client.stream("POST", hook.url, content=delivery.body, headers=headers) as response:
            if response.is_success:
                return None
            status, pause = response.status_code, _seconds(response.headers.get("retry-after", "0"))
            return _FailedDelivery(f"HTTP {status}", pause, status == HTTPStatus.GONE)
    except (httpx.HTTPError, UnicodeError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return _FailedDelivery("its certificate is not trusted: see SSL_CERT_FILE")
        return _FailedDelivery(f"no answer ({type(error).__name__})")


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds or a date."""
    try:
        if retry_after.isdecimal():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
