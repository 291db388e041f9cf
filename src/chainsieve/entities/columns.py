"""Which column of a published list holds its entries.

Such files hold other addresses too: victims, tokens, ones quoted in a comment. So entries come
from one column, and a file is refused if it does not say which.
"""

import re

import polars as pl

from chainsieve.entities.notation import SEVERAL, addresses_in, normal_addresses
from chainsieve.entities.store import ListKind
from chainsieve.errors import InputError
from chainsieve.tables.table import Table, column_key

# Column names, as `column_key` writes them.
PLAIN = re.compile(r"(eth|ethereum|evm|btc|bitcoin|wallet|account)?address(es)?|wallets?|accounts?")
_BYSTANDER = re.compile(r"victim|intended|reporter|reportedby|comment|note|description")
NOTE = re.compile(
    r"comment|note|description|reason|name|tag|label|category|phishingtype|^(abuse|role|entity)$"
)
TAGS = re.compile(r"(?<!name)tags?$|labels?$|category|^(abuse|role|type)$")
DATE = re.compile(r"date|lastmod|dateadded|added|listed")
CHAIN = re.compile(r"chainid")

_CULPRIT = re.compile(
    r"attacker|scam|phish|fraud|drainer|lookalike|sanction|banned|(black|block|deny)list|blocked"
)
_TRUSTED = re.compile(r"(white|allow)list|allowed|trusted")
# Tsuchiya et al.'s poisoning payments: `addr` is the token, and the payee is the look-alike.
_KNOWN_TABLES = {("topicstoaddr", "intendedaddr"): "topicstoaddr"}


def entry_column(table: Table, kind: ListKind, column: str | None) -> str:
    if column is not None:
        if found := table.find(column):
            return found
        raise InputError(f"{table.name}: no column {column!r} among {_listed(table.frame.columns)}")
    for signature, key in _KNOWN_TABLES.items():
        if kind != ListKind.ALLOW and all(each in table.keys for each in signature):
            return table.keys[key]
    holding = [cells.name for cells in table.frame if holds_addresses(cells)]
    holding = holding or [cells.name for cells in table.frame if _wraps_addresses(cells)]
    if not holding:
        raise InputError(f"{table.name}: no column holds addresses")
    wanted, opposite = (_TRUSTED, _CULPRIT) if kind == ListKind.ALLOW else (_CULPRIT, _TRUSTED)
    possible = [name for name in holding if not (is_a(_BYSTANDER, name) or is_a(opposite, name))]
    named = [name for name in possible if is_a(wanted, name) or PLAIN.fullmatch(column_key(name))]
    # A lone unnamed survivor is no evidence: beside `victim` it may be the token.
    for candidates in (named, possible if possible == holding else []):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(f"{table.name}: say with --column which addresses to list: {_listed(holding)}")


def tells_role(name: str) -> bool:
    """Whether a column's or key's name says what part its addresses played."""
    return any(is_a(role, name) for role in (_BYSTANDER, _CULPRIT, _TRUSTED))


def is_a(role: re.Pattern[str], column: str) -> bool:
    return role.search(column_key(column)) is not None


def holds_addresses(cells: pl.Series) -> bool:
    textual = cells.dtype in (pl.String, pl.Binary, pl.Categorical)
    return textual and normal_addresses(cells).is_not_null().any()


def _wraps_addresses(cells: pl.Series) -> bool:
    """Whether most cells are addresses in links or markup, or several together."""
    if cells.dtype != pl.String:
        return False
    cells = cells.drop_nulls()
    in_one_word = addresses_in(cells).is_not_null() & ~cells.str.contains(r"\S\s+\S")
    return 2 * (in_one_word | cells.str.contains(SEVERAL)).sum() > len(cells)


def _listed(columns: list[str]) -> str:
    return ", ".join(name[:40] for name in columns[:20])
