"""Downloading the public block lists. A failed download leaves the old copy in place."""

import time
from collections.abc import Iterable, Iterator

import httpx
from msgspec.structs import replace

from chainsieve.entities.reading import read_list
from chainsieve.entities.store import AddressList, ListKind, save_list, stored_list
from chainsieve.errors import ChainsieveError, InputError, ServiceError
from chainsieve.tables.files import Upload

GITHUB = "https://raw.githubusercontent.com"
PUBLIC_LISTS = {
    "ofac": "0xB10C/ofac-sanctioned-digital-currency-addresses/lists/sanctioned_addresses_ETH.txt",
    "mew": "MyEtherWallet/ethereum-lists/master/src/addresses/addresses-darklist.json",
    "scamsniffer": "scamsniffer/scam-database/main/blacklist/address.json",
    "forta": "forta-network/labelled-datasets/main/labels/1/phishing_scams.csv",
}

_LARGEST_BYTES = 256 << 20
_LONGEST_SECONDS = 300
# Lists lose a few entries at a time. One that loses most of them is more likely broken.
_SMALLEST_SHARE_KEPT = 0.5


def update_lists(
    names: Iterable[str] = (), *, mirror: str = GITHUB, force: bool = False
) -> Iterator[tuple[str, AddressList | ChainsieveError]]:
    """Each list's name, with the new copy or the reason why there is none."""
    names = [name.lower() for name in names] or list(PUBLIC_LISTS)
    if unknown := set(names) - set(PUBLIC_LISTS):
        raise InputError(
            f"no public list is named {min(unknown)}; choose from {', '.join(PUBLIC_LISTS)}"
        )
    with httpx.Client(follow_redirects=True, timeout=30) as client:
        for name in names:
            try:
                yield name, _update(client, name, mirror, force)
            except ChainsieveError as error:
                yield name, error


def _update(client: httpx.Client, name: str, mirror: str, force: bool) -> AddressList:
    path = PUBLIC_LISTS[name]
    origin = f"{GITHUB}/{path}"
    old = None if force else stored_list(name)
    if old and old.origin != origin:
        raise InputError(f"you added this list from {old.origin or 'a file'}; --force replaces it")
    content = _download(client, f"{mirror.rstrip('/')}/{path}")
    new = replace(read_list(name, ListKind.BLOCK, Upload(name, content)), origin=origin)
    if old and len(new.entries) < _SMALLEST_SHARE_KEPT * len(old.entries):
        raise ServiceError(
            f"it shrank from {len(old.entries):,} to {len(new.entries):,} addresses; "
            "--force accepts that"
        )
    save_list(new)
    return new


def _download(client: httpx.Client, url: str) -> bytes:
    content = bytearray()
    deadline = time.monotonic() + _LONGEST_SECONDS
    try:
        with client.stream("GET", url) as response:
            if response.status_code != httpx.codes.OK:
                raise ServiceError(f"the download failed with HTTP {response.status_code}")
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > _LARGEST_BYTES or time.monotonic() > deadline:
                    raise ServiceError("the download did not end")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ServiceError(f"the download failed ({type(error).__name__})") from None
    return bytes(content)
