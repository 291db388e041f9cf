"""The page of a transaction or a user operation."""

from collections.abc import Sequence
from contextlib import suppress

from fastapi import APIRouter, Response
from fastapi import Request as WebRequest

from chainsieve.chain.intents import describe
from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import decode_transaction, transaction_from_json
from chainsieve.errors import InputError, ServiceError
from chainsieve.findings import Verdict
from chainsieve.reports.account import activity
from chainsieve.reports.transfers import transfer_lines
from chainsieve.screening.rule import Action
from chainsieve.service.core import Service
from chainsieve.service.guard.methods import USER_OPERATION
from chainsieve.service.guard.user_operations import read_operation
from chainsieve.service.review.decisions import hold_details
from chainsieve.service.store import queries
from chainsieve.service.store.histories import stored_history
from chainsieve.service.store.holds import find_hold
from chainsieve.service.store.records import AuditEntry
from chainsieve.service.store.transfers import transaction_transfers
from chainsieve.service.web.access.dependencies import Served
from chainsieve.service.web.console.fields import HashInPath
from chainsieve.service.web.console.rendering import is_scripted, page

router = APIRouter()


@router.get("/transaction/{hash}")
def transaction_page(hash: HashInPath, request: WebRequest, service: Served) -> Response:
    store = service.store
    holds = hold_details(store, service.lists, queries.HoldQuery(hash=hash).page(store).items)
    steps = queries.AuditQuery(hash=hash, after=0, limit=queries.MOST_ITEMS).page(store).items
    alerts = queries.AlertQuery(hash=hash).page(store).items
    moved = transaction_transfers(store, hash)
    signed = _from_hold(service, hash) if holds else _from_node(service, hash)
    if not (signed or steps or alerts or moved.height):
        where = (
            "neither the store nor the node knows" if service.node else "the store does not know"
        )
        return page(request, "search.html", 404, searched=hash, problem=f"{where} this transaction")
    screened = _deciding(steps)
    # What was decided at the time stands. Only a transaction never screened is judged now.
    decision = service.screen(signed) if signed and not (holds or screened or alerts) else None
    suspect = alerts[-1].address if alerts and not is_scripted(request) else None
    return page(
        request,
        "transaction.html",
        hash=hash,
        hold=next(iter(holds), None),
        signed=signed,
        summary=signed and describe(signed.intents, service.network),
        screened=screened,
        decision=decision,
        steps=steps,
        alerts=alerts,
        severity=Verdict.worst(alert.severity for alert in alerts),
        transfers=transfer_lines(moved, service.network),
        suspect=suspect,
        suspects_activity=suspect
        and activity(stored_history(store, suspect), suspect, service.lists),
    )


def _deciding(steps: Sequence[AuditEntry]) -> AuditEntry | None:
    """The screening that let it through, which no later one can undo, or else the latest."""
    screenings = [step for step in steps if step.policy]
    passed = [step for step in screenings if step.action in (Action.FORWARD, Action.WARN)]
    return next(iter(passed or screenings[-1:]), None)


def _from_hold(service: Service, hash_: str) -> Request:
    hold = find_hold(service.store, hash_)
    if hold.method == USER_OPERATION:
        return read_operation(hold.params, service.network.id)[0]
    return Request.of(decode_transaction(hold.raw))


def _from_node(service: Service, hash_: str) -> Request | None:
    with suppress(ServiceError, InputError):
        if service.node and (found := service.node.request("eth_getTransactionByHash", hash_)):
            return Request.of(transaction_from_json(found))
    return None
