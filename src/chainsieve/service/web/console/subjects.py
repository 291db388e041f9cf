"""The page of an address or a transaction, and the search that leads there."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from chainsieve.chain.calldata import intents_of
from chainsieve.chain.intents import describe
from chainsieve.chain.transactions import Transaction, decode_transaction, transaction_from_json
from chainsieve.entities.lists import ListKind
from chainsieve.errors import InputError, ServiceError
from chainsieve.reports.account import Activity, activity, transfer_lines
from chainsieve.service.core import Service
from chainsieve.service.facts.verdicts import assess_addresses
from chainsieve.service.refusals import NotFoundError
from chainsieve.service.review.addresses import remove_label
from chainsieve.service.store import queries
from chainsieve.service.store.histories import stored_history, transaction_transfers
from chainsieve.service.store.holds import find_hold
from chainsieve.service.store.records import Address, Hash, LabelName
from chainsieve.service.web.access.gate import Reviewer, Served
from chainsieve.service.web.console.rendering import go, link, page, previous_page
from chainsieve.service.web.console.work import NoteField
from chainsieve.sources.transfers import History, Kind

router = APIRouter()

_SHOWN = 10


@router.get("/search")
async def search(q: str = "") -> Response:
    text = q.strip().lower()
    if found := link(text) or link(f"0x{text}"):
        return go(found)
    raise InputError("search takes an address (40 hex digits) or a transaction hash (64)")


@router.get("/address/{address}")
def address_page(address: Address, request: Request, service: Served) -> Response:
    store = service.store
    (assessment,) = assess_addresses(service, [address])
    history = stored_history(store, address)
    return page(
        request,
        "address.html",
        address=address,
        assessment=assessment,
        notes=history.notes,
        activity=activity(history, address),
        contract=queries.ContractQuery(address=address).first(store),
        label=queries.LabelQuery(address=address).first(store),
        listed=service.lists.finding(address),
        alerts=queries.AlertQuery(address=address, limit=_SHOWN).page(store),
        holds=queries.HoldQuery(sender=address, limit=_SHOWN).page(store).items,
        steps=queries.AuditQuery(hash=address, limit=_SHOWN).page(store).items,
    )


@router.post("/address/{address}")
def mark_address(
    address: Address,
    mark: Annotated[
        LabelName | ListKind | Literal["unlabel", "unlist-allow", "unlist-block"], Form()
    ],
    request: Request,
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
    return go(previous_page(request), told)


@router.get("/transaction/{hash}")
def transaction_page(hash: Hash, request: Request, service: Served) -> Response:
    store = service.store
    hold = queries.HoldQuery(hash=hash).first(store)
    steps = queries.AuditQuery(hash=hash).page(store).items
    alerts = queries.AlertQuery(hash=hash).page(store).items
    moved = History(transaction_transfers(store, hash), frozenset(Kind))
    signed = decode_transaction(find_hold(store, hash).raw) if hold else _from_node(service, hash)
    if not (signed or steps or alerts or moved.transfers.height):
        raise NotFoundError(f"neither the store nor a node knows the transaction {hash}")
    screened = next((step for step in steps if step.verdict), None)
    # What was decided at the time stands. Only a transaction never screened is judged now.
    decision = service.screen(signed) if signed and not (screened or alerts) else None
    suspect = alerts[-1].address if alerts else None
    sender = signed.sender if signed else moved.transfers["from"].first()
    return page(
        request,
        "transaction.html",
        hash=hash,
        hold=hold,
        signed=signed,
        summary=signed and describe(intents_of(signed), service.network),
        screened=screened,
        decision=decision,
        steps=steps,
        alerts=alerts,
        transfers=transfer_lines(moved.transfers),
        own=activity(moved, str(sender)),
        suspect=suspect,
        suspects_activity=_activity_of(service, suspect),
    )


def _activity_of(service: Service, address: str | None) -> Activity | None:
    return activity(stored_history(service.store, address), address) if address else None


def _from_node(service: Service, hash_: str) -> Transaction | None:
    with suppress(ServiceError, InputError):
        if service.node and (found := service.node.request("eth_getTransactionByHash", hash_)):
            return transaction_from_json(found)
    return None
