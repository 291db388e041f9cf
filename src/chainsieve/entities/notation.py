"""The addresses that lists hold, Ethereum's and Bitcoin's, in the form in which they are compared.

Hex and Bech32 (BIP 173) addresses are lower case. In Base58, case is part of the address.
"""

import re

import polars as pl

from chainsieve.errors import InputError

_CASELESS = r"0x[0-9a-f]{40}|bc1[02-9ac-hj-np-z]{11,87}"
_BASE58 = r"[13][1-9A-HJ-NP-Za-km-z]{25,34}"

ADDRESS_INSIDE = re.compile(rf"\b(?:(?i:{_CASELESS})|{_BASE58})\b")
SEVERAL = rf"^\W*(?:{ADDRESS_INSIDE.pattern}\W*){{2,}}$"
"""A text of two or more addresses and nothing else."""
EXPECTED = "expected 0x and 40 hex digits, or a Bitcoin address"


def is_any_address(text: str) -> bool:
    return ADDRESS_INSIDE.fullmatch(text.strip()) is not None


def is_bitcoin(address: str) -> bool:
    """Whether an address in normal form is Bitcoin's."""
    return not address.startswith("0x")


def normal_address(text: str) -> str:
    """The address in its normal form. Raises `InputError` if the text is not one."""
    if not is_any_address(text):
        raise InputError(f"{text[:80]!r} is not an address: {EXPECTED}")
    text = text.strip()
    return text if text[0] in "13" else text.lower()


def addresses_in(cells: pl.Series) -> pl.Series:
    """As `normal_addresses`, and also a cell's sole address in a link, markup or unseen marks."""
    addresses = normal_addresses(cells)
    if cells.dtype != pl.String or not addresses.has_nulls():
        return addresses
    places = addresses.is_null().arg_true()
    inside = cells[places].str.replace_all(r"\p{Cf}", "").str.extract_all(ADDRESS_INSIDE.pattern)
    sole = pl.select(pl.when(inside.list.len() == 1).then(inside.list.first())).to_series()
    return addresses.scatter(places, normal_addresses(sole))


def normal_addresses(cells: pl.Series) -> pl.Series:
    """Text or binary cells as addresses in normal form, with null for any other cell."""
    texts = "0x" + cells.bin.encode("hex") if cells.dtype == pl.Binary else cells.cast(pl.String)
    text = pl.first().str.strip_chars()
    lower = text.str.to_lowercase()
    normal = (
        pl.when(lower.str.contains(f"^(?:{_CASELESS})$"))
        .then(lower)
        .when(text.str.contains(f"^{_BASE58}$"))
        .then(text)
    )
    return texts.to_frame().lazy().select(normal).collect().to_series().alias(cells.name)
