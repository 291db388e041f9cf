"""What reviewers say of addresses. Only `set_label` makes a training label; no verdict does."""

import time
from collections.abc import Callable

import sqlalchemy as sa

from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import ListKind, drop_entry, put_entry, stored_list
from chainsieve.service.refusals import ConflictError, NotFoundError
from chainsieve.service.store.audit import NewAuditEntry, write_entries
from chainsieve.service.store.database import Store
from chainsieve.service.store.records import Label, LabelName
from chainsieve.service.store.tables import labels

REVIEWERS_LISTS = {ListKind.ALLOW: "reviewers-allow", ListKind.BLOCK: "reviewers-block"}


def set_label(store: Store, address: str, label: LabelName, reviewer: str, note: str) -> Label:
    row = {
        "label": int(label is LabelName.FRAUD),
        "reviewer": reviewer,
        "note": note or None,
        "time": time.time(),
    }
    insert = store.insert(labels).values(address=address, **row)
    upsert = insert.on_conflict_do_update(index_elements=["address"], set_=row)
    with store.writing() as connection:
        stored = connection.execute(upsert.returning(labels)).one()
        _audit(store, connection, address, f"labelled-{label}", reviewer, note)
    return Label.model_validate(stored)


def remove_label(store: Store, address: str, reviewer: str) -> None:
    with store.writing() as connection:
        if not connection.execute(labels.delete().filter_by(address=address)).rowcount:
            raise NotFoundError(f"{address} has no label")
        _audit(store, connection, address, "unlabelled", reviewer)


class ReviewersLists:
    """Each change has effect on the next request."""

    def __init__(self, store: Store, refresh: Callable[[], AddressLists]) -> None:
        self._store, self._refresh = store, refresh

    def add(
        self, address: str, kind: ListKind, reviewer: str, note: str, *, lift_block: bool = True
    ) -> None:
        """Put the address on one of the reviewers' lists, and take it off the other."""
        name, lists = _name_of(kind), self._refresh()
        if any(listed.name == name for listed in lists.lists) and stored_list(name) is None:
            # A new file would take the place of the last copy, and of all its entries.
            raise ConflictError(f"the file of {name} has vanished: restore it, or restart")
        for listed in lists.block_lists if kind == ListKind.ALLOW else ():
            may_lift = lift_block and listed.name in REVIEWERS_LISTS.values()
            if address in listed.entries and not may_lift:
                raise ConflictError(
                    f"{address} is on the block list {listed.name}, which wins over any allow list"
                )
        put_entry(name, kind, address, " ".join(note.split()))
        for other in set(REVIEWERS_LISTS.values()) - {name}:
            if lift_block or kind == ListKind.BLOCK:
                drop_entry(other, address)
        self._changed(address, f"{kind}-listed", reviewer, note)

    def remove(self, address: str, kind: ListKind, reviewer: str) -> None:
        if not drop_entry(_name_of(kind), address):
            raise NotFoundError(f"{address} is not on {_name_of(kind)}")
        self._changed(address, "unlisted", reviewer)

    def _changed(self, address: str, action: str, who: str, note: str = "") -> None:
        self._refresh()
        with self._store.writing() as connection:
            _audit(self._store, connection, address, action, who, note)


def _name_of(kind: ListKind) -> str:
    if kind not in REVIEWERS_LISTS:
        raise NotFoundError(f"reviewers have no list of {kind}")
    return REVIEWERS_LISTS[kind]


def _audit(
    store: Store, connection: sa.Connection, address: str, action: str, who: str, note: str = ""
) -> None:
    write_entries(
        store, connection, [NewAuditEntry(time.time(), address, None, action, who, note or None)]
    )
