"""Deciding on holds and alerts, labelling addresses, and the lists."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from chainsieve.entities.store import ListKind
from chainsieve.service.review import addresses, decisions
from chainsieve.service.review.decisions import Decided, HoldDetail, Seen
from chainsieve.service.store.queries import ListEntry, ListQuery
from chainsieve.service.store.records import (
    Address,
    Alert,
    Hash,
    Id,
    Judgement,
    Label,
    LabelName,
    Note,
    Page,
)
from chainsieve.service.web.access.dependencies import Reviewer, Served
from chainsieve.service.web.overview import ListInUse, lists_in_use

router = APIRouter(tags=["reviewing"])


class Noted(BaseModel):
    note: Note = ""


class AlertReview(Noted):
    review: Judgement
    seen: Seen | None = Field(
        default=None, description="The review that you saw. If it has changed since: 409."
    )


class Release(Noted):
    allow: list[Address] = Field(
        default=[],
        max_length=100,
        description="Allow-list these once the node has the transaction. No block is lifted.",
    )
    despite: list[str] = Field(
        default=[], max_length=100, description="Rules that fired after it was held."
    )


class Rejection(Noted):
    block: list[Address] = Field(default=[], max_length=100, description="Block these too.")


class NewLabel(Noted):
    label: LabelName


@router.get("/holds/{hash}")
def get_hold(hash: Hash, service: Served) -> HoldDetail:
    return decisions.hold_detail(service.store, service.lists, hash)


@router.post("/holds/{hash}/release")
def release_hold(
    hash: Hash, service: Served, user: Reviewer, body: Release | None = None
) -> Decided:
    """Screen it again and send it. The state is then `released`, `failed` or `sending`.

    With 409, `reason` is `decided` (the text says by whom), `blocked`, `new-finding`,
    `waits-on-nonce`, `fee-too-low`, `busy` or `no-node`. With 503 it is still held: try again.
    """
    body = body or Release()
    return service.decisions.release(hash, user.name, body.note, body.allow, body.despite)


@router.post("/holds/{hash}/reject")
def reject_hold(
    hash: Hash, service: Served, user: Reviewer, body: Rejection | None = None
) -> Decided:
    """Do not send it. It passes later only if what it was held for is allow-listed."""
    body = body or Rejection()
    return service.decisions.reject(hash, user.name, body.note, body.block)


@router.put("/alerts/{id}/review")
def review_alert(id: Id, body: AlertReview, service: Served, user: Reviewer) -> Alert:
    """Each review is in the audit log, with the one that it replaces. A repeat changes nothing."""
    return decisions.review_alert(service.store, id, body.review, user.name, body.note, body.seen)


@router.put("/labels/{address}")
def set_label(address: Address, body: NewLabel, service: Served, user: Reviewer) -> Label:
    """A person's judgement, for `train --from-store`. Never send a model's verdict here."""
    return service.label(address, body.label, user.name, body.note)


@router.delete("/labels/{address}", status_code=204)
def remove_label(address: Address, service: Served, user: Reviewer) -> None:
    addresses.remove_label(service.store, address, user.name)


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
    service.reviewers_lists.add(address, kind, user.name, body.note if body else "")


@router.delete("/lists/reviewers-{kind}/{address}", status_code=204)
def unlist_address(kind: ListKind, address: Address, service: Served, user: Reviewer) -> None:
    service.reviewers_lists.remove(address, kind, user.name)
