"""The page that follows money, with a way on from every account that it reaches."""

from typing import Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from chainsieve.errors import ChainsieveError, InputError
from chainsieve.reports.trace import trace_context, trace_report
from chainsieve.service.core import Service
from chainsieve.service.facts.traces import trace_in_service
from chainsieve.service.refusals import status_of
from chainsieve.service.web.access.dependencies import Reader, Served, require
from chainsieve.service.web.access.tokens import Role, User
from chainsieve.service.web.console.fields import filters, is_hash, subject_in
from chainsieve.service.web.console.rendering import page
from chainsieve.tracing.query import HOPS, LEAST_DOLLARS, Query
from chainsieve.tracing.results import Trace

router = APIRouter()


class _Asked(BaseModel):
    start: str = ""
    direction: Literal["forward", "backward"] = "forward"
    hops: int = Field(HOPS, ge=1, le=HOPS)
    dollars: float = Field(LEAST_DOLLARS, ge=0, allow_inf_nan=False)
    source: Literal["store", "explorer"] = "store"


def _trace(asked: _Asked, service: Service, user: User) -> Trace:
    start = subject_in(asked.start)
    addresses, transaction = (None, start) if is_hash(start) else (start, None)
    query = Query.of(
        addresses, transaction, asked.direction == "backward", asked.hops, asked.dollars
    )
    explorer = None
    if asked.source == "explorer":
        require(user, Role.REVIEWER)  # It spends the service's quota.
        if (explorer := service.explorer) is None:
            raise InputError("this service was started without an explorer")
    return trace_in_service(query, service.store, service.lists, explorer)


@router.get("/trace")
def trace_page(request: Request, service: Served, user: Reader) -> Response:
    asked = filters(_Asked, request)
    form = {"asked": asked, "hop_limit": HOPS}
    if not asked.start:
        return page(request, "tracing.html", 200, **form)
    try:
        found = _trace(asked, service, user)
    except ChainsieveError as error:
        return page(request, "tracing.html", status_of(error), **form, problem=str(error))

    def onward(address: str) -> str:
        return "/trace?" + urlencode(dict(asked, start=address))

    return page(request, "tracing.html", 200, **form, **trace_context(found), onward=onward)


@router.get("/trace/report")
def download_report(request: Request, service: Served, user: Reader) -> Response:
    report = trace_report(_trace(filters(_Asked, request), service, user))
    saved_as = {"content-disposition": 'attachment; filename="trace.html"'}
    return Response(report, media_type="text/html", headers=saved_as)
