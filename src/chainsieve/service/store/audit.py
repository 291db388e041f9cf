"""The audit log."""

import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from chainsieve.screening.policy import Policy
from chainsieve.screening.screener import Decision
from chainsieve.service.store.alerts import Alert, Origin, alerts_of, raise_alerts
from chainsieve.service.store.database import Store
from chainsieve.service.store.tables import decisions, policies

GUARD = "guard"
"""The actor of every step that no reviewer took."""

_MOST_WAITING = 200_000
_BATCH = 2000


class Entry(NamedTuple):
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
    alerts: Sequence[Alert] = ()

    @classmethod
    def of(
        cls, decision: Decision, method: str, models: tuple[str, str], note: str | None = None
    ) -> "Entry":
        tx = decision.transaction
        return cls(
            time.time(),
            tx.hash,
            tx.sender,
            decision.action.value,
            note=note,
            advised=decision.advised.value,
            verdict=decision.verdict.value,
            findings=decision.findings,
            method=method,
            policy=decision.policy,
            account_model=models[0],
            contract_model=models[1],
            alerts=list(alerts_of(decision, Origin.GUARD)),
        )


_COLUMNS = Entry._fields[:-1]


def write_entries(store: Store, connection: sa.Connection, entries: Sequence[Entry]) -> None:
    if entries:
        store.insert_rows(connection, decisions, _COLUMNS, [entry[:-1] for entry in entries])
        raise_alerts(store, connection, [alert for entry in entries for alert in entry.alerts])
        store.count(connection, Counter(entry.action for entry in entries))


def save_policy(store: Store, policy: Policy) -> None:
    row = {"id": policy.id, "document": policy.document, "stored": time.time()}
    with store.writing() as connection:
        connection.execute(store.insert(policies).on_conflict_do_nothing(), row)


class AuditLog:
    """Entries that need not delay a reply. They wait in memory while the store is failing."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: deque[Entry] = deque()
        self._flushing = threading.Lock()

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def is_full(self) -> bool:
        return len(self._waiting) >= _MOST_WAITING

    def record(self, entry: Entry) -> None:
        self._waiting.append(entry)

    def flush(self) -> None:
        """Write what is waiting. Raises `StoreError`, and then keeps it."""
        with self._flushing:
            for _ in range(0, len(self._waiting), _BATCH):
                batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), _BATCH))]
                try:
                    with self._store.writing() as connection:
                        write_entries(self._store, connection, batch)
                except BaseException:
                    self._waiting.extendleft(reversed(batch))
                    raise
