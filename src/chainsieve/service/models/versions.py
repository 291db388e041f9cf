"""Which model is in use. Each promotion stacks on the last, and a rollback undoes the top one.

Versions descend from the last model that a service was started with by name. So `serve --model`
with another file begins a new lineage, while a start with the same one, or none, undoes nothing.
"""

import threading
import time
from typing import Literal, NamedTuple, Protocol

import sqlalchemy as sa

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.errors import InputError
from chainsieve.models.files import model_bytes, model_from_bytes, shipped_model
from chainsieve.models.model import Model
from chainsieve.progress import log
from chainsieve.service.refusals import ConflictError, NotFoundError
from chainsieve.service.store.console_tables import model_versions as versions
from chainsieve.service.store.database import Store
from chainsieve.service.store.records import Record

Subject = Literal["accounts", "contracts"]
Origin = Literal["start", "upload", "training", "recalibration", "restore"]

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


class Rollback(NamedTuple):
    undone: Version
    model: str
    """The id of the model that is in use again."""

    @property
    def summary(self) -> str:
        undone = self.undone
        return (
            f"Rolled back version {undone.id} (model {undone.model}). "
            f"Now using model {self.model} for {undone.subject}."
        )


def roll_back(store: Store, subject: str, version: int | None = None) -> Rollback:
    """Undo the current version, provided that it is `version`, if that is given."""
    with store.writing() as connection:
        store.lock(connection, _VERSIONS_LOCK)
        top = _top(store, connection, subject)
        if version is not None and (top is None or top.id != version):
            raise ConflictError(f"version {version} is not the one in use for {subject}")
        if top is None or top.origin == "start":
            raise ConflictError(f"there is no earlier model for {subject} to go back to")
        connection.execute(versions.update().filter_by(id=top.id).values(rolled_back=time.time()))
        below = _top(store, connection, subject)
    return Rollback(top, below.model if below else shipped_model(subject).id)


def restore(store: Store, version: int, actor: str) -> Model:
    """Put any stored version's model into use again, as a new version."""
    with store.reading() as connection:
        content = connection.scalar(sa.select(versions.c.content).filter_by(id=version))
    if content is None:
        raise NotFoundError(f"there is no version {version}")
    model = model_from_bytes(content, f"the stored version {version}")
    promote(store, model, "restore", f"Version {version} again.", actor)
    return model


def start_from(store: Store, model: Model) -> None:
    """Make this model's lineage the current one, with any versions that it has."""
    is_shipped = model.id == shipped_model(model.subject).id
    with store.writing() as connection:
        store.lock(connection, _VERSIONS_LOCK)
        store.put(connection, f"models.{model.subject}", _SHIPPED if is_shipped else model.id)
        if not is_shipped and _top(store, connection, model.subject) is None:
            _insert(store, connection, model, "start", "given with --model", "serve")


class Scorers(Protocol):
    @property
    def account_scorer(self) -> AccountScorer: ...

    @property
    def contract_scorer(self) -> ContractScorer: ...

    def use_model(self, model: Model) -> None: ...


def model_in_use(scorers: Scorers, subject: str) -> Model:
    return (scorers.account_scorer if subject == "accounts" else scorers.contract_scorer).model


class ModelSync:
    """Keeps one service on the store's current models."""

    def __init__(self, store: Store, scorers: Scorers) -> None:
        self._store, self._scorers, self._swapping = store, scorers, threading.Lock()

    def start(self) -> None:
        """Have every guard use the models that this one was given, if any, and then follow."""
        for subject in SUBJECTS:
            if (given := model_in_use(self._scorers, subject)).id != shipped_model(subject).id:
                start_from(self._store, given)
        self.follow()

    def follow(self) -> None:
        with self._swapping:
            for subject in SUBJECTS:
                version = current_version(self._store, subject)
                wanted = version.model if version else shipped_model(subject).id
                if wanted != model_in_use(self._scorers, subject).id:
                    self._scorers.use_model(current_model(self._store, subject))
                    log.info("Now using model %s for %s", wanted, subject)
