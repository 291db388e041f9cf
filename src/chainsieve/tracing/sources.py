"""Where a trace gets its transfers, a few accounts at a time."""

from collections.abc import Callable, Sequence
from typing import Protocol, Self

from chainsieve.chain.networks import Network
from chainsieve.errors import ServiceError
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.explorer_requests import BudgetSpent, ExplorerRefusal
from chainsieve.sources.merging import merge_transfers
from chainsieve.sources.transfers import Cut, History, Kind

EXPLORER_ROWS = 3_000
"""Of each list of an account. That tells a hub, and more would spend the budget on it."""


class HistorySource(Protocol):
    @property
    def network(self) -> Network: ...

    def history(self, addresses: Sequence[str]) -> History:
        """Every transfer from or to these, each once, and where it can, their transactions' others.

        The addresses that matter most come first. Those not read in full are `partial`.
        """

    def transaction(self, hash_: str, /) -> History:
        """The transfers of one transaction."""


class RemoteSource:
    """A service that is asked once for each account. Once it has answered, a failure only
    leaves that account unread.
    """

    def __init__(
        self,
        network: Network,
        history: Callable[[str], History],
        transaction: Callable[[str], History],
    ) -> None:
        self.network, self._history, self._transaction = network, history, transaction
        self._read: dict[str, History] = {}
        self._answered = False

    @classmethod
    def of(cls, explorer: Explorer) -> Self:
        return cls(explorer.network, explorer.history, explorer.transaction)

    def transaction(self, hash_: str, /) -> History:
        found, self._answered = self._transaction(hash_), True
        return found

    def history(self, addresses: Sequence[str]) -> History:
        notes: dict[str, None] = {}
        partial: dict[str, Cut] = {}
        frames = []
        for address in addresses:
            try:
                read = self._read.get(address) or self._history(address)
            except ServiceError as error:
                if isinstance(error, ExplorerRefusal) or not self._answered:
                    raise
                notes[str(error) if isinstance(error, BudgetSpent) else f"{address}: {error}"] = (
                    None
                )
                partial[address] = Cut.ROW_LIMIT
                continue
            self._read[address], self._answered = read, True
            frames.append(read.transfers)
            notes |= {f"{address}: {note}": None for note in read.notes}
            if address in read.partial or read.supplied != frozenset(Kind):
                partial[address] = read.partial.get(address, Cut.ROW_LIMIT)
        transfers = merge_transfers(frames)
        return History(
            transfers, frozenset(Kind), notes=tuple(notes), partial=partial, network=self.network
        )
