"""Tokens, their roles, and the browser sessions made from them."""

import hashlib
import re
import secrets
import time
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from chainsieve.errors import InputError
from chainsieve.service.refusals import ConflictError, NotFoundError
from chainsieve.service.store.console_tables import sessions, tokens
from chainsieve.service.store.database import Store

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$"
SESSION_SECONDS = 7 * 86_400

_FIRST_NAME = "admin"


class Role(StrEnum):
    """Each can do all that the one before it can."""

    READ_ONLY = "read-only"
    REVIEWER = "reviewer"
    ADMIN = "admin"


class User(NamedTuple):
    name: str
    role: Role

    def may(self, role: str) -> bool:
        return list(Role).index(self.role) >= list(Role).index(Role(role))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _insert(store: Store, name: str, role: Role) -> str | None:
    secret = f"cs_{secrets.token_hex(24)}"
    row = {"name": name, "digest": _digest(secret), "role": role.value, "created": time.time()}
    insert = store.insert(tokens).on_conflict_do_nothing().returning(tokens.c.name)
    with store.writing() as connection:
        return secret if connection.scalar(insert, row) else None


def add_token(store: Store, name: str, role: Role) -> str:
    """A new token. This is the only time that it can be read."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError("a token's name is up to 64 letters, digits, '.', '_', '@' and '-'")
    if secret := _insert(store, name, role):
        return secret
    raise ConflictError(f"there is already a token named {name}")


def first_token(store: Store) -> str | None:
    """An admin's token if the store has none, and otherwise `None`."""
    if any(token.role == Role.ADMIN for token in list_tokens(store)):
        return None
    return _insert(store, _FIRST_NAME, Role.ADMIN)


def list_tokens(store: Store) -> list[sa.Row[str, str, float]]:
    with store.reading() as connection:
        listed = sa.select(tokens.c.name, tokens.c.role, tokens.c.created).order_by("created")
        return list(connection.execute(listed))


def revoke_token(store: Store, name: str) -> None:
    """End the token, and with it every session made from it."""
    with store.writing() as connection:
        if not connection.execute(tokens.delete().filter_by(name=name)).rowcount:
            raise NotFoundError(f"there is no token named {name}")


def user_of_token(store: Store, secret: str) -> User | None:
    return _user(store, "SELECT name, role FROM tokens WHERE digest = ?", _digest(secret))


def user_of_session(store: Store, secret: str) -> User | None:
    sql = (
        "SELECT name, role FROM sessions JOIN tokens ON tokens.digest = sessions.token "
        "WHERE sessions.digest = ? AND expires > ?"
    )
    return _user(store, sql, _digest(secret), time.time())


def _user(store: Store, sql: str, *parameters: object) -> User | None:
    return next((User(name, Role(role)) for name, role in store.look_up(sql, *parameters)), None)


def open_session(store: Store, token: str) -> str | None:
    """A cookie's value for a valid token. Cookies reach every port of a host, so it is no token."""
    if user_of_token(store, token) is None:
        return None
    secret, now = secrets.token_urlsafe(32), time.time()
    row = {"digest": _digest(secret), "token": _digest(token), "expires": now + SESSION_SECONDS}
    with store.writing() as connection:
        connection.execute(sessions.delete().where(sessions.c.expires < now))
        connection.execute(sessions.insert(), row)
    return secret


def close_session(store: Store, secret: str) -> None:
    with store.writing() as connection:
        connection.execute(sessions.delete().filter_by(digest=_digest(secret)))
