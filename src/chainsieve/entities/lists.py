"""Block lists, allow lists and names, as everything else asks them."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import NamedTuple

import polars as pl

from chainsieve.chain.networks import ETHEREUM, Network, network_of
from chainsieve.entities.built_in import built_in_names
from chainsieve.entities.categories import SERVICES, Category, category_in, wrongdoing_in
from chainsieve.entities.reloading import Snapshot
from chainsieve.entities.store import AddressList, ListKind, plain_note
from chainsieve.errors import InputError
from chainsieve.findings import Finding, Verdict
from chainsieve.progress import log

BLOCKED = "listed-address"
ALLOWED = "allow-listed"

_GRAVITY = {category: rank for rank, category in enumerate(Category)}
_REMEDIES = {
    Category.SANCTIONS: "Do not deal with it. If you already have, take legal advice.",
    Category.SCAM: "Do not pay or approve it, and revoke any approval that it holds.",
}
_USUAL_REMEDY = "Do not deal with it. If the listing is wrong, take it off the list."


class Name(NamedTuple):
    name: str
    category: Category
    source: str
    """The list that gives it, `built-in`, or `export`."""
    claimed: bool = False
    """Whether only an export's own tag says so."""

    @property
    def is_service(self) -> bool:
        return self.category in SERVICES and not self.claimed

    def __str__(self) -> str:
        return f"{self.name} (the export's tag)" if self.claimed else self.name


class AddressLists:
    """A set of lists. A block list wins over an allow list, and names decide nothing.

    Addresses are asked for in normal form.
    """

    def __init__(self, lists: Iterable[AddressList] = (), snapshot: Snapshot | None = None) -> None:
        self.lists = tuple(lists)
        self.block_lists, self._allow_lists, self._name_lists = (
            tuple(listed for listed in self.lists if listed.kind == kind) for kind in ListKind
        )
        self._snapshot = snapshot
        self._built_in = built_in_names(ETHEREUM)
        self._claims: Mapping[str, str] = {}

    @classmethod
    def load(cls) -> "AddressLists":
        """The lists in `CHAINSIEVE_HOME`. Raises `InputError` if one cannot be read."""
        snapshot = Snapshot().renewed()
        if snapshot.problems:
            raise InputError(snapshot.problems[0])
        return cls(snapshot.lists.values(), snapshot)

    def refreshed(self) -> "AddressLists":
        """These lists as their files now are. One that cannot be read keeps its last good copy."""
        if self._snapshot is None or (snapshot := self._snapshot.renewed()) is self._snapshot:
            return self
        for problem in snapshot.problems:
            if problem not in self.problems:
                log.error("%s", problem)
        fresh = AddressLists(snapshot.lists.values(), snapshot)
        fresh._built_in = self._built_in
        return fresh

    @property
    def problems(self) -> tuple[str, ...]:
        """Why some lists may be out of date."""
        return self._snapshot.problems if self._snapshot else ()

    def on_chain(self, chain: Network | int) -> "AddressLists":
        """The same lists, with the built-in names of this chain."""
        other = copy(self)
        other._built_in = built_in_names(network_of(chain) if isinstance(chain, int) else chain)
        return other

    def with_claims(self, tags: Mapping[str, str]) -> "AddressLists":
        """The same lists, with an export's own tags for the addresses that nothing else names."""
        other = copy(self)
        other._claims = tags
        return other

    def __bool__(self) -> bool:
        """Whether any address is blocked or allowed."""
        return any(listed.entries for listed in (*self.block_lists, *self._allow_lists))

    @cached_property
    def blocked(self) -> frozenset[str]:
        return frozenset().union(*(listed.entries for listed in self.block_lists))

    def is_blocked(self, address: str) -> bool:
        return any(address in listed.entries for listed in self.block_lists)

    def is_allowed(self, address: str) -> bool:
        allowed = any(address in listed.entries for listed in self._allow_lists)
        return allowed and not self.is_blocked(address)

    def is_trusted(self, address: str) -> bool:
        """Whether it is allowed or a named service, and so not suspected for its dealings."""
        is_service = (name := self.name(address)) is not None and name.is_service
        return self.is_allowed(address) or (is_service and not self.is_blocked(address))

    def finding(self, address: str) -> Finding | None:
        """The hit that decides: `high` if the address is blocked, `low` if it is allowed."""
        deciding = self._deciding(address)
        return _hit(deciding[0], address) if deciding else None

    def findings(self, address: str) -> list[Finding]:
        """Its hits on every block list, gravest first, or else those on allow lists."""
        return [_hit(listed, address) for listed in self._deciding(address)]

    def _deciding(self, address: str) -> list[AddressList]:
        if blocking := [listed for listed in self.block_lists if address in listed.entries]:
            return sorted(blocking, key=lambda listed: _GRAVITY[category_of(listed, address)])
        return [listed for listed in self._allow_lists if address in listed.entries]

    def name(self, address: str) -> Name | None:
        """Its name: built in, from a list of names, or else an export's claim."""
        if built_in := self._built_in.get(address):
            return Name(*built_in, "built-in")
        if naming := [listed for listed in self._name_lists if address in listed.entries]:
            listed = min(naming, key=lambda listed: _GRAVITY[category_of(listed, address)])
            name = plain_note(listed.entries[address].note) or listed.name
            return Name(name, category_of(listed, address), listed.name)
        if tag := plain_note(self._claims.get(address, "")):
            return Name(tag, category_in(tag) or Category.OTHER, "export", claimed=True)
        return None

    def listed_among(self, addresses: pl.Series) -> list[str]:
        """Those that are blocked or allowed."""
        deciding = (*self.block_lists, *self._allow_lists)
        return _present([listed.entries for listed in deciding], addresses)

    def names_of(self, addresses: pl.Series) -> pl.Series:
        """Each address's name as it is shown, or null."""
        named = _present([*self._named(), self._claims], addresses)
        names = {address: str(name) for address in named if (name := self.name(address))}
        return addresses.replace_strict(names, default=None, return_dtype=pl.String).cast(pl.String)

    def blocked_frame(self, among: Iterable[str] | None = None) -> pl.DataFrame:
        """`address`, and the `list`, `category` and `name` (or note) of its gravest listing."""
        rows = []
        for address in _present([listed.entries for listed in self.block_lists], among):
            listed = self._deciding(address)[0]
            name = plain_note(listed.entries[address].note) or self.name(address)
            category = category_of(listed, address).value
            rows.append((address, listed.name, category, str(name) if name else None))
        schema = dict.fromkeys(("address", "list", "category", "name"), pl.String)
        return pl.DataFrame(rows, schema, orient="row")

    def named_frame(self, among: Iterable[str] | None = None) -> pl.DataFrame:
        """`address`, `name`, `category`, `source` and `is_service`: no claim, none blocked."""
        rows = [
            (address, name.name, name.category.value, name.source, name.is_service)
            for address in _present(self._named(), among)
            if (name := self.name(address)) and not self.is_blocked(address)
        ]
        texts = dict.fromkeys(("address", "name", "category", "source"), pl.String)
        return pl.DataFrame(rows, {**texts, "is_service": pl.Boolean}, orient="row")

    def _named(self) -> list[Mapping[str, object]]:
        return [self._built_in, *(listed.entries for listed in self._name_lists)]


