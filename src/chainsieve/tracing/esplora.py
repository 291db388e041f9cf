"""Bitcoin histories from an Esplora server, such as Blockstream's, mempool.space or your own."""

import os
import re
import time
from collections.abc import Sequence
from typing import Self, TypeVar

import httpx
import msgspec

from chainsieve.entities.notation import is_any_address, is_bitcoin
from chainsieve.errors import InputError, ServiceError
from chainsieve.nesting import decode_json
from chainsieve.sources.explorer_requests import BudgetSpent
from chainsieve.sources.merging import merge_transfers
from chainsieve.sources.transfers import Cut, History, Kind, transfers_frame
from chainsieve.tracing.bitcoin import BITCOIN, BitcoinTransaction, transfers_in
from chainsieve.tracing.sources import RemoteSource

T = TypeVar("T")

PUBLIC_URL = "https://blockstream.info/api"
MOST_TRANSACTIONS = 1_000
"""Of one address, newest first."""

_PAGE_TRANSACTIONS = 25  # Some servers give more.
_RETRY_SECONDS = 0.5, 1, 2, 4, 8
_REQUEST_SECONDS = 30.0
_LARGEST_REPLY_BYTES = 256 << 20


class Esplora:
    """Only confirmed transactions count. After `budget` requests, methods raise `BudgetSpent`."""

    network = BITCOIN

    def __init__(
        self,
        url: str | None = None,
        budget: int | None = None,
        most_transactions: int = MOST_TRANSACTIONS,
    ) -> None:
        url = (url or os.environ.get("CHAINSIEVE_ESPLORA_URL") or PUBLIC_URL).strip()
        try:
            parsed = httpx.URL(url)
        except httpx.InvalidURL:
            parsed = httpx.URL()
        if parsed.scheme not in ("http", "https") or not parsed.host:
            raise InputError("the Esplora URL must look like https://HOST/api")
        self.host = parsed.host
        """What messages call the server. Any other part of a URL may hold a secret."""
        self.requests = 0
        self._budget, self._most = budget, most_transactions
        self._client = httpx.Client(
            base_url=parsed.copy_with(query=None),
            params=parsed.params,
            headers={"user-agent": "chainsieve"},
            timeout=_REQUEST_SECONDS,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def forgiving(self) -> RemoteSource:
        """This server as a source that goes on without an address that it cannot read."""
        return RemoteSource(BITCOIN, lambda address: self.history([address]), self.transaction)

    def history(self, addresses: Sequence[str]) -> History:
        """Raises `ServiceError` unless every address could be read."""
        frames, notes, partial = [], [], {}
        for address in addresses:
            found, whole = self._transactions(address)
            confirmed = [each for each in found if each.status.confirmed]
            frames.append(transfers_frame(t for tx in confirmed for t in transfers_in(tx, address)))
            if waiting := len(found) - len(confirmed):
                notes.append(f"unconfirmed transactions were left out ({waiting:,})")
            if not whole:
                notes.append(f"only the newest {len(confirmed):,} transactions were read")
                partial[address] = Cut.ROW_LIMIT
        transfers, owners = merge_transfers(frames), tuple(addresses)
        return History(
            transfers, frozenset(Kind), owners, tuple(notes), partial=partial, network=BITCOIN
        )

    def transaction(self, txid: str, /) -> History:
        if not re.fullmatch("[0-9a-f]{64}", txid):
            raise InputError(f"{txid[:80]!r} is not a Bitcoin transaction id")
        found = self._get(f"tx/{txid}", BitcoinTransaction)
        if not found.status.confirmed:
            raise InputError(f"the transaction {txid} is not confirmed yet")
        return History(transfers_frame(transfers_in(found)), frozenset(Kind), network=BITCOIN)

    def _transactions(self, address: str) -> tuple[list[BitcoinTransaction], bool]:
        """The address's transactions, and whether they are all that it has."""
        if not (is_any_address(address) and is_bitcoin(address)):
            raise ServiceError("only a Bitcoin address can be looked up")
        found: dict[str, BitcoinTransaction] = {}
        path = f"address/{address}/txs"
        while True:
            page = self._get(path, list[BitcoinTransaction])
            confirmed = [each.txid for each in page if each.status.confirmed]
            if confirmed and confirmed[-1] in found:
                raise ServiceError(f"{self.host} gave the same page twice")
            found |= {each.txid: each for each in page}
            # A full first page may be mostly unconfirmed transactions.
            if len(page) < _PAGE_TRANSACTIONS or (not confirmed and "/chain" in path):
                return list(found.values()), True
            if sum(each.status.confirmed for each in found.values()) >= self._most:
                return list(found.values()), False
            path = "/".join([f"address/{address}/txs/chain", *confirmed[-1:]])

    def _get(self, path: str, form: type[T]) -> T:
        for wait in (*_RETRY_SECONDS, None):
            if self._budget is not None and self.requests >= self._budget:
                raise BudgetSpent(f"the budget of {self._budget:,} requests is spent")
            self.requests += 1
            try:
                return decode_json(msgspec.json.Decoder(form), self._body(path))
            except httpx.HTTPStatusError as error:
                status = error.response.status_code
                problem = f"HTTP {status} {error.response.reason_phrase}"
                if status < 500 and status not in (408, 429):
                    break
            except httpx.HTTPError as error:
                # Only the kind of error is kept: its text may quote the URL.
                problem = f"no answer ({type(error).__name__})"
            except msgspec.DecodeError:
                problem = "the reply is not Esplora's; check the URL"
                break
            time.sleep(wait or 0)
        raise ServiceError(f"{self.host} failed: {problem}")

    def _body(self, path: str) -> bytearray:
        body, deadline = bytearray(), time.monotonic() + 4 * _REQUEST_SECONDS
        with self._client.stream("GET", path) as response:
            for chunk in response.raise_for_status().iter_bytes():
                body += chunk
                if len(body) > _LARGEST_REPLY_BYTES or time.monotonic() > deadline:
                    raise ServiceError(f"{self.host} failed: the reply did not end")
        return body
