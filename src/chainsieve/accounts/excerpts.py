"""Labelled accounts seen in part: young, late in life, or with a file missing.

Public ordinary accounts are old and were crawled years after they began, while fraud accounts
are newer. Training on excerpts of both keeps the model from learning that difference.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from chainsieve.accounts import measures
from chainsieve.accounts.arrays import TransferArrays, number
from chainsieve.accounts.features import MIN_EVENTS, TOKEN_COLUMNS, measure
from chainsieve.accounts.measures import Array

NEVER = np.iinfo(np.int64).max // 2


@dataclass(frozen=True, slots=True)
class Excerpts:
    """Some accounts, each with its own copy of its transfers, by account and then by time."""

    arrays: TransferArrays
    owners: Array
    """For each transfer, its account's position."""
    accounts: Array

    @classmethod
    def of(cls, arrays: TransferArrays, accounts: Array) -> Self:
        """Split the transfers by these distinct account keys."""
        count = len(accounts)
        ids = number(np.concatenate([accounts, arrays.senders, arrays.recipients]))[0]
        senders, recipients = np.split(ids[count:], 2)
        sent = np.flatnonzero(senders < count)
        received = np.flatnonzero((recipients < count) & (recipients != senders))
        rows = np.concatenate([sent, received])
        owners = np.concatenate([senders[sent], recipients[received]])
        order = np.lexsort((arrays.times[rows], owners))
        owners, own = owners[order], arrays.take(rows[order])
        # With the other party's key changed, no account sees a row that is another's copy.
        mine = accounts[owners]
        own = replace(
            own,
            senders=np.where(own.senders == mine, mine, ~own.senders),
            recipients=np.where(own.recipients == mine, mine, ~own.recipients),
        )
        return cls(own, owners, accounts)

    def between(self, start: Array | int, end: Array | int) -> Self:
        """Each account from its `start` until before its `end`."""
        start, end = (np.broadcast_to(t, len(self.accounts))[self.owners] for t in (start, end))
        return self._take((self.arrays.times >= start) & (self.arrays.times < end))

    def _take(self, kept: Array) -> Self:
        return replace(self, arrays=self.arrays.take(kept), owners=self.owners[kept])

    def _payments_in(self) -> Array:
        received = self.arrays.recipients == self.accounts[self.owners]
        paid: Array = received & (self.arrays.ether > measures.DUST_ETHER)
        return paid

    def _events(self) -> Self:
        sent = self.arrays.senders == self.accounts[self.owners]
        return self._take(self._payments_in() | (sent & (self.arrays.flags & measures.TOKEN == 0)))

    def time_of_event(self, nth: Array | int) -> Array:
        """When each account's payment or transaction of this rank (from 0) came, or `NEVER`."""
        events = self._events()
        counts = np.bincount(events.owners, minlength=len(self.accounts))
        places = np.where(nth < counts, np.cumsum(counts) - counts + nth, -1)
        times: Array = np.append(events.arrays.times, NEVER)[places]
        return times

    def event_counts(self) -> Array:
        return np.bincount(self._events().owners, minlength=len(self.accounts))

    def young(self, random: np.random.Generator) -> Self:
        """Each account cut at a random age, with every order of magnitude equally likely."""
        most = np.maximum(self.event_counts(), MIN_EVENTS)
        events = np.exp(random.uniform(np.log(MIN_EVENTS), np.log(most))).round().astype(int)
        return self.between(0, self.time_of_event(events))

    def resumed(self, start: Array | int) -> Self:
        """Each account as if it had begun with its first payment from `start` on."""
        later = self.between(start, NEVER)
        return later.between(later._take(later._payments_in()).time_of_event(0), NEVER)

    def measure(self, with_tokens: Array, with_calldata: Array | bool = True) -> Array:
        """The accounts' measures, as if tokens or calldata were supplied only for some."""
        seen = self._take((self.arrays.flags & measures.TOKEN == 0) | with_tokens[self.owners])
        blind = ~np.broadcast_to(with_calldata, len(self.accounts))[seen.owners]
        flags = seen.arrays.flags
        flags = np.where(blind, flags & ~np.uint8(measures.CALL) | measures.CALL_UNKNOWN, flags)
        measured = measure(replace(seen.arrays, flags=flags), self.accounts)
        measured[np.ix_(~with_tokens, TOKEN_COLUMNS)] = np.nan
        return measured
