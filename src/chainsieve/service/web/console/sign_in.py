"""Trading a token, or the code in a sign-in link, for a session cookie."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from chainsieve.service.core import Service
from chainsieve.service.web.access.dependencies import Served
from chainsieve.service.web.access.middleware import session_cookie
from chainsieve.service.web.access.tokens import SESSION_SECONDS, close_session, open_session
from chainsieve.service.web.console.rendering import go, local_path, render

router = APIRouter()


@router.get("/sign-in")
def by_link(request: Request, service: Served, token: str = "", then: str = "/") -> Response:
    if token:
        return _sign_in(request, service, token, "/")
    return render(request, "sign_in.html", then=local_path(then))


@router.post("/sign-in")
def by_form(
    request: Request,
    service: Served,
    token: Annotated[str, Form()] = "",
    then: Annotated[str, Form()] = "/",
) -> Response:
    return _sign_in(request, service, token.strip(), local_path(then))


def _sign_in(request: Request, service: Service, token: str, then: str) -> Response:
    session = open_session(service.store, token)
    if session is None:
        return render(request, "sign_in.html", 401, refused=True, then=then)
    response = go(then)
    over_tls = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    response.set_cookie(
        session_cookie(request), session, SESSION_SECONDS, httponly=True, secure=over_tls
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request, service: Served) -> Response:
    close_session(service.store, request.cookies.get(session_cookie(request), ""))
    response = go("/sign-in")
    response.delete_cookie(session_cookie(request))
    return response
