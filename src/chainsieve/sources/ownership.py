"""Whose history a set of files is, and so which accounts a command is about."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import cast

import polars as pl

from chainsieve.chain.addresses import ZERO_ADDRESS, addresses_in, parse_address
from chainsieve.progress import log
from chainsieve.sources.claims import Claims
from chainsieve.sources.export_networks import ChainClues
from chainsieve.sources.transfers import Cut, History, Kind

# A few rows of a chain-wide export can share an account by chance.
_ROWS_THAT_PROVE_AN_OWNER = 5


@dataclass
class Export:
    """What one file shows besides its transfers, gathered while it is read."""

    name: str
    kinds: set[Kind] = field(default_factory=set)
    account_list: bool = False
    rows: int = 0
    in_every_row: set[str] | None = None
    stated_owners: set[str] = field(default_factory=set)
    blocks: list[int] = field(default_factory=list)
    """The lowest and highest of each batch."""
    cut: Cut | None = None
    notes: dict[str, None] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    """Rows that are no transfers, by what they are."""
    chain: ChainClues = field(default_factory=ChainClues)
    claims: Claims = field(default_factory=Claims)

    def observe(self, transfers: pl.DataFrame, incoming: pl.Series) -> None:
        """Take in more rows. `incoming` is each one's direction, where the file states it."""
        if transfers.is_empty():
            return
        self.rows += transfers.height
        if self.account_list and (blocks := transfers["block"]).count():
            self.blocks += [cast(int, blocks.min()), cast(int, blocks.max())]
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
        if self.stated_owners:
            return self.stated_owners
        named = set(addresses_in(self.name))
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
        shared = set() if export.stated_owners else (export.in_every_row or set()) & certain
        owners = shared or export.candidates
        if export.rows and not owners:
            return (), {}
        for owner in sorted(export.candidates if len(export.candidates) == 1 else owners):
            kinds[owner] |= export.kinds
    if len(kinds) == 1:  # Empty lists name nobody, but there is only one account to be about.
        return tuple(kinds), {}
    lacking = {kind: frozenset(o for o, has in kinds.items() if kind not in has) for kind in Kind}
    return tuple(kinds), lacking


def find_cuts(exports: list[Export], owners: tuple[str, ...]) -> dict[str, Cut]:
    """The accounts whose exports are cut, unless a whole export goes on from there.

    Internal transfers do not count, since no verdict is drawn from their absence.
    """
    wholes = defaultdict(list)
    for export in exports:
        for owner in export.candidates if export.cut is None else ():
            wholes[owner].append(export)
    return {
        owner: export.cut
        for export in exports
        if export.cut and export.kinds != {Kind.INTERNAL}
        for owner in export.candidates
        if (owner in owners or not owners) and not any(_continues(w, export) for w in wholes[owner])
    }


def _continues(whole: Export, cut: Export) -> bool:
    if not (whole.blocks and cut.blocks and whole.kinds >= cut.kinds - {Kind.INTERNAL}):
        return False
    return min(whole.blocks) < min(cut.blocks) or max(whole.blocks) > max(cut.blocks)


def named_accounts(addresses: str | Iterable[str] | None) -> list[str] | None:
    """The addresses in their normal form, each once."""
    if addresses is None:
        return None
    texts = [addresses] if isinstance(addresses, str) else addresses
    return list(dict.fromkeys(parse_address(str(text)) for text in texts))


def seen_for(read: History, named: Iterable[str] | None) -> History:
    """The history, in which a named account that owns none of the exports is partial."""
    others = set(named or ()).difference(read.owners) if read.owners else ()
    return replace(read, partial={**dict.fromkeys(others, Cut.OTHERS_EXPORT), **read.partial})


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
