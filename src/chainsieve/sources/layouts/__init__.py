"""The export layouts, as data. A table has the first layout whose marks it carries."""

import re
from collections.abc import Mapping

from chainsieve.sources.layouts import explorers, indexers
from chainsieve.sources.layouts.layout import COMMON, Holds, Layout
from chainsieve.sources.layouts.nodes import NODES
from chainsieve.sources.transfers import Kind
from chainsieve.tables.table import column_key

__all__ = ["INNER_CALLS", "KNOWN_COLUMNS", "LAYOUTS", "MEANINGS", "Holds", "Layout", "recognise"]

_OWN = Layout(
    "chainsieve history",
    ("kind", "amount", "asset", "unit"),
    columns={name: name for name in ("kind", "time", "unit", "symbol", "call", "creates")}
    | {"value": "amount", "token": "asset", "coin": "asset"},
    whole_units=True,
)

INNER_CALLS = Layout(
    "a transaction's inner calls", (), Kind.INTERNAL, {"call_type": "type", "error": "error"}
)
"""Told by the list that they stand in, and not by their columns."""

LAYOUTS = (
    _OWN,
    *explorers.BLOCKSCOUT,
    *explorers.ROUTESCAN_API,
    *indexers.ALCHEMY,
    *indexers.COVALENT,
    *indexers.DUNE,
    *indexers.WAREHOUSES,
    *explorers.ETHERSCAN_CSV,
    *indexers.MORALIS,
    *explorers.API.values(),
    *NODES,
)

MEANINGS = {
    "asset": re.compile(
        r"(?!.*(transfers|fee|gas|price|quote|fiat))"
        r"((asset|token|currency|symbol|ticker|denom).*|coin|units?|decimals|.*(symbol|ticker))"
    ),
    "type": re.compile(r"(tx|txn|transaction|transfer)?(type|kind|category)"),
    "time": re.compile(r"(block|tx|txn|transaction|local|utc)?(date|time).*|.*timestamp|createdat"),
    "nested": re.compile(r".*(transfers|internal(t|call)|logevents).*|logs|events|calls|traces"),
}
"""The keys of columns that could change what a row means, in whatever layout they turn up."""


class _KnownColumns:
    """The keys of the columns that a reader must load. Wide files have many others."""

    def __init__(self) -> None:
        spellings = {
            spelling
            for layout in LAYOUTS
            for some in (layout.marks, layout.columns.values(), layout.otherwise.values())
            for alternatives in (*some, *COMMON.values())
            for spelling in alternatives.split("|")
        }
        self._keys = frozenset(map(column_key, spellings))
        self._starts = tuple(column_key(each) for each in spellings if each.endswith("*"))

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and (
            key in self._keys
            or key.startswith(self._starts)
            or any(pattern.fullmatch(key) for pattern in MEANINGS.values())
        )


KNOWN_COLUMNS = _KnownColumns()


def recognise(keys: Mapping[str, str]) -> Layout | None:
    """The layout of a table or record with these columns, if it has one."""
    return next((layout for layout in LAYOUTS if layout.matches(keys)), None)
