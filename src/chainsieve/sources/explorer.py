"""Histories, transactions and logs from Etherscan V2 or Blockscout."""

import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import msgspec
import polars as pl

from chainsieve.chain.addresses import parse_address
from chainsieve.chain_settings import find_network
from chainsieve.errors import InputError, ServiceError
from chainsieve.sources.claims import SELECTOR_CHARACTERS, Claims, join_signings, with_known_tokens
from chainsieve.sources.documents import with_recipient
from chainsieve.sources.explorer_cache import RowCache
from chainsieve.sources.explorer_requests import (
    ExplorerPage,
    Requests,
    Row,
)
from chainsieve.sources.explorer_settings import MAX_ROWS, ExplorerSettings
from chainsieve.sources.exports import read_history
from chainsieve.sources.fields import Fields
from chainsieve.sources.layouts import KNOWN_COLUMNS
from chainsieve.sources.layouts.explorers import API
from chainsieve.sources.merging import merge_transfers
from chainsieve.sources.rows import transfer_rows
from chainsieve.sources.transfers import Cut, History, Kind
from chainsieve.tables.files import Upload
from chainsieve.tables.table import records_table

# The free plan's cap. Asking for more would make a capped page look like the last one.
_PAGE_ROWS = 1_000
_WINDOW_PAGES = 10
# Blockscout drops a larger end block, and then calls every reply unfinished.
_LAST_BLOCK = 2**31 - 1

_ACTIONS = {Kind.NORMAL: "txlist", Kind.INTERNAL: "txlistinternal", Kind.TOKEN: "tokentx"}


@dataclass
class _Listing:
    """Every row of one list up to `last_block`, as far as the explorer has `indexed` them."""

    rows: list[Row]
    last_block: int
    indexed: bool = True


def _block(row: Row) -> int:
    number = str(row["blockNumber"])
    return int(number, 16 if number.startswith("0x") else 10)


def _deadline(seconds: float | None) -> float:
    return math.inf if seconds is None else time.monotonic() + seconds


