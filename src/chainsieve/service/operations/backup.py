"""Backups. Each is one SQLite file: a whole store, and a table of the files that go with it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from chainsieve.errors import InputError
from chainsieve.service.store.database import Store, StoreError, sqlite_path
from chainsieve.service.store.schema import METADATA
from chainsieve.storage import home, replacing

_ROWS_AT_ONCE = 5000


def back_up(
    location: str | Path | None, target: Path, policy: Path | None, models: Sequence[Path]
) -> list[str]:
    """Copy a store that may be in use, as it is at one moment. Returns the files' names."""
    source = sqlite_path(location)
    if source is not None and not source.is_file():
        raise InputError(f"there is no store at {source}: give --store or --config")
    if target.exists() and (not target.is_file() or not _is_backup(target)):
        raise InputError(f"{target} exists and is not a backup: choose another name")
    if source is not None and source.resolve() == target.resolve():
        raise InputError(f"{target} is the store itself: choose another name")
    kept = [*home().glob("lists/[!.]*.json"), *home().glob("chains.toml")]
    files = {path.relative_to(home()).as_posix(): path for path in sorted(kept)}
    files |= {f"models/{number}-{path.name}": path for number, path in enumerate(models, 1)}
    files |= {"policy.toml": policy} if policy else {}
    with replacing(target) as scratch:
        scratch.touch(0o600)  # It will hold signed transactions and webhook secrets.
        if source is None:
            with Store(location, upgrade=False) as store, Store(scratch) as copy:
                _copy_rows(store, copy)
        else:
            _copy_pages(source, scratch)
        with _opened(scratch) as backup:
            backup.execute("PRAGMA journal_mode=DELETE")  # One file, with no log beside it.
            backup.execute("DROP TABLE IF EXISTS backup_files")
            backup.execute("CREATE TABLE backup_files (name TEXT PRIMARY KEY, content BLOB)")
            rows = ((name, path.read_bytes()) for name, path in files.items())
            backup.executemany("INSERT INTO backup_files VALUES (?, ?)", rows)
            backup.commit()
            _check(backup)
    return list(files)


def restore(backup: Path, location: str | Path | None) -> list[Path]:
    """Fill a new store and the state folder from a backup. Nothing is overwritten."""
    if not backup.is_file() or not _is_backup(backup):
        raise InputError(f"{backup} is not a file that `chainsieve backup` wrote")
    with _opened(backup) as opened:
        _check(opened)
        rows = opened.execute("SELECT name, content FROM backup_files")
        files = {_place(name): content for name, content in rows}
    target = sqlite_path(location)
    taken = [path for path, kept in files.items() if path.exists() and path.read_bytes() != kept]
    if target is not None:  # A log that was left behind would be applied to the restored file.
        taken += filter(Path.exists, (target, Path(f"{target}-wal")))
    if taken:
        raise InputError(f"move these away first: {', '.join(map(str, taken))}")
    if target is not None:
        with replacing(target) as scratch:
            _copy_store(backup, scratch)
    else:
        with TemporaryDirectory() as folder:  # Opening a store upgrades it, so open a copy.
            _copy_store(backup, scratch := Path(folder, "store.db"))
            with Store(scratch) as copy, Store(location) as store:
                _copy_rows(copy, store)
    for path, content in files.items():
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    return list(files)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise StoreError(f"SQLite failed on {path}: {error}") from None


def _is_backup(path: Path) -> bool:
    try:
        with _opened(path) as opened:
            return bool(opened.execute("PRAGMA table_info(backup_files)").fetchone())
    except StoreError:
        return False


def _check(backup: sqlite3.Connection) -> None:
    if (verdict := backup.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise StoreError(f"the backup is damaged: {verdict}")


def _place(name: str) -> Path:
    if not (home() / name).resolve().is_relative_to(home().resolve()):
        raise InputError(f"the backup names a file outside the state folder: {name[:80]!r}")
    return home() / name


def _copy_pages(source: Path, target: Path) -> None:
    """In one step, which reads one snapshot and keeps no writer waiting."""
    with _opened(target) as copy, _opened(source) as original:
        original.backup(copy)


def _copy_store(backup: Path, target: Path) -> None:
    target.touch(0o600)
    _copy_pages(backup, target)
    with _opened(target) as copy:
        copy.execute("DROP TABLE backup_files")


def _copy_rows(source: Store, target: Store) -> None:
    """Between SQLite and PostgreSQL, from one snapshot and in one transaction."""
    with source.reading() as reader, target.writing() as writer:
        reader.exec_driver_sql(
            "BEGIN" if source.is_local else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )
        for table in METADATA.sorted_tables:
            if writer.execute(table.select().limit(1)).first() is not None:
                raise InputError("that store is in use: restore into an empty database")
            rows = reader.execute(table.select().execution_options(yield_per=_ROWS_AT_ONCE))
            for some in rows.mappings().partitions():
                writer.execute(table.insert(), list(map(dict, some)))
            if not target.is_local and table.autoincrement_column is not None:
                key = table.autoincrement_column
                sequence = sa.func.pg_get_serial_sequence(table.name, key.name)
                writer.execute(sa.select(sa.func.setval(sequence, sa.func.max(key))))
