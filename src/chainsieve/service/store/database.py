"""Queries and transactions, the same on SQLite and PostgreSQL."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from chainsieve.chain.networks import Network
from chainsieve.chain_settings import find_network
from chainsieve.errors import InputError, ServiceError
from chainsieve.progress import log
from chainsieve.service.store import schema, tables
from chainsieve.service.store.columns import Text, storable, to_json
from chainsieve.service.store.engines import WAIT_SECONDS, postgres_engine, sqlite_engine
from chainsieve.storage import home
from chainsieve.tables.files import user_path

T = TypeVar("T")
AlertHook = Callable[[sa.Connection, str, Sequence[int]], None]

_IDLE_READERS = 10
_CHUNK = 2000
_FEW_KEYS, _KEY_STEP = 8, 50
_ROWS_TOGETHER = 20
_ROW_FAULTS = sa.exc.DataError, sa.exc.IntegrityError, OverflowError, UnicodeEncodeError
_MIGRATION_LOCK = 0x636861696E

_GET = sa.select(tables.state.c.value).filter_by(key=sa.bindparam("key"))
# As text, since SQLAlchemy compiles an upsert anew each time.
_PUT = "INSERT INTO state VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
_COUNT = """INSERT INTO activity (hour, name, count) VALUES (?, ?, ?)
    ON CONFLICT (hour, name) DO UPDATE SET count = activity.count + excluded.count"""


class StoreError(ServiceError):
    """The store cannot be read or written: the disk is full, or the server is away."""

    is_permanent = False
    """Whether the fault lies in what was written, so that trying again cannot help."""


class NoStore(InputError):
    """There is no store at that place."""


def sqlite_path(location: str | Path | None) -> Path | None:
    """The store's file, or `None` for PostgreSQL."""
    location = str(location or home() / "chainsieve.db").removeprefix("sqlite:///")
    if location.startswith(("postgresql:", "postgres:", "postgresql+")):
        return None
    if "://" in location:
        raise InputError("the store must be a SQLite file or a postgresql:// URL")
    return user_path(location)


