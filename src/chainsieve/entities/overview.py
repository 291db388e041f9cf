"""The stored lists as rows, for `lists show`."""

import polars as pl

from chainsieve.entities.lists import AddressLists, category_of
from chainsieve.entities.store import ListKind, stored_list
from chainsieve.errors import InputError


def list_rows() -> pl.DataFrame:
    rows = [
        (each.name, each.kind.value, len(each.entries), each.date, each.origin,
         each.category and each.category.value, each.licence or None, each.downloaded or None)
        for each in AddressLists.load().lists
    ]  # fmt: skip
    names = "name", "kind", "addresses", "date", "origin", "category", "licence", "downloaded"
    schema = {name: pl.Int64 if name == "addresses" else pl.String for name in names}
    return pl.DataFrame(rows, schema, orient="row")


def entry_rows(name: str) -> pl.DataFrame:
    listed = stored_list(name)
    if listed is None:
        raise InputError(f"there is no list named {name}")
    allows = listed.kind == ListKind.ALLOW
    rows = [
        (
            key,
            entry.date or listed.date,
            entry.note,
            None if allows else category_of(listed, key).value,
        )
        for key, entry in listed.entries.items()
    ]
    schema = dict.fromkeys(("address", "date", "note", "category"), pl.String)
    return pl.DataFrame(rows, schema, orient="row")
