"""Address lists on disk: one versioned JSON file a list, in `CHAINSIEVE_HOME/lists`."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

import msgspec
from msgspec.structs import replace

from chainsieve.entities.categories import Category
from chainsieve.entities.notation import normal_address
from chainsieve.errors import InputError
from chainsieve.storage import home, replacing

FORMAT_VERSION = 2
"""2 added the kind `names`, categories, licences and Bitcoin addresses."""
NAME_PATTERN = r"^[a-z0-9][a-z0-9._-]{0,63}$"

_LONGEST_NOTE = 200
_NOT_PLAIN = re.compile(r"[\s;\x00-\x1f\x7f-\x9f\ud800-\udfff]+")


class ListKind(StrEnum):
    BLOCK = "block"
    ALLOW = "allow"
    NAMES = "names"


class Entry(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    note: str = ""
    """On a list of names, the name."""
    date: str = ""
    """When this address was listed, if that is known apart from the list's own date."""
    category: Category | None = None
    """Where it is not the list's own."""


class AddressList(msgspec.Struct, frozen=True):
    name: str
    kind: ListKind
    date: str
    """The day of its data, as YYYY-MM-DD. Where that is not known, the day it was stored."""
    origin: str
    """The file name or URL that it came from."""
    entries: dict[str, Entry]
    version: int = FORMAT_VERSION
    category: Category | None = None
    licence: str = ""
    downloaded: str = ""
    """For a public list, the day on which `lists update` fetched it."""

    @classmethod
    def of(
        cls, name: str, kind: str, addresses: Iterable[str], category: Category | None = None
    ) -> "AddressList":
        """A list of these addresses, dated today."""
        entries = dict.fromkeys(map(normal_address, addresses), Entry())
        return cls(list_name(name), ListKind(kind), today(), "", entries, category=category)


class _Version(msgspec.Struct):
    version: int


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def plain_note(text: str) -> str:
    """Outside text as part of a reason: one line, with no NUL and nothing that parts reasons."""
    return _NOT_PLAIN.sub(" ", text).strip()[:_LONGEST_NOTE]


def list_name(text: str) -> str:
    """The name in normal form. It is also a file name, so little is allowed in it."""
    if not re.fullmatch(NAME_PATTERN, text.lower()):
        raise InputError(
            f"{text[:80]!r} cannot name a list: use up to 64 letters, digits, '.', '_' and '-'"
        )
    return text.lower()


def _folder() -> Path:
    return home() / "lists"


def _path(name: str) -> Path:
    return _folder() / f"{list_name(name)}.json"


def _paths() -> list[Path]:
    try:
        paths = sorted(_folder().iterdir())
    except OSError as error:
        if not os.path.lexists(_folder()) and isinstance(error, FileNotFoundError):
            return []
        raise InputError(f"{_folder()} cannot be read: {error.strerror}") from error
    return [path for path in paths if path.match("[!.]*.json")]


def _removal_mark(name: str) -> Path:
    return _folder() / f".{name}.removed"


def folder_state() -> dict[str, tuple[int, ...]]:
    """For each list's name, a value that changes whenever its file does."""
    state: dict[str, tuple[int, ...]] = {}
    for path in _paths():
        state[path.stem] = ()
        with suppress(OSError):  # Reading it will say what is wrong.
            status = path.stat()
            state[path.stem] = status.st_ino, status.st_ctime_ns, status.st_size
    return state


def was_removed(name: str) -> bool:
    """Whether `remove_list` is why there is no such list."""
    return os.path.lexists(_removal_mark(name))


def stored_list(name: str) -> AddressList | None:
    """The list of this name, if there is one. A damaged one is an error, never an empty list."""
    path = _path(name)
    try:
        return _decoded(path.read_bytes(), path)
    except OSError as error:
        if not os.path.lexists(path):
            return None
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} is damaged ({error}): run `chainsieve lists remove {name}` and add it again"
        ) from error


def _decoded(content: bytes, path: Path) -> AddressList:
    newer = InputError(f"{path} was written by a newer chainsieve: upgrade to read it")
    try:
        listed = msgspec.json.decode(content, type=AddressList)
    except msgspec.ValidationError:
        if msgspec.json.decode(content, type=_Version).version > FORMAT_VERSION:
            raise newer from None
        raise
    if listed.version > FORMAT_VERSION:
        raise newer
    return listed


def save_list(listed: AddressList) -> None:
    """Store the list in place of any with its name."""
    with replacing(_path(listed.name)) as scratch:
        scratch.write_bytes(msgspec.json.encode(replace(listed, version=FORMAT_VERSION)))
    _removal_mark(listed.name).unlink(missing_ok=True)


def remove_list(name: str) -> None:
    path = _path(name)
    if not os.path.lexists(path):
        known = ", ".join(path.stem for path in _paths()) or "none"
        raise InputError(f"there is no list named {name}; the lists are: {known}")
    # The mark tells a running service that the list was meant to go.
    _removal_mark(path.stem).touch()
    path.unlink()


@contextmanager
def editing() -> Iterator[None]:
    """Keep other processes from changing a list between our reading and saving it."""
    from filelock import FileLock

    _folder().mkdir(parents=True, exist_ok=True)
    with FileLock(_folder() / ".lock"):
        yield


def put_entry(name: str, kind: ListKind, address: str, note: str = "") -> None:
    """Add one address to a list, which is made if need be."""
    with editing():
        listed = stored_list(name) or AddressList.of(name, kind, ())
        if listed.kind != kind:
            raise InputError(f"{listed.name} is a list of kind {listed.kind}, not {kind}")
        listed.entries[normal_address(address)] = Entry(plain_note(note), today())
        save_list(listed)


def drop_entry(name: str, address: str) -> bool:
    """Take one address off a list. Returns whether it was on it."""
    with editing():
        listed = stored_list(name)
        if listed is None or listed.entries.pop(normal_address(address), None) is None:
            return False
        save_list(listed)
        return True
