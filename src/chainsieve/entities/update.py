"""Downloading the public lists. A failed download leaves the old copy in place."""

import time
from collections.abc import Iterable, Iterator

import httpx
from msgspec.structs import replace

from chainsieve.entities.notation import ADDRESS_INSIDE
from chainsieve.entities.public import PUBLIC_LISTS, PublicList
from chainsieve.entities.reading import read_list
from chainsieve.entities.store import AddressList, folder_state, save_list, stored_list, today
from chainsieve.errors import ChainsieveError, InputError, ServiceError
from chainsieve.progress import log
from chainsieve.tables.files import Upload

GITHUB = "https://raw.githubusercontent.com"

_LARGEST_BYTES = 256 << 20
_LONGEST_SECONDS = 300
# Lists lose a few entries at a time. One that loses most of them is more likely broken.
_SMALLEST_SHARE_KEPT = 0.5


class _NotThere(ServiceError):
    """The server has no such file."""


def update_lists(
    names: Iterable[str] = (), *, mirror: str = GITHUB, force: bool = False
) -> Iterator[tuple[str, AddressList | ChainsieveError]]:
    """Each list's name, with the new copy or the reason why there is none."""
    named = [name.lower() for name in names]
    if unknown := set(named) - set(PUBLIC_LISTS):
        raise InputError(
            f"no public list is named {min(unknown)}; choose from {', '.join(PUBLIC_LISTS)}"
        )
    with httpx.Client(follow_redirects=True, timeout=30) as client:
        for name in named or PUBLIC_LISTS:
            try:
                yield name, _update(client, name, mirror.rstrip("/"), force)
            except ChainsieveError as error:
                # A mirror need not carry every list, but it must go on carrying those in use.
                if isinstance(error, _NotThere) and not named and _is_optional(name, mirror):
                    log.warning("%s: the mirror does not carry it", name)
                else:
                    yield name, error


def _is_optional(name: str, mirror: str) -> bool:
    return mirror != GITHUB and name != "ofac" and name not in folder_state()


def _update(client: httpx.Client, name: str, server: str, force: bool) -> AddressList:
    public = PUBLIC_LISTS[name]
    old = None if force else stored_list(name)
    if old and not old.origin.endswith(f"/{public.path}"):
        raise InputError(f"you added this list from {old.origin or 'a file'}; --force replaces it")
    parts = [_read(name, public, _download(client, f"{server}/{public.path}"))]
    parts += _further(client, name, server)
    entries = {key: entry for part in reversed(parts) for key, entry in part.entries.items()}
    if old and len(entries) < _SMALLEST_SHARE_KEPT * len(old.entries):
        raise ServiceError(
            f"it shrank from {len(old.entries):,} to {len(entries):,} addresses; "
            "--force accepts that"
        )
    date = public.ended or max(part.date for part in parts)
    if old and old.downloaded and old.entries.keys() == entries.keys():
        date = old.date
    address = httpx.URL(f"{server}/{public.path}").copy_with(username=None, password=None)
    new = replace(
        parts[0],
        entries=entries,
        date=date,
        origin=str(address),
        licence=public.licence,
        downloaded=today(),
    )
    save_list(new)
    return new


def _further(client: httpx.Client, name: str, server: str) -> Iterator[AddressList]:
    public = PUBLIC_LISTS[name]
    for path in public.further_paths:
        try:
            content = _download(client, f"{server}/{path}")
        except _NotThere:
            log.warning("%s: the server has no %s", name, path.rpartition("/")[2])
            continue
        text = content.decode(errors="replace")
        if path.endswith(".txt") and all(map(str.isalnum, text.split())):
            # A ticker's file may be empty, or hold the addresses of other chains too.
            content = "\n".join(ADDRESS_INSIDE.findall(text)).encode()
        if content:
            yield _read(name, public, content)


def _read(name: str, public: PublicList, content: bytes) -> AddressList:
    return read_list(name, public.kind, Upload(name, content), category=public.category)


def _download(client: httpx.Client, url: str) -> bytes:
    content = bytearray()
    deadline = time.monotonic() + _LONGEST_SECONDS
    try:
        with client.stream("GET", url) as response:
            if (status := response.status_code) != httpx.codes.OK:
                failure = _NotThere if status == httpx.codes.NOT_FOUND else ServiceError
                raise failure(f"the download failed with HTTP {status}")
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > _LARGEST_BYTES or time.monotonic() > deadline:
                    raise ServiceError("the download did not end")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ServiceError(f"the download failed ({type(error).__name__})") from None
    return bytes(content)
