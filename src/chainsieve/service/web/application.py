"""The web application: the console, the API and monitoring, behind access control."""

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from chainsieve import __version__
from chainsieve.errors import ChainsieveError
from chainsieve.service import webhooks
from chainsieve.service.core import Service
from chainsieve.service.models.versions import ModelSync
from chainsieve.service.refusals import status_of
from chainsieve.service.store.holds import HoldError
from chainsieve.service.web import monitoring
from chainsieve.service.web.access.middleware import AccessControl
from chainsieve.service.web.console import rendering, routes
from chainsieve.service.web.http_api import (
    listing,
    operating,
    reviewing,
    scoring,
    screening,
    tracing,
    watching,
)

API = "/api/v1"

_PROBLEMS = {
    400: "The body cannot be parsed",
    401: "No valid token",
    403: "The token's role does not allow this",
    404: "No such thing",
    409: "The present state does not allow this",
    413: "Too large",
    422: "Bad input",
    429: "Too many requests",
    503: "The store or the node is failing",
}
_FAULTS_NAMED = 5


class Problem(BaseModel):
    detail: str
    reason: str | None = Field(default=None, description="Why a hold cannot be decided.")


def create_web_app(service: Service) -> FastAPI:
    """The app for everything but JSON-RPC. Its background work joins the service's."""
    app = FastAPI(
        title="chainsieve",
        version=__version__,
        summary="Fraud screening for Ethereum. Times are Unix seconds.",
        openapi_url=f"{API}/openapi.json",
        docs_url=None,  # Both of these pages load scripts from other hosts.
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(
            (HTTPException, RequestValidationError, ChainsieveError), _handle
        ),
    )
    api = APIRouter(
        prefix=API,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # For the schema: not checked here.
        responses={code: {"model": Problem, "description": why} for code, why in _PROBLEMS.items()},
    )
    for module in (scoring, screening, listing, reviewing, operating, watching, tracing):
        api.include_router(module.router)
    app.include_router(api)
    for module in (monitoring, routes):
        app.include_router(module.router, include_in_schema=False)

    app.state.service = service
    app.state.metrics = monitoring.Metrics(service)
    app.state.follower = ModelSync(service.store, service)
    app.state.follower.start()
    app.add_middleware(
        AccessControl, store=service.store, origins=service.options.allowed_origins, refuse=_refusal
    )
    app.add_middleware(monitoring.Timing, requests=app.state.metrics.requests)
    service.store.alert_hooks.append(webhooks.enqueue)
    service.every(1, "models", app.state.follower.follow)
    service.every(0.5, "webhooks", webhooks.WebhookSender(service.store).deliver)
    return app


async def _handle(request: Request, error: Exception) -> Response:
    if isinstance(error, HoldError) and request.scope["path"].startswith(API):
        return JSONResponse({"detail": str(error), "reason": error.reason}, status_of(error))
    if isinstance(error, RequestValidationError):
        # The input is not repeated: it may be huge, or a signed transaction.
        faults = [(".".join(map(str, e["loc"][1:])), e["msg"]) for e in error.errors()]
        named = [f"{where!r:.80}: {what}" if where else what for where, what in faults]
        error = HTTPException(422, "; ".join(named[:_FAULTS_NAMED]))
    elif isinstance(error, ChainsieveError):
        error = HTTPException(status_of(error), str(error).encode(errors="replace").decode())
    assert isinstance(error, HTTPException)
    if error.status_code == 405 and (methods := _documented_methods(request)):
        error.headers = {"allow": methods}
    return _refusal(request, error)


def _documented_methods(request: Request) -> str:
    """Starlette names only the methods of the first route with the path."""
    paths = request.app.openapi()["paths"]
    matching = [path for path in paths if compile_path(path)[0].match(request.scope["path"])]
    return ", ".join(method.upper() for path in matching for method in paths[path])


def _refusal(request: Request, refusal: HTTPException) -> Response:
    if request.scope["path"].startswith(("/api/", "/metrics")):
        return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
    return rendering.refusal_page(request, refusal)
