"""Whose history a set of files is, and so which accounts a command is about."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from chainsieve.chain.addresses import ZERO_ADDRESS, parse_address
from chainsieve.progress import log
from chainsieve.sources.transfers import History, Kind

# A few rows of a chain-wide export can share an account by chance.
_ROWS_THAT_PROVE_AN_OWNER = 5


@dataclass
class Export:
    """What one file shows about its owner, gathered while it is read."""

    name: str
    kinds: set[Kind] = field(default_factory=set)
    account_list: bool = False
    rows: int = 0
    in_every_row: set[str] | None = None

    def observe(self, transfers: pl.DataFrame, incoming: pl.Series) -> None:
        """Take in more rows. `incoming` is each one's direction, where the file states it."""
        if transfers.is_empty():
            return
        self.rows += transfers.height
        sender, recipient = transfers["from"], transfers["to"]
        if self.in_every_row is None:
            self.in_every_row = {sender[0], recipient[0]} - {None}
        self.in_every_row = {
            account
            for account in self.in_every_row
            if (
                ((sender == account) & ~incoming.fill_null(False))
                | (recipient.eq_missing(account) & incoming.fill_null(True))
            ).all()
        }

    @property
    def candidates(self) -> set[str]:
        named = set(re.findall("0x[0-9a-f]{40}(?![0-9a-f])", self.name.lower()))
        if self.in_every_row is None:
            return named
        if found := self.in_every_row & named:
            return found
        if self.account_list or self.rows >= _ROWS_THAT_PROVE_AN_OWNER:
            return self.in_every_row - {ZERO_ADDRESS}
        return set()


def find_owners(exports: list[Export]) -> tuple[tuple[str, ...], dict[Kind, frozenset[str]]]:
    """The owners, or none if any file is chain-wide; and for each kind, the owners who lack it."""
    certain = {next(iter(found)) for e in exports if len(found := e.candidates) == 1}
    kinds: dict[str, set[Kind]] = defaultdict(set)
    for export in exports:
        owners = (export.in_every_row or set()) & certain or export.candidates
        if export.rows and not owners:
            return (), {}
        for owner in sorted(export.candidates if len(export.candidates) == 1 else owners):
            kinds[owner] |= export.kinds
    if len(kinds) == 1:  # Empty lists name nobody, but there is only one account to be about.
        return tuple(kinds), {}
    lacking = {kind: frozenset(o for o, has in kinds.items() if kind not in has) for kind in Kind}
    return tuple(kinds), lacking


def named_accounts(addresses: str | Iterable[str] | None) -> list[str] | None:
    """The addresses in their normal form, each once."""
    if addresses is None:
        return None
    texts = [addresses] if isinstance(addresses, str) else addresses
    return list(dict.fromkeys(parse_address(str(text)) for text in texts))


def choose_accounts(read: History, named: list[str] | None) -> list[str] | None:
    """The accounts named, or else the owners; `None` for every account. Logs the caveats."""
    for note in read.notes:
        log.warning("Note: %s", note)
    if named is None and read.transfers.is_empty() and not read.owners:
        log.warning("Note: the files hold no transfers, so they name no account.")
        return None
    if named is None and not read.owners:
        log.warning(
            "Note: these are not one account's exports, so every account in them is taken, "
            "and its history may be partial. Choose some with --address."
        )
        return None
    if named and read.owners and (others := [a for a in named if a not in read.owners]):
        log.warning("Note: these are not exports of %s, so its history may be partial.", others[0])
    return list(read.owners) if named is None else named
