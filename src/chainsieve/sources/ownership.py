"""Whose history a set of files is."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import polars as pl

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.sources.transfers import Kind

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
