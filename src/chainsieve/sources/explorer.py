"""Whole account histories from Etherscan V2 or Blockscout."""

import math
import time
from dataclasses import dataclass
from typing import Self

from chainsieve.chain.addresses import parse_address
from chainsieve.chain.networks import network_of
from chainsieve.errors import InputError, ServiceError
from chainsieve.sources.explorer_cache import RowCache
from chainsieve.sources.explorer_requests import ExplorerRefusal, Page, Requests, Row
from chainsieve.sources.explorer_settings import MAX_ROWS, ExplorerSettings
from chainsieve.sources.exports import merge_transfers, transfers_from_records
from chainsieve.sources.transfers import Cut, History, Kind, transfers_frame

__all__ = ["MAX_ROWS", "Explorer", "ExplorerRefusal", "ExplorerSettings"]

# The free plan's cap. Asking for more would make a capped page look like the last one.
_PAGE_ROWS = 1_000
_WINDOW_PAGES = 10
_LAST_BLOCK = 9_999_999_999
_SELECTOR_CHARACTERS = 10

_ACTIONS = {Kind.NORMAL: "txlist", Kind.INTERNAL: "txlistinternal", Kind.TOKEN: "tokentx"}


@dataclass
class _Listing:
    """Every row of one list up to `last_block`, as far as the explorer has `indexed` them."""

    rows: list[Row]
    last_block: float = math.inf
    indexed: bool = True


def _block(row: Row) -> int:
    return int(row["blockNumber"])


class Explorer:
    """A client that any number of threads may share."""

    def __init__(
        self, settings: ExplorerSettings, *, cache: bool = True, max_rows: int = MAX_ROWS
    ) -> None:
        self.settings = settings
        self._requests = Requests(settings)
        self._cache = RowCache(settings) if cache else None
        self._max_rows = max_rows

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._requests.close()

    def get_code(self, address: str) -> bytes:
        return self._requests.state("eth_getCode", address=address)

    def get_storage_at(self, address: str, slot: int) -> bytes:
        return self._requests.state("eth_getStorageAt", address=address, position=hex(slot))

    def call(self, address: str, data: bytes) -> bytes:
        return self._requests.state("eth_call", to=address, data=f"0x{data.hex()}")

    def history(self, address: str, seconds: float | None = None) -> History:
        """The account's three lists. Raises `ServiceError` unless all come within `seconds`."""
        address = parse_address(address)
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        frames, supplied, notes = [], set(), []
        horizon = math.inf
        partial: dict[str, Cut] = {}
        for kind, action in _ACTIONS.items():
            listing = self._list(address, action, horizon, deadline)
            if not listing.indexed:
                partial.setdefault(address, Cut.UNINDEXED)
                notes.append(f"the explorer has yet to index some {kind} transfers")
            if listing.last_block < horizon and kind == Kind.NORMAL:
                horizon, partial[address] = listing.last_block, Cut.ROW_LIMIT
                notes.append(f"the history is too long, and was read up to block {horizon:,}")
            elif listing.last_block < horizon:
                # Anyone can flood these lists, and a part would look like an account gone quiet.
                notes.append(f"there are too many {kind} transfers to read, so none was used")
                continue
            supplied.add(kind)
            if rows := [row for row in listing.rows if _block(row) <= horizon]:
                try:
                    frames.append(transfers_from_records(rows, kind, f"{action} of {address}"))
                except InputError as error:
                    raise ServiceError(f"{self.settings.host} sent a bad row: {error}") from error
        transfers = merge_transfers(frames) if frames else transfers_frame([])
        network = network_of(self.settings.chain_id)
        return History(
            transfers, frozenset(supplied), (address,), tuple(notes), {}, partial, network
        )

    def _list(self, address: str, action: str, horizon: float, deadline: float) -> _Listing:
        """Walk the list by block: both services refuse page numbers past 10,000 rows."""
        rows = self._cache.read(address, action) if self._cache else []
        listing = _Listing(rows)
        cached = settled = len(rows)
        start = _block(rows[-1]) + 1 if rows else 0

        def fetch(first: int, last: int, number: int) -> Page:
            query = {"action": action, "address": address, "startblock": first, "endblock": last}
            paging = {"page": number, "offset": _PAGE_ROWS, "sort": "asc"}
            page = self._requests.page(query | paging, deadline)
            blocks = [first, *map(_block, page.rows), last]
            if blocks != sorted(blocks):
                raise ServiceError(f"{self.settings.host} sent other blocks than were asked for")
            listing.indexed &= page.indexed
            return page._replace(rows=list(map(_without_bulk, page.rows)))

        try:
            while True:
                if len(rows) >= self._max_rows or start > horizon:
                    listing.last_block = start - 1
                    return listing
                found = latest = fetch(start, _LAST_BLOCK, 1).rows
                finished = len(found) < _PAGE_ROWS
                if not finished and _block(found[0]) < _block(found[-1]):
                    # The page may end inside its last block, so that block is asked for again.
                    start = _block(found[-1])
                    found = [row for row in found if _block(row) < start]
                elif not finished:
                    crowded = _block(found[0])
                    for number in range(2, _WINDOW_PAGES + 1):
                        latest = fetch(crowded, crowded, number).rows
                        found = found + latest
                        if len(latest) < _PAGE_ROWS:
                            break
                    else:
                        listing.last_block = crowded - 1
                        return listing
                    start = crowded + 1
                rows += found
                settled = len(rows) if listing.indexed else settled
                if finished:
                    return listing
        finally:
            # Also after a failure: the next attempt then goes on from the last whole block.
            if self._cache and settled > cached:
                self._cache.write(address, action, rows[:settled])


def _without_bulk(row: Row) -> Row:
    calldata = row.get("input")
    return row | {"input": calldata[:_SELECTOR_CHARACTERS]} if isinstance(calldata, str) else row
