"""The pages of models, tokens and webhooks. Their changes are the API's own operations."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from chainsieve.service import webhooks
from chainsieve.service.core import Service
from chainsieve.service.models.recalibration import distinctly
from chainsieve.service.models.versions import SUBJECTS, Subject, current_version
from chainsieve.service.store.records import Id, Severity
from chainsieve.service.web.access import tokens
from chainsieve.service.web.access.dependencies import Admin, Served
from chainsieve.service.web.console.fields import Text
from chainsieve.service.web.console.rendering import go, page
from chainsieve.service.web.http_api import operating

router = APIRouter()


def _models(request: Request, service: Service, **more: object) -> Response:
    listed = operating.list_models(request, service)
    versions = {subject: current_version(service.store, subject) for subject in SUBJECTS}
    limits = {each.subject: distinctly([each.elevated, each.high]) for each in listed.in_use}
    return page(request, "models.html", 200, models=listed, current=versions, limits=limits, **more)


@router.get("/models")
def models(request: Request, service: Served) -> Response:
    return _models(request, service)


@router.post("/models")
def recalibrate(
    request: Request, service: Served, user: Admin, apply: Annotated[bool, Form()] = False
) -> Response:
    asked = operating.Recalibrate(apply=apply)
    outcome = operating.recalibrate_thresholds(asked, request, service, user)
    if apply:
        return go("/models", f"Recalibrated. {outcome.summary}")
    return _models(request, service, preview=outcome)


@router.post("/models/{subject}/rollback")
def roll_back(
    subject: Subject,
    request: Request,
    service: Served,
    user: Admin,
    version: Annotated[Id | None, Form()] = None,
) -> Response:
    return go("/models", operating.roll_back(subject, request, service, user, version).summary)


@router.post("/models/versions/{version}/restore")
def restore_version(version: Id, request: Request, service: Served, user: Admin) -> Response:
    operating.restore_version(version, request, service, user)
    return go("/models", f"Restored version {version}.")


def _settings(request: Request, service: Service, **shown_once: str) -> Response:
    listed = tokens.list_tokens(service.store)
    hooks = webhooks.list_webhooks(service.store)
    return page(request, "settings.html", 200, tokens=listed, webhooks=hooks, **shown_once)


@router.get("/settings")
@router.get("/settings/tokens")
@router.get("/settings/webhooks")
def settings(request: Request, service: Served, _: Admin) -> Response:
    return _settings(request, service)


@router.post("/settings/tokens")
def add_token(
    role: Annotated[tokens.Role, Form()],
    request: Request,
    service: Served,
    _: Admin,
    name: Text = "",
) -> Response:
    return _settings(request, service, token=tokens.add_token(service.store, name.strip(), role))


@router.post("/settings/tokens/{name}/revoke")
def revoke_token(name: str, service: Served, user: Admin) -> Response:
    operating.revoke_token(name, service, user)
    return go("/settings", f"Revoked the token {name}.")


@router.post("/settings/webhooks")
def add_webhook(
    severity: Annotated[Severity, Form()],
    request: Request,
    service: Served,
    _: Admin,
    url: Text = "",
) -> Response:
    return _settings(request, service, secret=webhooks.add_webhook(service.store, url, severity)[1])


@router.post("/settings/webhooks/{id}/remove")
def remove_webhook(id: Id, service: Served, _: Admin) -> Response:
    webhooks.remove_webhook(service.store, id)
    return go("/settings", f"Removed webhook {id}.")