def category_of(listed: AddressList, address: str) -> Category:
    """An entry's category. For a block list that states none, its name and notes are asked."""
    entry = listed.entries[address]
    category = entry.category or listed.category
    if category is None and listed.kind == ListKind.BLOCK:
        category = wrongdoing_in(f"{listed.name} {listed.origin}") or wrongdoing_in(entry.note)
    return category or Category.OTHER


def _present(tables: list[Mapping[str, object]], among: Iterable[str] | None) -> list[str]:
    """The tables' addresses, or those of them that are among some others."""
    if among is None:
        return sorted(set().union(*tables))
    if isinstance(among, pl.Series):
        if len(among) > sum(map(len, tables)):  # Only the smaller side passes through Python.
            known = pl.Series([address for table in tables for address in table], dtype=pl.String)
            return among.filter(among.is_in(known.implode())).unique().sort().to_list()
        among = among.to_list()
    asked = set(among)
    return sorted(set().union(*(table.keys() & asked for table in tables)))


def _hit(listed: AddressList, address: str) -> Finding:
    entry = listed.entries[address]
    date = plain_note(entry.date or listed.date)
    sentence = f"on the {listed.kind} list {listed.name} ({date})"
    if note := plain_note(entry.note):
        sentence += f": {note}"
    origin = plain_note(listed.origin)
    evidence = {"address": address, "list": listed.name, "date": date, "origin": origin}
    if listed.kind == ListKind.ALLOW:
        remedy = "If you no longer trust it, take it off the list."
        return Finding(ALLOWED, Verdict.LOW, sentence, evidence, listed.name, remedy)
    category = category_of(listed, address)
    evidence["category"] = category.value
    remedy = _REMEDIES.get(category, _USUAL_REMEDY)
    return Finding(BLOCKED, Verdict.HIGH, sentence, evidence, listed.name, remedy)
