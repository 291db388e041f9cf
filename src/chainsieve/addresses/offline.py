"""Screening addresses against the lists alone."""

import polars as pl

from chainsieve.addresses.rows import address_rows, overwritten, places_of
from chainsieve.addresses.verdict import not_listed, with_lists
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError
from chainsieve.findings import Assessment, Finding, Verdict

NOT_LOOKED_UP = "histories", "code"

_LISTS_ONLY = Finding(
    "lists-only",
    Verdict.UNKNOWN,
    "its history and code were not looked up",
    remedy="Check it without --offline for those.",
)


def assess_offline(address: str, lists: AddressLists) -> Assessment:
    """Being on no list is not being honest, so that is `unknown`."""
    if lists.finding(address):
        return with_lists(Assessment(address, Verdict.UNKNOWN), lists)
    return Assessment(address, Verdict.UNKNOWN, None, (not_listed(lists), _LISTS_ONLY))


def offline_rows(
    addresses: pl.Series, lists: AddressLists, *, detailed: bool = False
) -> pl.DataFrame:
    """The rows of `assess_offline`, for any number of addresses."""
    if not lists.block_lists:
        raise InputError("there is no block list to screen against: run `chainsieve lists update`")
    unlisted = address_rows([assess_offline("", lists)], lists, detailed=detailed)
    rows = unlisted[pl.zeros(len(addresses), pl.UInt32, eager=True)]
    places = places_of(lists.listed_among(addresses), addresses)
    hits = [assess_offline(address, lists) for address in addresses[places]]
    rows = overwritten(
        rows, places, address_rows(hits, lists, detailed=detailed).drop("address", "name")
    )
    return rows.with_columns(address=addresses, name=lists.names_of(addresses))