def chunks(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Pieces that are short enough for one `IN (...)`."""
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))


_CONVERSIONS: dict[type, Callable[[Any], object]] = {sa.JSON: to_json, Text: storable}


class Store:
    """An open database at the current schema. Threads may share it; every method blocks."""

    def __init__(self, location: str | Path | None = None, *, upgrade: bool = True) -> None:
        """`location` is a SQLite file, a `sqlite:///` URL or a `postgresql://` URL.

        Without `upgrade`, a store that is absent or has another schema is refused, unchanged.
        """
        path = sqlite_path(location)
        if path and not upgrade and not path.exists():
            raise NoStore(f"there is no store at {path}")
        self.is_local = path is not None
        self.engine = sqlite_engine(path) if path else postgres_engine(str(location))
        self.alert_hooks: list[AlertHook] = []
        """Called inside the transaction with `raised`, `retracted` or `final` and the alert ids."""
        self._errors = (
            sa.exc.DBAPIError,
            sa.exc.TimeoutError,
            *_ROW_FAULTS,
            self.engine.dialect.loaded_dbapi.Error,
        )
        # SQLite's own waiting polls, which would add up to 100 ms to a hold.
        self._one_writer: AbstractContextManager[object] = (
            threading.Lock() if self.is_local else nullcontext()
        )
        self._idle_readers: list[Any] = []
        try:
            self._settle_schema(upgrade)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._idle_readers:
            self._idle_readers.pop().close()
        self.engine.dispose()

    @cached_property
    def network(self) -> Network:
        """The chain that it serves."""
        return find_network(self.get("chain_id"))

    def _failure(self, error: Exception) -> StoreError:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        failure = StoreError(f"the store failed: {cause}")
        failure.is_permanent = isinstance(error, _ROW_FAULTS)
        return failure

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A connection on which each statement stands alone. Raises `StoreError`."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except self._errors as error:
            raise self._failure(error) from error

    @contextmanager
    def writing(self, *, durable: bool = True) -> Iterator[sa.Connection]:
        """One transaction, on disk when the block ends. Do not nest it.

        What can be worked out again need not be `durable`: a power cut may then undo it whole.
        """
        with self._one_writer, self.reading() as connection, connection.begin():
            if self.is_local:
                connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                relaxed = "" if durable else "; SET LOCAL synchronous_commit = off"
                begin = f"BEGIN; SET LOCAL lock_timeout = '{WAIT_SECONDS}s'{relaxed}"
                connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def tidying(self) -> Iterator[sa.Connection]:
        """One of many transactions in a row. Other processes then get as long to write."""
        with self.writing(durable=False) as connection:
            start = time.monotonic()
            yield connection
        time.sleep(time.monotonic() - start)

    def look_up(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        """A query with `?` for parameters, straight on the driver.

        Its connections stay out of the pool, whose bookkeeping costs more than a point query.
        """
        try:
            reader, is_new = self._idle_readers.pop(), False
        except IndexError:
            reader, is_new = self._new_reader(), True
        try:
            rows: list[tuple[Any, ...]] = reader.execute(
                self._for_driver(sql), parameters
            ).fetchall()
        except self._errors as error:
            reader.close()
            if is_new:
                raise self._failure(error) from error
            return self.look_up(sql, *parameters)  # The server may have dropped an idle connection.
        if len(self._idle_readers) < _IDLE_READERS:
            self._idle_readers.append(reader)
        else:
            reader.close()
        return rows

    def look_up_each(
        self, sql: str, keys: Iterable[tuple[Any, ...]], within: sa.Connection | None = None
    ) -> list[Any]:
        """A query that reads the distinct keys from the table `wanted`, in columns `a` and `b`.

        It must match no null key: those fill long lists up, so that their SQL is compiled once.
        """
        rows: list[Any] = []
        for some in chunks(list(dict.fromkeys(keys))):
            width, spare = len(some[0]), -len(some) % _KEY_STEP if len(some) > _FEW_KEYS else 0
            parameters = (*chain.from_iterable(some), *[None] * (width * spare))
            values = ",".join([f"({','.join('?' * width)})"] * (len(some) + spare))
            query = f"WITH wanted({','.join('ab'[:width])}) AS (VALUES {values}) {sql}"
            if within is None:
                rows += self.look_up(query, *parameters)
            else:
                rows += within.exec_driver_sql(self._for_driver(query), parameters).all()
        return rows

    def ids_for_each(self, table: str, select: str) -> str:
        """SQL for the ids that `select`, with its own LIMIT, gives for each row of `wanted`."""
        if self.is_local:
            return f"SELECT e.id FROM wanted CROSS JOIN {table} e WHERE e.id IN ({select})"
        return f"SELECT e.id FROM wanted, LATERAL ({select}) e"

    def _new_reader(self) -> Any:
        try:
            pooled = self.engine.raw_connection()
        except self._errors as error:
            raise self._failure(error) from error
        reader = pooled.driver_connection
        pooled.detach()
        return reader

    def execute_many(
        self, connection: sa.Connection, sql: str, rows: Sequence[tuple[Any, ...]]
    ) -> None:
        """A statement with `?` for parameters, once for each row, at the driver's own speed."""
        if rows:
            connection.exec_driver_sql(self._for_driver(sql), list(rows))

    def insert_rows(
        self,
        connection: sa.Connection,
        table: sa.Table,
        columns: Sequence[str],
        rows: Sequence[tuple[Any, ...]],
    ) -> None:
        """Many to a statement, since each statement takes the interpreter from other threads."""
        values, width = list(chain.from_iterable(rows)), len(columns)
        for at, name in enumerate(columns):
            if convert := _CONVERSIONS.get(type(table.c[name].type)):
                values[at::width] = [None if v is None else convert(v) for v in values[at::width]]
        names, marks = '", "'.join(columns), f"({', '.join('?' * width)})"
        for count in _ROWS_TOGETHER, 1:
            sql = f'INSERT INTO {table.name} ("{names}") VALUES {", ".join([marks] * count)}'
            size = count * width
            groups = [tuple(values[end - size : end]) for end in range(size, len(values) + 1, size)]
            self.execute_many(connection, sql, groups)
            del values[: len(groups) * size]

    def _for_driver(self, sql: str) -> str:
        return sql if self.is_local else sql.replace("?", "%s")

    def insert(self, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table) if self.is_local else postgresql.insert(table)

    def lock(self, connection: sa.Connection, key: int) -> None:
        """Wait for other transactions that took this key. SQLite has one writer anyway."""
        if not self.is_local:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(key)))

    def get(self, key: str, within: sa.Connection | None = None) -> Any:
        """A value of the `state` table, or `None`."""
        with nullcontext(within) if within else self.reading() as connection:
            return connection.scalar(_GET, {"key": key})

    def put(self, connection: sa.Connection, key: str, value: object) -> None:
        self.execute_many(connection, _PUT, [(key, to_json(value))])

    def count(self, connection: sa.Connection, counts: Mapping[str, int]) -> None:
        """Add to this hour's counters in `activity`."""
        hour = int(time.time()) // 3600 * 3600
        # Always in one order, so that two writers cannot deadlock.
        self.execute_many(connection, _COUNT, [(hour, *each) for each in sorted(counts.items())])

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a job that only one of the processes on this store should do."""
        table, now = tables.leases, time.time()
        terms = {"holder": holder, "expires": now + seconds}
        free = (table.c.holder == holder) | (table.c.expires < now)
        insert = self.insert(table).values(name=name, **terms)
        upsert = insert.on_conflict_do_update(index_elements=["name"], set_=terms, where=free)
        with self.writing() as connection:
            return connection.scalar(upsert.returning(table.c.name)) is not None

    def _settle_schema(self, upgrade: bool) -> None:
        with self.reading() as connection:
            revision = schema.revision_of(connection)
        if revision == schema.LATEST:
            return
        if revision is not None and revision not in schema.REVISIONS:
            raise InputError("the store was written by a newer chainsieve: upgrade")
        if not upgrade:
            if revision is None:
                raise NoStore("the store is empty")
            raise InputError("the store is from an older chainsieve: `serve` upgrades it")
        if revision is not None:
            log.info("Upgrading the store, which takes about a minute for each gigabyte")
        with self.writing() as connection:
            self.lock(connection, _MIGRATION_LOCK)
            schema.migrate(connection)
