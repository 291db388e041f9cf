"""Deciding on holds and alerts, labelling addresses, and the lists."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from chainsieve.entities.lists import ListKind
from chainsieve.service.review import decisions as judgements
from chainsieve.service.store.queries import ListEntry, ListQuery, find_hold
from chainsieve.service.store.records import (
    Address,
    Alert,
    Hash,
    Hold,
    Id,
    Judgement,
    Label,
    LabelName,
    Note,
    Page,
)
from chainsieve.service.web.access.gate import Reviewer, Served
from chainsieve.service.web.overview import ListInUse, lists_in_use

router = APIRouter(tags=["reviewing"])


class Noted(BaseModel):
    note: Note = ""


class AlertReview(Noted):
    review: Judgement


class NewLabel(Noted):
    label: LabelName


@router.get("/holds/{hash}")
def get_hold(hash: Hash, service: Served) -> Hold:
    return find_hold(service.store, hash)


@router.post("/holds/{hash}/release")
def release_hold(hash: Hash, service: Served, user: Reviewer, body: Noted | None = None) -> Hold:
    """Send it, at most once. The state is then `released`, `failed` or `sending`."""
    return judgements.decide_hold(service, hash, True, user.name, body.note if body else "")


@router.post("/holds/{hash}/reject")
def reject_hold(hash: Hash, service: Served, user: Reviewer, body: Noted | None = None) -> Hold:
    return judgements.decide_hold(service, hash, False, user.name, body.note if body else "")


@router.put("/alerts/{id}/review")
def review_alert(id: Id, body: AlertReview, service: Served, user: Reviewer) -> Alert:
    return judgements.review_alert(service.store, id, body.review, user.name, body.note)


@router.put("/labels/{address}")
def set_label(address: Address, body: NewLabel, service: Served, user: Reviewer) -> Label:
    """A person's judgement, for `train --from-store`. Never send a model's verdict here."""
    return judgements.set_label(service, address, body.label, user.name, body.note)


@router.delete("/labels/{address}", status_code=204)
def remove_label(address: Address, service: Served, user: Reviewer) -> None:
    judgements.remove_label(service.store, address, user.name)


@router.get("/lists")
def list_lists(service: Served) -> list[ListInUse]:
    return lists_in_use(service)


@router.get("/lists/{name}")
def list_entries(
    name: str, query: Annotated[ListQuery, Query()], service: Served
) -> Page[ListEntry]:
    return query.page(service.lists, name)


@router.put("/lists/reviewers-{kind}/{address}", status_code=204)
def list_address(
    kind: ListKind, address: Address, service: Served, user: Reviewer, body: Noted | None = None
) -> None:
    """Allow or block the address at once. A blocked sender is shown the note."""
    judgements.list_address(service, address, kind, user.name, body.note if body else "")


@router.delete("/lists/reviewers-{kind}/{address}", status_code=204)
def unlist_address(kind: ListKind, address: Address, service: Served, user: Reviewer) -> None:
    judgements.unlist_address(service, address, kind, user.name)
