"""Address lists on disk: one versioned JSON file a list, in `CHAINSIEVE_HOME/lists`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

import msgspec

from chainsieve.chain.addresses import parse_address
from chainsieve.errors import InputError
from chainsieve.storage import home, replacing

FORMAT_VERSION = 1
NAME_PATTERN = r"^[a-z0-9][a-z0-9._-]{0,63}$"


class ListKind(StrEnum):
    BLOCK = "block"
    ALLOW = "allow"


class Entry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    note: str = ""
    date: str = ""
    """When this address was listed, if that is known apart from the list's own date."""


class AddressList(msgspec.Struct, frozen=True):
    name: str
    kind: ListKind
    date: str
    """The day that this copy is from, as YYYY-MM-DD."""
    origin: str
    """The file name or URL that it came from."""
    entries: dict[str, Entry]
    version: int = FORMAT_VERSION

    @classmethod
    def of(cls, name: str, kind: str, addresses: Iterable[str]) -> "AddressList":
        """A list of these addresses, dated today."""
        entries = dict.fromkeys(map(parse_address, addresses), Entry())
        return cls(list_name(name), ListKind(kind), today(), "", entries)


class _Version(msgspec.Struct):
    version: int


def today() -> str:
    return datetime.now(UTC).date().isoformat()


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
    return sorted(_folder().glob("[!.]*.json"))


def folder_state() -> list[tuple[str, int, int]]:
    """A value that changes whenever a list is saved or removed."""
    state = []
    for path in _paths():
        with suppress(FileNotFoundError):
            status = path.stat()
            state.append((path.name, status.st_ino, status.st_mtime_ns))
    return state


def stored_list(name: str) -> AddressList | None:
    """The list of this name, if there is one. A damaged one is an error, never an empty list."""
    path = _path(name)
    try:
        content = path.read_bytes()
        if msgspec.json.decode(content, type=_Version).version > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer chainsieve: upgrade to read it")
        return msgspec.json.decode(content, type=AddressList)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path} is damaged ({error}): run `chainsieve lists remove {name}` and add it again"
        ) from error


def stored_lists() -> list[AddressList]:
    return [listed for path in _paths() if (listed := stored_list(path.stem))]


def save_list(listed: AddressList) -> None:
    """Store the list in place of any with its name."""
    with replacing(_path(listed.name)) as scratch:
        scratch.write_bytes(msgspec.json.encode(listed))


def remove_list(name: str) -> None:
    try:
        _path(name).unlink()
    except FileNotFoundError:
        known = ", ".join(path.stem for path in _paths()) or "none"
        raise InputError(f"there is no list named {name}; the lists are: {known}") from None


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
        listed.entries[parse_address(address)] = Entry(note, today())
        save_list(listed)


def drop_entry(name: str, address: str) -> bool:
    """Take one address off a list. Returns whether it was on it."""
    with editing():
        listed = stored_list(name)
        if listed is None or listed.entries.pop(parse_address(address), None) is None:
            return False
        save_list(listed)
        return True
