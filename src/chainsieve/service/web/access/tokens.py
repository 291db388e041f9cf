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
LINK_MINUTES = 15

_FIRST_NAME = "admin"
_FIRST_SIGN_IN_AWAITED = "sign_in.awaited"


class Role(StrEnum):
    """Each can do all that the one before it can."""

    SCREEN_ONLY = "screen-only"
    """For a web page, where anyone can read the token: it sees no stored record."""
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


def first_link_code(store: Store) -> str | None:
    """A code that signs the first admin in, until one has been used or an admin has been added."""
    admins = [token.name for token in list_tokens(store) if token.role == Role.ADMIN]
    if not admins and _insert(store, _FIRST_NAME, Role.ADMIN):  # Nobody ever sees this token.
        with store.writing() as connection:
            store.put(connection, _FIRST_SIGN_IN_AWAITED, True)
    elif admins != [_FIRST_NAME] or not store.get(_FIRST_SIGN_IN_AWAITED):
        return None
    return link_code(store, _FIRST_NAME)


def link_code(store: Store, name: str) -> str:
    """A code that opens one session as this user, within `LINK_MINUTES`."""
    code, expires = secrets.token_urlsafe(32), time.time() + 60 * LINK_MINUTES
    with store.writing() as connection:
        token = connection.scalar(sa.select(tokens.c.digest).filter_by(name=name))
        if token is None:
            raise NotFoundError(f"there is no token named {name}")
        row = {"digest": _link_digest(code), "token": token, "expires": expires}
        connection.execute(sessions.insert(), row)
    return code


def _link_digest(code: str) -> str:
    return f"link:{_digest(code)}"  # No cookie has such a digest, so a code is not a session.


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


def open_session(store: Store, token_or_code: str) -> str | None:
    """A cookie's value. Cookies reach every port of a host, so it is no token."""
    link = sessions.c.digest == _link_digest(token_or_code)
    is_token = user_of_token(store, token_or_code) is not None
    with store.reading() as connection:  # Strangers must not make the store write.
        if not is_token and connection.execute(sessions.select().where(link)).first() is None:
            return None
    secret, now = secrets.token_urlsafe(32), time.time()
    with store.writing() as connection:
        connection.execute(sessions.delete().where(sessions.c.expires < now))
        if is_token:
            token = _digest(token_or_code)
        elif token := connection.scalar(sessions.delete().where(link).returning(sessions.c.token)):
            store.put(connection, _FIRST_SIGN_IN_AWAITED, False)
        else:
            return None
        row = {"digest": _digest(secret), "token": token, "expires": now + SESSION_SECONDS}
        connection.execute(sessions.insert(), row)
    return secret


def close_session(store: Store, secret: str) -> None:
    with store.writing() as connection:
        connection.execute(sessions.delete().filter_by(digest=_digest(secret)))
