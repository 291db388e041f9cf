"""Alerts, and their reviews."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from chainsieve.service.refusals import ConflictError
from chainsieve.service.review import decisions
from chainsieve.service.store import queries
from chainsieve.service.store.alerts import AlertState
from chainsieve.service.store.records import Id, Judgement
from chainsieve.service.web.access.dependencies import Reviewer, Served
from chainsieve.service.web.console.fields import NoteField
from chainsieve.service.web.console.listings import listing
from chainsieve.service.web.console.rendering import go, is_scripted, render

router = APIRouter()


@router.get("/alerts")
def alerts(request: Request, service: Served) -> Response:
    rules = queries.rules_seen(service.store)
    return listing(request, "alerts.html", queries.AlertQuery, rules=rules, states=list(AlertState))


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
    try:
        alert = decisions.review_alert(service.store, id, review, user.name, note, seen)
    except ConflictError as error:
        if not is_scripted(request):
            raise
        alert = queries.find_alert(service.store, id)
        return render(request, "alert.html", 409, alert=alert, refusal=f"Not changed: {error}")
    if is_scripted(request):
        return render(request, "alert.html", alert=alert)
    # Not back to a list of open alerts, where the next one would slide under the pointer.
    subject = f"hash={alert.hash}" if alert.hash else f"address={alert.address}"
    return go(f"/alerts?{subject}", f"Alert {id} is {review}.")
