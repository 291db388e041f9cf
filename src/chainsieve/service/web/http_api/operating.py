"""The overview, models, webhooks and tokens."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from chainsieve.models.files import model_from_bytes
from chainsieve.service import webhooks
from chainsieve.service.models import versions as model_versions
from chainsieve.service.models.recalibration import Recalibration, recalibrate
from chainsieve.service.refusals import ConflictError
from chainsieve.service.store.records import Id, Severity
from chainsieve.service.web.access import tokens
from chainsieve.service.web.access.dependencies import Admin, Served
from chainsieve.service.web.overview import ModelInUse, Overview, models_in_use, overview

router = APIRouter(tags=["operating"])


class Models(BaseModel):
    in_use: list[ModelInUse]
    versions: list[model_versions.Version]


class RolledBack(Models):
    undone: model_versions.Version
    summary: str


class Recalibrate(BaseModel):
    apply: bool = Field(
        default=False, strict=True, description="Otherwise it only says what would change."
    )


class NewWebhook(BaseModel):
    url: str = Field(pattern=r"^https?://[!-~]+$", max_length=2000)
    severity: Severity = Field(default="elevated", description="The least severity to send.")


class WebhookSecret(BaseModel):
    id: int
    secret: str = Field(description="Shown only now.")


class NewToken(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    name: str = Field(pattern=tokens.NAME_PATTERN)
    role: tokens.Role


class ListedToken(NewToken):
    created: float


class TokenSecret(NewToken):
    token: str = Field(description="Shown only now.")


@router.get("/overview")
def get_overview(service: Served) -> Overview:
    return overview(service)


@router.get("/models")
def list_models(request: Request, service: Served) -> Models:
    request.app.state.follower.follow()
    versions = model_versions.list_versions(service.store)
    return Models(in_use=models_in_use(service), versions=versions)


@router.post("/models")
def use_model(file: UploadFile, request: Request, service: Served, user: Admin) -> Models:
    """Swap in a model file, without dropping a request."""
    model = model_from_bytes(file.file.read(), "the upload")
    model_versions.promote(service.store, model, "upload", "", user.name)
    return list_models(request, service)


@router.post("/models/{subject}/rollback")
def roll_back(
    subject: model_versions.Subject,
    request: Request,
    service: Served,
    _: Admin,
    version: Annotated[Id | None, Query(description="Refuse unless it is the one in use.")] = None,
) -> RolledBack:
    """Go back to the model that was in use before this one."""
    done = model_versions.roll_back(service.store, subject, version)
    return RolledBack(
        **dict(list_models(request, service)), undone=done.undone, summary=done.summary
    )


@router.post("/models/versions/{version}/restore")
def restore_version(version: Id, request: Request, service: Served, user: Admin) -> Models:
    """Put a stored version into use again, as after a rollback."""
    model_versions.restore(service.store, version, user.name)
    return list_models(request, service)


@router.post("/models/accounts/recalibration")
def recalibrate_thresholds(
    body: Recalibrate, request: Request, service: Served, user: Admin
) -> Recalibration:
    """Fit the thresholds to this deployment's own traffic."""
    outcome = recalibrate(service.store, user.name, apply=body.apply)
    request.app.state.follower.follow()
    return outcome


@router.get("/webhooks")
def list_webhooks(service: Served, _: Admin) -> list[webhooks.Webhook]:
    return webhooks.list_webhooks(service.store)


@router.post("/webhooks", status_code=201)
def add_webhook(body: NewWebhook, service: Served, _: Admin) -> WebhookSecret:
    """A URL that is there already is refused."""
    id_, secret = webhooks.add_webhook(service.store, body.url, body.severity)
    return WebhookSecret(id=id_, secret=secret)


@router.delete("/webhooks/{id}", status_code=204)
def remove_webhook(id: Id, service: Served, _: Admin) -> None:
    """What it has yet to receive is dropped."""
    webhooks.remove_webhook(service.store, id)


@router.get("/tokens")
def list_tokens(service: Served, _: Admin) -> list[ListedToken]:
    return list(map(ListedToken.model_validate, tokens.list_tokens(service.store)))


@router.post("/tokens", status_code=201)
def add_token(body: NewToken, service: Served, _: Admin) -> TokenSecret:
    secret = tokens.add_token(service.store, body.name, body.role)
    return TokenSecret(name=body.name, role=body.role, token=secret)


@router.delete("/tokens/{name}", status_code=204)
def revoke_token(
    name: Annotated[str, Path(pattern=tokens.NAME_PATTERN)], service: Served, user: Admin
) -> None:
    if name == user.name:
        raise ConflictError("a token cannot revoke itself, which might lock everyone out")
    tokens.revoke_token(service.store, name)
