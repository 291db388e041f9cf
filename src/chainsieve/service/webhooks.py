"""Alerts posted to other systems, signed as the Standard Webhooks specification describes.

A delivery is queued in the transaction that raises its alert, and leaves the queue only once the
receiver has accepted it. So none is lost, and one may arrive twice.
"""

import base64
import hmac
import secrets
import time
import uuid
from collections.abc import Sequence
from typing import Any

import httpx
import msgspec
import sqlalchemy as sa
from pydantic import BaseModel, Field

from chainsieve.errors import InputError
from chainsieve.findings import Verdict
from chainsieve.service.refusals import NotFoundError
from chainsieve.service.store.console_tables import deliveries, webhooks
from chainsieve.service.store.database import Store
from chainsieve.service.store.records import Alert, Severity
from chainsieve.service.store.tables import alerts

FIRST_PAUSE_SECONDS = 1.0

_SECRET_PREFIX = "whsec_"
_LONGEST_PAUSE_SECONDS = 300
_REQUEST_SECONDS = 10
_TURN_SECONDS = 5
_LEASE_SECONDS = 60
_BATCH = 500


class Webhook(BaseModel):
    id: int
    host: str = Field(description="The rest of the URL is not shown, as it often holds a key.")
    severity: Severity
    created: float
    waiting: int
    problem: str | None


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
    hooks = connection.execute(sa.select(webhooks.c.id, webhooks.c.severity)).all()
    if not hooks:
        return
    now, rows = time.time(), []
    for row in connection.execute(alerts.select().where(alerts.c.id.in_(ids)).order_by("id")):
        alert = Alert.model_validate(row)
        payload = {"type": f"alert.{event}", "time": now, "data": alert.model_dump(mode="json")}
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


class Courier:
    """Sends what is due. Of several guards on one store, one at a time serves a webhook."""

    def __init__(self, store: Store) -> None:
        self._store, self._name = store, uuid.uuid4().hex

    def deliver(self) -> None:
        now = time.time()
        has_due = sa.exists().where(deliveries.c.webhook == webhooks.c.id, deliveries.c.due <= now)
        with self._store.reading() as connection:
            ready = webhooks.select().where(webhooks.c.paused_until <= now, has_due)
            hooks = connection.execute(ready).all()
        for hook in hooks:
            if self._store.lease(f"webhook {hook.id}", self._name, _LEASE_SECONDS):
                try:
                    self._take_turn(hook)
                finally:
                    self._store.lease(f"webhook {hook.id}", self._name, 0)

    def _take_turn(self, hook: Any) -> None:
        queue = deliveries.select().filter_by(webhook=hook.id).order_by("due", "id").limit(_BATCH)
        with self._store.reading() as connection:
            waiting = connection.execute(queue).all()
        end, sent, problem = time.monotonic() + _TURN_SECONDS, 0, None
        with httpx.Client(timeout=_REQUEST_SECONDS) as client:
            while sent < len(waiting) and time.monotonic() < end:
                if problem := _post(client, hook, waiting[sent]):
                    break
                sent += 1
        now = time.time()
        failures = (0 if sent else hook.failures) + 1 if problem else 0
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(failures - 1, 20), _LONGEST_PAUSE_SECONDS)
        state = {
            "failures": failures,
            "problem": problem,
            "paused_until": now + pause * bool(problem),
        }
        with self._store.writing() as connection:
            done = [delivery.id for delivery in waiting[:sent]]
            connection.execute(deliveries.delete().where(deliveries.c.id.in_(done)))
            connection.execute(webhooks.update().filter_by(id=hook.id).values(state))
            if problem:  # To the back, so that one the receiver dislikes cannot stop the rest.
                refused = deliveries.update().filter_by(id=waiting[sent].id)
                connection.execute(refused.values(due=now))


def _post(client: httpx.Client, hook: Any, delivery: Any) -> str | None:
    """Why the delivery failed, if it did. The reply's body is never read."""
    headers = _signed_headers(hook.secret, delivery.message, delivery.body)
    try:
        with client.stream("POST", hook.url, content=delivery.body, headers=headers) as response:
            return None if response.is_success else f"HTTP {response.status_code}"
    except (httpx.HTTPError, UnicodeError) as error:
        return f"no answer ({type(error).__name__})"
