"""The page of an address: its verdict, dealings, open approvals and transfers."""

import threading
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Form, Query, Request, Response

from chainsieve.addresses.approvals import open_approvals
from chainsieve.addresses.victims.drains import DRAINED
from chainsieve.addresses.victims.poisoning import ATTEMPT, PAID
from chainsieve.entities.store import ListKind
from chainsieve.errors import ServiceError
from chainsieve.reports.account import activity
from chainsieve.reports.transfers import PAGE_ROWS, own_transfers, transfer_lines
from chainsieve.service.core import Service
from chainsieve.service.facts.seeds import stopping_at
from chainsieve.service.facts.stored_scoring import with_surroundings
from chainsieve.service.facts.verdicts import assess_addresses
from chainsieve.service.review.addresses import REVIEWERS_LISTS, remove_label
from chainsieve.service.store import queries
from chainsieve.service.store.histories import stored_history
from chainsieve.service.store.records import LabelName
from chainsieve.service.web.access.dependencies import Reviewer, Served
from chainsieve.service.web.console.fields import AddressInPath, NoteField
from chainsieve.service.web.console.rendering import go, page
from chainsieve.sources.transfers import History
from chainsieve.tracing.exposure import exposure_table
from chainsieve.tracing.wording import SCAM_VICTIM

router = APIRouter()

_SHOWN = 10
_HARM_DONE = DRAINED, PAID, ATTEMPT, SCAM_VICTIM
# Each search is hundreds of calls to the node that the guard depends on.
_approval_searches = threading.Semaphore(2)
_SECONDS_FOR_A_TURN = 5


@router.get("/address/{address}")
def address_page(address: AddressInPath, request: Request, service: Served) -> Response:
    store = service.store
    (assessment,) = assess_addresses(service, [address])
    history = stored_history(store, address)
    listings = {finding.source for finding in service.lists.findings(address)}
    return page(
        request,
        "address.html",
        address=address,
        assessment=assessment,
        harm=[finding for finding in assessment.findings if finding.id in _HARM_DONE],
        notes=history.notes,
        exposure=_exposure(service, address, history),
        activity=activity(history, address, service.lists),
        contract=queries.ContractQuery(address=address).first(store),
        label=queries.LabelQuery(address=address).first(store),
        watched=queries.WatchedQuery(address=address).first(store),
        listed_as=[kind for kind, name in REVIEWERS_LISTS.items() if name in listings],
        alerts=queries.AlertQuery(address=address, limit=_SHOWN).page(store),
        holds=queries.HoldQuery(sender=address, limit=_SHOWN).page(store),
        steps=queries.AuditQuery(hash=address, limit=_SHOWN).page(store).items,
    )


def _exposure(service: Service, address: str, history: History) -> list[dict[str, Any]]:
    """Measured on the same transfers and lists as the verdict."""
    if history.transfers.is_empty():
        return []
    account, wider, hubs = service.accounts.find(address), history, set[str]()
    if account.fetched or account.hops is not None:  # No other is near a listed party.
        wider, hubs = with_surroundings(service.store, history)
    lists = stopping_at(service.accounts.seeds.current(), service.store, hubs)
    rows = exposure_table(wider.transfers, lists, history.network, [address])
    gravity = pl.col("severity").replace_strict({"high": 0, "elevated": 1}, default=2)
    return rows.sort(gravity, -pl.col("dollars")).to_dicts()


@router.get("/address/{address}/approvals")
def approvals(address: AddressInPath, request: Request, service: Served) -> Response:
    if (source := service.node or service.explorer) is None:
        raise ServiceError("finding approvals takes a node or an explorer, and there is neither")
    if not _approval_searches.acquire(timeout=_SECONDS_FOR_A_TURN):
        raise ServiceError("other accounts' approvals are being looked up: try again soon")
    try:
        found = open_approvals(address, source, service.network, service.lists)
    finally:
        _approval_searches.release()
    return page(request, "approvals.html", address=address, approvals=found)


@router.get("/address/{address}/transfers")
def transfers(
    address: AddressInPath,
    request: Request,
    service: Served,
    asset: str = "",
    number: Annotated[int, Query(alias="page", ge=1, le=10**6)] = 1,
) -> Response:
    history = stored_history(service.store, address)
    own = own_transfers(history, address)
    own = own.filter(asset=asset) if asset else own
    start = (number - 1) * PAGE_ROWS
    return page(
        request,
        "transfers.html",
        address=address,
        asset=asset,
        number=number,
        start=start,
        count=own.height,
        is_partial=address in history.partial,
        rows=transfer_lines(own.slice(start, PAGE_ROWS), history.network),
    )


@router.post("/address/{address}")
def mark_address(
    address: AddressInPath,
    mark: Annotated[
        LabelName | ListKind | Literal["unlabel", "unlist-allow", "unlist-block"], Form()
    ],
    service: Served,
    user: Reviewer,
    note: NoteField = "",
) -> Response:
    if isinstance(mark, LabelName):
        service.label(address, mark, user.name, note)
        told = f"Labelled {address} as {mark}."
    elif isinstance(mark, ListKind):
        service.reviewers_lists.add(address, mark, user.name, note)
        told = f"{mark.capitalize()}-listed {address}."
    elif mark == "unlabel":
        remove_label(service.store, address, user.name)
        told = f"Removed the label of {address}."
    else:
        kind = ListKind(mark.removeprefix("unlist-"))
        service.reviewers_lists.remove(address, kind, user.name)
        told = f"Took {address} off the {kind} list."
    return go(f"/address/{address}", told)
