"""The audit log."""

import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from chainsieve.progress import log
from chainsieve.screening.decision import Decision
from chainsieve.screening.policy import Policy
from chainsieve.service.store.alerts import NewAlert, Origin, alerts_of, raise_alerts, stop
from chainsieve.service.store.database import Store, StoreError
from chainsieve.service.store.tables import decisions, policies

GUARD = "guard"
"""The actor of every step that no reviewer took."""

_MOST_WAITING = 200_000
_BATCH = 500
_NEVER_SENT = {"reject", "rejected", "expired", "replaced", "failed"}
_LOGGED = {
    "hold": "Held",
    "held": "Held again",
    "reject": "Rejected",
    "rejected": "Rejected",
    "released": "Released",
    "failed": "Failed to release",
    "expired": "Expired:",
    "replaced": "Replaced:",
}


class NewAuditEntry(NamedTuple):
    """A row of `decisions`, and the alerts that go with it."""

    time: float
    hash: str | None
    sender: str | None
    action: str
    actor: str = GUARD
    note: str | None = None
    advised: str | None = None
    verdict: str | None = None
    findings: Any = None
    method: str | None = None
    policy: str | None = None
    account_model: str | None = None
    contract_model: str | None = None
    changes: Any = None
    alerts: Sequence[NewAlert] = ()

    @classmethod
    def of(
        cls, decision: Decision, method: str, models: tuple[str, str], note: str | None = None
    ) -> "NewAuditEntry":
        request = decision.request
        return cls(
            time.time(),
            request.hash,
            request.signer,
            decision.action.value,
            note=note,
            advised=decision.advised.value,
            verdict=decision.verdict.value,
            findings=decision.findings,
            method=method,
            policy=decision.policy,
            account_model=models[0],
            contract_model=models[1],
            changes=decision.changes,
            alerts=list(alerts_of(decision, Origin.GUARD)),
        )


_COLUMNS = NewAuditEntry._fields[:-1]


def write_entries(
    store: Store, connection: sa.Connection, entries: Sequence[NewAuditEntry]
) -> None:
    if entries:
        store.insert_rows(connection, decisions, _COLUMNS, [entry[:-1] for entry in entries])
        raise_alerts(store, connection, [alert for entry in entries for alert in entry.alerts])
        stop(connection, [entry.hash for entry in entries if entry.action in _NEVER_SENT])
        store.count(connection, Counter(entry.action for entry in entries))


def log_entries(entries: Sequence[NewAuditEntry]) -> None:
    """One line for each hold, rejection and release."""
    for entry in entries:
        if verb := _LOGGED.get(entry.action):
            who = "" if entry.actor == GUARD else f" by {entry.actor}"
            found = entry.findings if entry.advised else ()
            why = [*(f"{f.id}: {f.sentence}" for f in found[:1]), *filter(None, [entry.note])]
            said = " ".join("; ".join(why).split())[:500]
            log.info("%s %s from %s%s%s", verb, entry.hash, entry.sender, who, said and f": {said}")


def save_policy(store: Store, policy: Policy) -> None:
    row = {"id": policy.id, "document": policy.document, "stored": time.time()}
    with store.writing() as connection:
        connection.execute(store.insert(policies).on_conflict_do_nothing(), row)


class AuditLog:
    """Entries that need not delay a reply. They wait in memory while the store is failing."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: deque[NewAuditEntry] = deque()
        self._flushing = threading.Lock()

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def is_full(self) -> bool:
        return len(self._waiting) >= _MOST_WAITING

    def record(self, entry: NewAuditEntry) -> None:
        self._waiting.append(entry)
        log_entries([entry])

    def flush(self) -> None:
        """Write what is waiting. Raises `StoreError`, and then keeps it."""
        with self._flushing:
            left, size = len(self._waiting), _BATCH
            while left:
                batch = [self._waiting[at] for at in range(min(left, size))]
                try:
                    with self._store.writing() as connection:
                        write_entries(self._store, connection, batch)
                except Exception as error:
                    if isinstance(error, StoreError) and not error.is_permanent:
                        raise
                    if len(batch) > 1:  # No single entry may keep the others out.
                        size = len(batch) // 2
                        continue
                    self._write_bare(batch[0], error)
                for _ in batch:
                    self._waiting.popleft()
                left, size = left - len(batch), min(2 * size, _BATCH)

    def _write_bare(self, entry: NewAuditEntry, error: Exception) -> None:
        log.error("The audit entry on %s is stored without its details: %s", entry.hash, error)
        note = "its details could not be stored"
        bare = NewAuditEntry(
            entry.time, entry.hash or "", entry.sender, entry.action, entry.actor, note
        )
        with self._store.writing() as connection:
            write_entries(self._store, connection, [bare])
