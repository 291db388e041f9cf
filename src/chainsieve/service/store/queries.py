"""Paged lists of stored rows. Pages go by id, so each costs the same however deep it lies."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Annotated, Any, ClassVar, Generic, Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field

from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Verdict
from chainsieve.service.refusals import NotFoundError
from chainsieve.service.store import records, tables
from chainsieve.service.store.alerts import AlertState
from chainsieve.service.store.database import Store
from chainsieve.service.store.holds import HoldState
from chainsieve.service.store.records import Address, Hash, Id, LabelName, Page, R, Severity

Condition = sa.ColumnElement[bool]

MOST_ITEMS = 1_000

_ALERT_PARTIES = "address", "sender", "party"

# One step along the index for each rule, where DISTINCT would read all of it.
_RULES_SEEN = """
WITH RECURSIVE seen(rule) AS (
    SELECT min(rule) FROM alerts
    UNION ALL
    SELECT (SELECT min(rule) FROM alerts WHERE rule > seen.rule) FROM seen WHERE rule IS NOT NULL
) SELECT rule FROM seen WHERE rule IS NOT NULL
"""


def rules_seen(store: Store) -> list[str]:
    """The rules that have raised an alert."""
    return [rule for (rule,) in store.look_up(_RULES_SEEN)]


class RecordQuery(BaseModel, Generic[R]):
    """A page's bounds. Each further field of a subclass filters the column of its name."""

    table: ClassVar[sa.Table]
    record: ClassVar[type[Any]]
    selective: ClassVar[tuple[str, ...]] = ()
    """Filters that leave few rows, best first."""

    before: Id | None = Field(
        default=None, description="Only ids below this. The newest come first."
    )
    after: Id | None = Field(
        default=None, description="Only ids above this. The oldest come first."
    )
    limit: int = Field(default=50, ge=1, le=MOST_ITEMS)

    def page(self, store: Store) -> Page[R]:
        key = self.table.c.id
        order = key.desc() if self.after is None else key.asc()
        bounds = [key < self.before] if self.before is not None else []
        bounds += [key > self.after] if self.after is not None else []
        ids = sa.select(key).where(*bounds).order_by(order).limit(self.limit + 1)
        parts = [sa.select(ids.where(*part).subquery()) for part in self._alternatives(store)]
        columns = [self.table.c[name] for name in self.record.model_fields]
        wanted = key.in_(sa.union_all(*parts)) if parts else sa.false()
        with store.reading() as connection:
            select = sa.select(*columns).where(wanted).order_by(order).limit(self.limit + 1)
            rows = connection.execute(select).all()
        items = [self.record.model_validate(row) for row in rows[: self.limit]]
        return Page(items=items, next=items[-1].id if len(rows) > self.limit else None)

    def pages(self, store: Store) -> Iterator[list[R]]:
        """Every page from this one on, whatever the limit."""
        query = self.model_copy(update={"limit": MOST_ITEMS})
        while True:
            page = query.page(store)
            yield page.items
            if page.next is None:
                return
            query = query.model_copy(
                update={"before" if self.after is None else "after": page.next}
            )

    def first(self, store: Store) -> R | None:
        return next(iter(self.page(store).items), None)

    def _filters(self) -> dict[str, Any]:
        return self.model_dump(
            mode="json", exclude=set(RecordQuery.model_fields), exclude_none=True
        )

    def _alternatives(self, store: Store) -> list[list[Condition]]:
        return [self._conditions(self._filters())]

    def _conditions(self, filters: dict[str, Any]) -> list[Condition]:
        # A planner without statistics may walk a wide filter's index. `|| ''` rules that out.
        leading = next((name for name in self.selective if filters.get(name)), None)
        columns = self.table.c
        return [
            (columns[name] if leading in (None, name) else columns[name] + "") == value
            if value is not None
            else (columns[name] + "").is_(None)
            for name, value in filters.items()
        ]


class HoldQuery(RecordQuery[records.Hold]):
    table, record, selective = tables.holds, records.Hold, ("hash", "sender")

    state: HoldState | None = None
    sender: Address | None = None
    hash: Hash | None = None