class Explorer:
    """A client that any number of threads may share.

    After `budget` requests, every method raises `BudgetSpent`. Those that take `seconds` raise
    `ServiceError` unless all their replies come within that time.
    """

    def __init__(
        self,
        settings: ExplorerSettings,
        *,
        cache: bool = True,
        max_rows: int = MAX_ROWS,
        budget: int | None = None,
    ) -> None:
        self.settings = settings
        self.network = find_network(settings.chain_id)
        self._requests = Requests(settings, budget)
        self._cache = RowCache(settings) if cache else None
        self._max_rows = max_rows

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._requests.close()

    @property
    def requests(self) -> int:
        """How many have been sent, repeated ones included."""
        return self._requests.sent

    def get_code(self, address: str) -> bytes:
        return self._requests.state("eth_getCode", address=address)

    def get_storage_at(self, address: str, slot: int) -> bytes:
        return self._requests.state("eth_getStorageAt", address=address, position=hex(slot))

    def call(self, address: str, data: bytes) -> bytes:
        return self._requests.state("eth_call", to=address, data=f"0x{data.hex()}")

    def history(
        self,
        address: str,
        seconds: float | None = None,
        *,
        first_block: int = 0,
        last_block: int | None = None,
    ) -> History:
        """The account's three lists, in these blocks or in all."""
        address, deadline = parse_address(address), _deadline(seconds)
        horizon = _LAST_BLOCK if last_block is None else min(last_block, _LAST_BLOCK)
        frames, supplied, notes, claims = [], set(), [], Claims()
        partial: dict[str, Cut] = {}
        for kind, action in _ACTIONS.items():
            listing = self._list(address, action, first_block, horizon, deadline)
            if not listing.indexed:
                notes.append(f"the explorer has yet to index some {kind} transfers")
                if kind != Kind.INTERNAL:
                    partial.setdefault(address, Cut.UNINDEXED)
            if listing.last_block < horizon and kind == Kind.NORMAL:
                horizon, partial[address] = listing.last_block, Cut.ROW_LIMIT
                notes.append(f"the history is too long, and was read up to block {horizon:,}")
            elif listing.last_block < horizon:
                # Anyone can flood these lists, and a part would look like an account gone quiet.
                notes.append(f"there are too many {kind} transfers to read, so none was used")
                continue
            supplied.add(kind)
            if rows := [row for row in listing.rows if _block(row) <= horizon]:
                frames.append(self._transfers(rows, kind, f"{action} of {address}", claims))
        return History(
            with_known_tokens(merge_transfers(frames), [], self.network)[0],
            frozenset(supplied),
            (address,),
            tuple(notes),
            partial=partial,
            network=self.network,
            signings=join_signings([claims]),
        )

    def transaction(self, hash_: str, seconds: float | None = None) -> History:
        """A mined transaction's own transfer, and its internal and token transfers."""
        hash_, deadline, ask = hash_.strip().lower(), _deadline(seconds), self._requests.record
        if not re.fullmatch("0x[0-9a-f]{64}", hash_):
            raise InputError(f"{hash_[:80]!r} is not a transaction hash")
        found = ask("eth_getTransactionByHash", deadline, txhash=hash_)
        if not found or not found.get("blockNumber"):
            raise InputError(f"{self.settings.host} knows no mined transaction {hash_}")
        receipt = ask("eth_getTransactionReceipt", deadline, txhash=hash_)
        block = ask("eth_getBlockByNumber", deadline, tag=found["blockNumber"], boolean=False)
        if not receipt or not block:
            raise ServiceError(f"{self.settings.host} has no receipt or block for {hash_}")
        inner = self._requests.page({"action": "txlistinternal", "txhash": hash_}, deadline)
        # Blockscout's call 0 is the transaction itself.
        calls = [row | {"hash": hash_} for row in inner.rows if str(row.get("index")) != "0"]
        records = [found | {"timestamp": block.get("timestamp")}, receipt, *calls]
        try:
            read = read_history(Upload(hash_, msgspec.json.encode(records)), self.network)
        except InputError as error:
            raise ServiceError(f"{self.settings.host} sent a bad row: {error}") from error
        notes = () if inner.indexed else ("the explorer has yet to index its internal transfers",)
        return replace(read, supplied=frozenset(Kind), owners=(), notes=notes, lacking={})

    def logs(
        self,
        topics: Sequence[str | None],
        address: str | None = None,
        *,
        first_block: int = 0,
        last_block: int | None = None,
        seconds: float | None = None,
    ) -> list[Row]:
        """Every matching log, oldest first, as `eth_getLogs` gives them. None matches any topic.

        A part is never returned: more than `max_rows` is a `ServiceError`.
        """
        deadline, rows, start = _deadline(seconds), list[Row](), first_block
        given = [index for index, topic in enumerate(topics) if topic]
        query: Row = {"module": "logs", "action": "getLogs", "page": 1, "offset": _PAGE_ROWS}
        query |= {f"topic{index}": topics[index] for index in given}
        query |= {f"topic{a}_{b}_opr": "and" for a in given for b in given if a < b}
        query |= {"address": parse_address(address)} if address else {}
        query |= {"toBlock": "latest" if last_block is None else last_block}
        while len(rows) < self._max_rows:
            found = sorted(
                self._requests.page(query | {"fromBlock": start}, deadline).rows, key=_block
            )
            if len(found) < _PAGE_ROWS:
                return [_as_node_log(row) for row in rows + found]
            if _block(found[0]) < start or _block(found[0]) == _block(found[-1]):
                break
            start = _block(found[-1])
            rows += [row for row in found if _block(row) < start]
        raise ServiceError(f"{self.settings.host} has too many such logs to read them all")

    def _transfers(self, rows: list[Row], kind: Kind, name: str, claims: Claims) -> pl.DataFrame:
        try:
            table = with_recipient(records_table(rows, name, wanted=KNOWN_COLUMNS), API[kind])
            fields = Fields.of(table, API[kind])
            transfers = transfer_rows(fields)
            claims.observe(fields, transfers)
        except InputError as error:
            raise ServiceError(f"{self.settings.host} sent a bad row: {error}") from error
        return transfers

    def _list(self, address: str, action: str, start: int, end: int, deadline: float) -> _Listing:
        """Walk the list by block: both services refuse page numbers past 10,000 rows."""
        kept = self._cache.read(address, action) if self._cache else []
        # The cache holds a list from its beginning, so only such a walk can add to it.
        cache = None if start else self._cache
        rows = [row for row in kept if _block(row) >= start]
        listing = _Listing(rows, end)
        cached = settled = len(rows)
        start = _block(rows[-1]) + 1 if rows else start

        def fetch(first: int, last: int, number: int) -> ExplorerPage:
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
                if start > end:
                    return listing
                if len(rows) >= self._max_rows:
                    listing.last_block = start - 1
                    return listing
                found = latest = fetch(start, end, 1).rows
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
            if cache and settled > cached:
                cache.write(address, action, rows[:settled])


def _as_node_log(row: Row) -> Row:
    """Etherscan writes zero as `0x`, and Blockscout pads the topics with nulls."""
    zeros = {name: "0x0" for name in ("logIndex", "transactionIndex") if row.get(name) == "0x"}
    topics = [topic for topic in row.get("topics") or () if topic]
    return row | zeros | {"topics": topics, "blockNumber": hex(_block(row))}


def _without_bulk(row: Row) -> Row:
    calldata = row.get("input")
    return row | {"input": calldata[:SELECTOR_CHARACTERS]} if isinstance(calldata, str) else row
