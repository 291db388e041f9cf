"""The pages that a reviewer works through: the queue, alerts, contracts, labels and lists."""

from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from chainsieve.service.review import decisions
from chainsieve.service.store import queries
from chainsieve.service.store.alerts import AlertState
from chainsieve.service.store.holds import HoldState
from chainsieve.service.store.records import Address, Hash, Id, Judgement, Note
from chainsieve.service.web.access.gate import Reviewer, Served
from chainsieve.service.web.console.rendering import go, page, previous_page
from chainsieve.service.web.overview import lists_in_use, overview

Q = TypeVar("Q", bound=BaseModel)
NoteField = Annotated[Note, Form()]

router = APIRouter()

_DECIDED_SHOWN = 8


def _query(kind: type[Q], request: Request) -> Q:
    """A filter form sends its blank fields too."""
    filled = {name: text.strip() for name, text in request.query_params.items() if text.strip()}
    try:
        return kind.model_validate(filled)
    except ValidationError as error:
        faults = [fault | {"loc": ("query", *fault["loc"])} for fault in error.errors()]
        raise RequestValidationError(faults) from None


@router.get("/")
def queue(request: Request, service: Served, after: Id = 0) -> Response:
    waiting = queries.HoldQuery(state=HoldState.HELD, after=after).page(service.store)
    latest = queries.HoldQuery().page(service.store).items
    decided = sorted((h for h in latest if h.decided), key=lambda h: -(h.decided or 0))
    return page(request, "queue.html", waiting=waiting, decided=decided[:_DECIDED_SHOWN])


@router.get("/holds")
def holds(request: Request, service: Served) -> Response:
    query = _query(queries.HoldQuery, request)
    found = query.page(service.store)
    return page(request, "holds.html", query=query, found=found, states=list(HoldState))


@router.post("/holds/{hash}")
def decide(
    hash: Hash,
    decision: Annotated[Literal["release", "reject"], Form()],
    request: Request,
    service: Served,
    user: Reviewer,
    note: NoteField = "",
    allow: Annotated[list[Address] | None, Form()] = None,
    block: Annotated[list[Address] | None, Form()] = None,
    despite: Annotated[list[str] | None, Form()] = None,
) -> Response:
    if decision == "release":
        decided = service.decisions.release(hash, user.name, note, allow or (), despite or ())
    else:
        decided = service.decisions.reject(hash, user.name, note, block or ())
    return go(previous_page(request), decided.outcome)


@router.get("/alerts")
def alerts(request: Request, service: Served) -> Response:
    query = _query(queries.AlertQuery, request)
    choices = {"rules": queries.rules_seen(service.store), "states": list(AlertState)}
    return page(request, "alerts.html", query=query, found=query.page(service.store), **choices)


@router.post("/alerts/{id}")
def review_alert(
    id: Id,
    review: Annotated[Judgement, Form()],
    request: Request,
    service: Served,
    user: Reviewer,
    note: NoteField = "",
    seen: Annotated[decisions.Seen | None, Form()] = None,
) -> Response:
    decisions.review_alert(service.store, id, review, user.name, note, seen)
    return go(f"{previous_page(request)}#alert-{id}")


@router.get("/contracts")
def contracts(request: Request, service: Served) -> Response:
    query = _query(queries.ContractQuery, request)
    return page(request, "contracts.html", query=query, found=query.page(service.store))


@router.get("/labels")
def labels(request: Request, service: Served) -> Response:
    query = _query(queries.LabelQuery, request)
    return page(request, "labels.html", query=query, found=query.page(service.store))


@router.get("/lists")
def lists(request: Request, service: Served) -> Response:
    return page(request, "lists.html", lists=lists_in_use(service))


@router.get("/lists/{name}")
def entries(name: str, request: Request, service: Served) -> Response:
    found = _query(queries.ListQuery, request).page(service.lists, name)
    return page(request, "entries.html", name=name, found=found)


@router.get("/overview")
def show_overview(request: Request, service: Served) -> Response:
    return page(request, "overview.html", overview=overview(service))