class AlertQuery(RecordQuery[records.Alert]):
    table, record, selective = tables.alerts, records.Alert, ("hash", *_ALERT_PARTIES, "review")

    rule: Annotated[str, Field(pattern=r"^[a-z0-9-]{1,64}$")] | None = None
    severity: Severity | None = None
    state: AlertState | None = None
    review: Literal["open", "confirmed", "overturned"] | None = None
    address: Address | None = Field(default=None, description="Its subject, sender or victim.")
    hash: Hash | None = None

    def _alternatives(self, store: Store) -> list[list[Condition]]:
        filters = self._filters() | ({"review": None} if self.review == "open" else {})
        if address := filters.pop("address", None):
            return [self._conditions(filters | {role: address}) for role in _ALERT_PARTIES]
        given = [name for name in ("rule", "severity", "state") if name in filters]
        if len(given) != 2 or any(map(filters.get, self.selective)):
            return [self._conditions(filters)]
        # No index has just these two. With each value of the third, the index of all three serves.
        kinds = product(
            [self.rule] if self.rule else rules_seen(store),
            [self.severity] if self.severity else ["elevated", "high"],
            [self.state] if self.state else AlertState,
        )
        return [
            self._conditions(filters | {"rule": rule, "severity": severity, "state": state.value})
            for rule, severity, state in kinds
        ]


class ContractQuery(RecordQuery[records.Contract]):
    table, record, selective = tables.contracts, records.Contract, ("address",)

    verdict: Verdict | None = None
    address: Address | None = None


class LabelQuery(RecordQuery[records.Label]):
    table, record = tables.labels, records.Label

    label: LabelName | None = None
    address: Address | None = None

    def _filters(self) -> dict[str, Any]:
        stored = {"label": int(self.label is LabelName.FRAUD)} if self.label else {}
        return super()._filters() | stored


class WatchedQuery(RecordQuery[records.WatchedAddress]):
    table, record = tables.watched, records.WatchedAddress

    address: Address | None = None


class AuditQuery(RecordQuery[records.AuditEntry]):
    table, record = tables.decisions, records.AuditEntry

    hash: Hash | Address | None = None


class ListEntry(records.Record):
    """An address on a list. Its id is its place there."""

    address: str
    note: str
    date: str


class ListQuery(BaseModel):
    after: Id = Field(default=0, description="Only ids above this.")
    limit: int = Field(default=50, ge=1, le=MOST_ITEMS)

    def page(self, lists: AddressLists, name: str) -> Page[ListEntry]:
        listed = next((each for each in lists.lists if each.name == name), None)
        if listed is None:
            raise NotFoundError(f"there is no list named {name[:64]}")
        end = self.after + self.limit
        entries = enumerate(islice(listed.entries.items(), self.after, end), self.after + 1)
        items = [
            ListEntry(id=place, address=address, note=entry.note, date=entry.date or listed.date)
            for place, (address, entry) in entries
        ]
        return Page(items=items, next=end if end < len(listed.entries) else None)


def find_hold(store: Store, hash_: str) -> records.Hold:
    if hold := HoldQuery(hash=hash_).first(store):
        return hold
    raise NotFoundError(f"no transaction {hash_} was held")


def lately_decided(store: Store, limit: int) -> list[records.Hold]:
    """The holds that were decided last, latest first."""
    holds = tables.holds.c
    select = sa.select(*holds[*records.Hold.model_fields]).where(holds.decided.is_not(None))
    with store.reading() as connection:
        rows = connection.execute(select.order_by(holds.decided.desc()).limit(limit))
        return list(map(records.Hold.model_validate, rows))


def find_alert(store: Store, id_: int) -> records.Alert:
    alert = AlertQuery(before=id_ + 1, limit=1).first(store) if 0 <= id_ < 2**53 else None
    if alert is None or alert.id != id_:
        raise NotFoundError(f"there is no alert {id_}")
    return alert


def held_count(store: Store) -> int:
    return int(store.look_up("SELECT count(*) FROM holds WHERE state = 'held'")[0][0])
