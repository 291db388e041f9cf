"""Alerts, from first sight to finality."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sa

from chainsieve.findings import Finding, Verdict
from chainsieve.screening.decision import Decision
from chainsieve.service.store.database import Store, chunks
from chainsieve.service.store.tables import alerts

_ALERTS_LOCK = 0x616C657274


class AlertState(StrEnum):
    PENDING = "pending"
    """Not mined, and perhaps never to be."""
    INCLUDED = "included"
    SAFE = "safe"
    FINAL = "final"
    RETRACTED = "retracted"
    STOPPED = "stopped"
    """The guard never sent it. It may still be mined by another road."""


_UNMINED = AlertState.PENDING, AlertState.STOPPED


class Origin(StrEnum):
    GUARD = "guard"
    POOL = "pool"
    BLOCK = "block"
    ACCOUNT = "account"


class NewAlert(NamedTuple):
    finding: Finding
    origin: Origin
    hash: str | None
    block: int | None
    sender: str | None = None
    """Who sent the transaction."""

    @property
    def party(self) -> str | None:
        evidence = self.finding.evidence
        return evidence.get("watched") or evidence.get("victim")

    @property
    def key(self) -> str:
        """Equal for repeats: one transaction seen twice, or one account with the same verdict."""
        finding = self.finding
        key = f"{finding.id}:{finding.evidence['address']}:{self.hash or finding.severity}"
        # One transaction can touch several of the operator's addresses.
        return f"{key}:{self.party}" if "watched" in finding.evidence else key

    def row(self) -> dict[str, Any]:
        finding = self.finding
        return {
            "key": self.key,
            "time": time.time(),
            "rule": finding.id,
            "severity": finding.severity.value,
            "address": finding.evidence["address"],
            "hash": self.hash,
            "block": self.block,
            "state": (AlertState.PENDING if self.block is None else AlertState.INCLUDED).value,
            "origin": self.origin.value,
            "sentence": finding.sentence,
            "evidence": finding.evidence,
            "source": finding.source,
            "remedy": finding.remedy,
            "sender": self.sender,
            "party": self.party,
        }


def alerts_of(decision: Decision, origin: Origin, block: int | None = None) -> Iterator[NewAlert]:
    for finding in decision.findings:
        if finding.severity.rank >= Verdict.ELEVATED.rank:
            yield NewAlert(finding, origin, decision.request.hash, block, decision.request.signer)


def raise_alerts(store: Store, connection: sa.Connection, raised: Iterable[NewAlert]) -> None:
    """Store the new ones, and bring back retracted ones that hold again."""
    by_key = {alert.key: alert for alert in raised}
    if not by_key:
        return
    # Ids then become visible in order, so a reader that polls for newer ones misses none.
    store.lock(connection, _ALERTS_LOCK)
    new_ids: list[int] = []
    for keys in chunks(list(by_key)):
        known = sa.select(alerts.c.key, alerts.c.id, alerts.c.state).where(alerts.c.key.in_(keys))
        for key, id_, state in connection.execute(known).all():
            block = by_key.pop(key).block
            if state == AlertState.RETRACTED and block is not None:
                _move(connection, alerts.c.id == id_, AlertState.INCLUDED, block=block)
                new_ids.append(id_)
    if by_key:
        rows = [alert.row() for alert in by_key.values()]
        new_ids += connection.scalars(alerts.insert().returning(alerts.c.id), rows)
        store.count(connection, Counter(f"alerts:{row['rule']}" for row in rows))
    _announce(store, connection, "raised", new_ids)


def include(
    store: Store, connection: sa.Connection, hashes: Sequence[str | None], block: int
) -> None:
    """These transactions are now in a block, and so is what was found before they were mined."""
    # Asked by hash alone, since SQLite would rather walk every pending alert.
    sql = "SELECT id, state, origin FROM wanted CROSS JOIN alerts WHERE hash = a"
    for found in chunks(store.look_up_each(sql, zip(hashes), connection)):
        pending = [row.id for row in found if row.state in _UNMINED]
        back = [
            row.id
            for row in found
            if row.state == AlertState.RETRACTED and row.origin != Origin.BLOCK
        ]
        if pending or back:
            _move(connection, alerts.c.id.in_(pending + back), AlertState.INCLUDED, block=block)
            _announce(store, connection, "raised", back)


def stop(connection: sa.Connection, hashes: Sequence[str | None]) -> None:
    """The guard will not send these transactions."""
    for some in chunks(hashes):
        # `|| ''` keeps SQLite from walking every pending alert.
        pending = alerts.c.state + "" == AlertState.PENDING.value
        _move(connection, alerts.c.hash.in_(some) & pending, AlertState.STOPPED)


def retract(store: Store, connection: sa.Connection, block: int) -> None:
    standing = (alerts.c.block == block) & (alerts.c.state != AlertState.RETRACTED.value)
    _announce(store, connection, "retracted", _move(connection, standing, AlertState.RETRACTED))


def confirm(store: Store, safe: int, final: int) -> None:
    """Advance the alerts in blocks up to these."""
    with store.writing() as connection:
        included = alerts.c.state == AlertState.INCLUDED.value
        _move(connection, included & (alerts.c.block <= max(safe, final)), AlertState.SAFE)
        settled = (alerts.c.state == AlertState.SAFE.value) & (alerts.c.block <= final)
        _announce(store, connection, "final", _move(connection, settled, AlertState.FINAL))


def _move(
    connection: sa.Connection, which: sa.ColumnElement[bool], state: AlertState, **more: int
) -> list[int]:
    update = alerts.update().where(which).values(state=state.value, **more)
    return list(connection.scalars(update.returning(alerts.c.id)))


def _announce(store: Store, connection: sa.Connection, event: str, ids: Sequence[int]) -> None:
    for hook in store.alert_hooks:
        for some in chunks(sorted(ids)):
            hook(connection, event, some)
