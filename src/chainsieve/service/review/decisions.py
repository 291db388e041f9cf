"""What a reviewer can decide. Only `set_label` makes a training label; no verdict ever does."""

import time

import sqlalchemy as sa

from chainsieve.entities.store import ListKind, drop_entry, put_entry
from chainsieve.service.core import Service
from chainsieve.service.refusals import ConflictError, NotFoundError
from chainsieve.service.store.audit import Entry, write_entries
from chainsieve.service.store.database import Store
from chainsieve.service.store.queries import find_hold
from chainsieve.service.store.records import Alert, Hold, Judgement, Label, LabelName
from chainsieve.service.store.tables import alerts, labels

REVIEWERS_LISTS = {ListKind.ALLOW: "reviewers-allow", ListKind.BLOCK: "reviewers-block"}


def decide_hold(service: Service, hash_: str, release: bool, reviewer: str, note: str) -> Hold:
    """Release or reject. That overturns or confirms its alerts, unless they have a review."""
    find_hold(service.store, hash_)
    (service.review.release if release else service.review.reject)(hash_, reviewer, note or None)
    judgement = Judgement.OVERTURNED if release else Judgement.CONFIRMED
    unreviewed = (alerts.c.hash == hash_) & alerts.c.review.is_(None)
    _review(service.store, unreviewed, judgement, reviewer, note)
    return find_hold(service.store, hash_)


def review_alert(store: Store, id_: int, judgement: Judgement, reviewer: str, note: str) -> Alert:
    for alert in _review(store, alerts.c.id == id_, judgement, reviewer, note):
        return alert
    raise NotFoundError(f"there is no alert {id_}")


def _review(
    store: Store, which: sa.ColumnElement[bool], judgement: Judgement, reviewer: str, note: str
) -> list[Alert]:
    update = alerts.update().where(which).returning(alerts)
    review = {"review": judgement.value, "reviewer": reviewer, "note": note or None}
    with store.writing() as connection:
        changed = connection.execute(update.values(**review, reviewed=time.time()))
        return list(map(Alert.model_validate, changed))


def set_label(service: Service, address: str, label: LabelName, reviewer: str, note: str) -> Label:
    store = service.store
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
    if service.accounts.wants_fetch(service.accounts.find(address)):
        service.accounts.fetch(address)
    return Label.model_validate(stored)


def remove_label(store: Store, address: str, reviewer: str) -> None:
    with store.writing() as connection:
        if not connection.execute(labels.delete().filter_by(address=address)).rowcount:
            raise NotFoundError(f"{address} has no label")
        _audit(store, connection, address, "unlabelled", reviewer)


def list_address(service: Service, address: str, kind: ListKind, reviewer: str, note: str) -> None:
    """Put the address on the reviewers' list of this kind, with effect on the next request."""
    if kind == ListKind.ALLOW:
        for listed in service.lists.lists:
            foreign = listed.name not in REVIEWERS_LISTS.values()
            if foreign and listed.kind == ListKind.BLOCK and address in listed.entries:
                raise ConflictError(
                    f"{address} is on the block list {listed.name}, which wins over any allow list"
                )
    put_entry(REVIEWERS_LISTS[kind], kind, address, " ".join(note.split()))
    for other in set(ListKind) - {kind}:
        drop_entry(REVIEWERS_LISTS[other], address)
    _list_changed(service, address, f"{kind}-listed", reviewer, note)


def unlist_address(service: Service, address: str, kind: ListKind, reviewer: str) -> None:
    if not drop_entry(REVIEWERS_LISTS[kind], address):
        raise NotFoundError(f"{address} is not on {REVIEWERS_LISTS[kind]}")
    _list_changed(service, address, "unlisted", reviewer)


def _list_changed(service: Service, address: str, action: str, who: str, note: str = "") -> None:
    service.refresh_lists()
    with service.store.writing() as connection:
        _audit(service.store, connection, address, action, who, note)


def _audit(
    store: Store, connection: sa.Connection, address: str, action: str, who: str, note: str = ""
) -> None:
    write_entries(store, connection, [Entry(time.time(), address, None, action, who, note or None)])
