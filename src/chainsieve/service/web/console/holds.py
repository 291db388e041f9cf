"""The queue of held transactions, and the decisions on them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from chainsieve.errors import ServiceError
from chainsieve.service.core import Service
from chainsieve.service.refusals import status_of
from chainsieve.service.review.decisions import hold_detail, hold_details
from chainsieve.service.store import queries
from chainsieve.service.store.holds import HoldError, HoldState
from chainsieve.service.store.records import Address, Id
from chainsieve.service.web.access.dependencies import Reviewer, Served
from chainsieve.service.web.console.fields import HashInPath, NoteField
from chainsieve.service.web.console.listings import listing
from chainsieve.service.web.console.rendering import go, is_scripted, page, render

router = APIRouter()

_DECIDED_SHOWN = 8


@router.get("/")
def queue(request: Request, service: Served, after: Id = 0) -> Response:
    found = queries.HoldQuery(state=HoldState.HELD, after=after).page(service.store)
    return page(
        request,
        "queue.html",
        waiting=hold_details(service.store, service.lists, found.items),
        after=after,
        later=found.next,
        decided=queries.lately_decided(service.store, _DECIDED_SHOWN),
    )


@router.get("/holds")
def all_holds(request: Request) -> Response:
    return listing(request, "holds.html", queries.HoldQuery, states=list(HoldState))


@router.get("/holds/{hash}")
def one_hold(hash: HashInPath, request: Request, service: Served) -> Response:
    return _card(request, service, hash) if is_scripted(request) else go(f"/transaction/{hash}")


@router.post("/holds/{hash}")
def decide(
    hash: HashInPath,
    decision: Annotated[Literal["release", "reject"], Form()],
    request: Request,
    service: Served,
    user: Reviewer,
    note: NoteField = "",
    allow: Annotated[list[Address] | None, Form()] = None,
    block: Annotated[list[Address] | None, Form()] = None,
    despite: Annotated[list[str] | None, Form()] = None,
) -> Response:
    try:
        if decision == "release":
            decided = service.decisions.release(hash, user.name, note, allow or (), despite or ())
        else:
            decided = service.decisions.reject(hash, user.name, note, block or ())
    except (HoldError, ServiceError) as error:
        if not is_scripted(request):
            raise
        return _card(request, service, hash, status_of(error), refusal=str(error))
    if is_scripted(request):
        return _card(request, service, hash, outcome=decided.outcome)
    # Not back to the queue, where the next hold would slide under the pointer.
    return go(f"/transaction/{hash}", decided.outcome)


def _card(
    request: Request, service: Service, hash_: str, status: int = 200, **said: str
) -> Response:
    hold = hold_detail(service.store, service.lists, hash_)
    return render(request, "hold.html", status, hold=hold, **said)
