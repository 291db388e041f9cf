"""Which model is in use. Each promotion stacks on the last, and a rollback undoes the top one.

Versions descend from the model that the service was started with. So `serve --model` with another
file begins a new lineage, and a restart with the same one undoes nothing.
"""

import threading
import time
from typing import Literal

import sqlalchemy as sa

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.errors import InputError
from chainsieve.models.files import model_bytes, model_from_bytes, shipped_model
from chainsieve.models.model import Model
from chainsieve.progress import log
from chainsieve.service.core import Service
from chainsieve.service.refusals import ConflictError
from chainsieve.service.store.console_tables import model_versions as versions
from chainsieve.service.store.database import Store
from chainsieve.service.store.records import Record

Subject = Literal["accounts", "contracts"]
Origin = Literal["start", "upload", "training", "recalibration"]

SUBJECTS: tuple[Subject, ...] = ("accounts", "contracts")

_SHIPPED = "shipped"
_VERSIONS_LOCK = 0x6D6F64656C
_LISTED = 100


class Version(Record):
    subject: Subject
    model: str
    origin: Origin
    note: str
    actor: str
    time: float
    rolled_back: float | None


def _lineage(store: Store, connection: sa.Connection, subject: str) -> str:
    return store.get(f"models.{subject}", connection) or _SHIPPED


def _top(store: Store, connection: sa.Connection, subject: str) -> Version | None:
    lineage = _lineage(store, connection, subject)
    standing = _select().filter_by(subject=subject, lineage=lineage, rolled_back=None).limit(1)
    row = connection.execute(standing).first()
    return Version.model_validate(row) if row else None


def _select() -> sa.Select[*tuple[object, ...]]:
    return sa.select(*(versions.c[name] for name in Version.model_fields)).order_by(
        versions.c.id.desc()
    )


def list_versions(store: Store) -> list[Version]:
    with store.reading() as connection:
        return list(map(Version.model_validate, connection.execute(_select().limit(_LISTED))))


def current_version(store: Store, subject: str) -> Version | None:
    """`None` while the shipped model is in use."""
    with store.reading() as connection:
        return _top(store, connection, subject)


def current_model(store: Store, subject: str) -> Model:
    if (version := current_version(store, subject)) is None:
        return shipped_model(subject)
    with store.reading() as connection:
        content = connection.scalar(sa.select(versions.c.content).filter_by(id=version.id))
    return model_from_bytes(content, f"the stored model {version.model}")


def promote(
    store: Store, model: Model, origin: Origin, note: str, actor: str, parent: Model | None = None
) -> None:
    """Make it the current model, provided that `parent`, if given, still is."""
    if model.subject not in SUBJECTS:
        raise InputError("the service takes an account or a contract model, not a table's")
    # A model that its scorer would refuse must never become the one that every guard loads.
    (AccountScorer if model.subject == "accounts" else ContractScorer)(model)
    with store.writing() as connection:
        store.lock(connection, _VERSIONS_LOCK)
        top = _top(store, connection, model.subject)
        current = top.model if top else shipped_model(model.subject).id
        if parent is not None and parent.id != current:
            raise ConflictError("another model was promoted meanwhile: try again")
        if model.id == current:
            raise ConflictError(f"model {current} is in use already")
        _insert(store, connection, model, origin, note, actor)


def _insert(
    store: Store, connection: sa.Connection, model: Model, origin: Origin, note: str, actor: str
) -> None:
    row = {
        "subject": model.subject,
        "lineage": _lineage(store, connection, model.subject),
        "model": model.id,
        "content": model_bytes(model),
    }
    insert = versions.insert().values(origin=origin, note=note, actor=actor, time=time.time())
    connection.execute(insert, row)


def roll_back(store: Store, subject: str) -> None:
    with store.writing() as connection:
        store.lock(connection, _VERSIONS_LOCK)
        top = _top(store, connection, subject)
        if top is None or top.origin == "start":
            raise ConflictError(f"there is no earlier model for {subject} to go back to")
        connection.execute(versions.update().filter_by(id=top.id).values(rolled_back=time.time()))


def model_in_use(service: Service, subject: str) -> Model:
    return (service.account_scorer if subject == "accounts" else service.contract_scorer).model


class Follower:
    """Keeps one service on the store's current models."""

    def __init__(self, service: Service) -> None:
        self._service, self._swapping = service, threading.Lock()
        store = service.store
        for subject in SUBJECTS:
            given = model_in_use(service, subject)
            is_shipped = given.id == shipped_model(subject).id
            with store.writing() as connection:
                store.lock(connection, _VERSIONS_LOCK)
                store.put(connection, f"models.{subject}", _SHIPPED if is_shipped else given.id)
                if not is_shipped and _top(store, connection, subject) is None:
                    _insert(store, connection, given, "start", "given with --model", "serve")

    def follow(self) -> None:
        service = self._service
        with self._swapping:
            for subject in SUBJECTS:
                version = current_version(service.store, subject)
                wanted = version.model if version else shipped_model(subject).id
                if wanted != model_in_use(service, subject).id:
                    service.use_model(current_model(service.store, subject))
                    log.info("Now using model %s for %s", wanted, subject)
