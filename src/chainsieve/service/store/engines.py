"""How each of the two databases is connected to."""

import sqlite3
from pathlib import Path
from types import NoneType
from typing import Any

import msgspec
import sqlalchemy as sa

from chainsieve.errors import InputError
from chainsieve.service.store.columns import to_json

OLDEST_SQLITE = 3, 35  # For RETURNING.
WAIT_SECONDS = 20

# One block fills the default log of 1,000 pages, so each would pay for a checkpoint.
_PRAGMAS = "journal_mode=WAL", "cache_size=-32000", "wal_autocheckpoint=10000"

# For each value of these types, the driver would search for an adapter, in vain and at more cost
# than storing it. These change nothing that is stored.
sqlite3.register_adapter(bool, int)
sqlite3.register_adapter(bytes, bytes)
sqlite3.register_adapter(NoneType, lambda _: None)


def sqlite_engine(path: Path) -> sa.Engine:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        oldest = ".".join(map(str, OLDEST_SQLITE))
        raise InputError(f"the store needs SQLite {oldest} or later, not {sqlite3.sqlite_version}")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(0o600)  # It will hold signed transactions.

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return _engine("sqlite://", creator=connect, poolclass=sa.QueuePool, max_overflow=-1)


def postgres_engine(url: str) -> sa.Engine:
    options = {"autocommit": True, "connect_timeout": 5, "tcp_user_timeout": WAIT_SECONDS * 1000}
    try:
        parsed = sa.make_url(url).set(drivername="postgresql+psycopg")
        return _engine(parsed, connect_args=options, pool_pre_ping=True, pool_timeout=5)
    except ImportError:
        raise InputError('PostgreSQL needs an extra: pip install ".[postgres]"') from None
    except (sa.exc.ArgumentError, ValueError):
        raise InputError("the store's PostgreSQL URL is malformed") from None


def _engine(url: str | sa.URL, **options: Any) -> sa.Engine:
    return sa.create_engine(
        url,
        pool_size=10,
        pool_use_lifo=True,
        hide_parameters=True,
        json_serializer=to_json,
        json_deserializer=msgspec.json.decode,
        **options,
    )
