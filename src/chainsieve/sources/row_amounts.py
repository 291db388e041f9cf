"""Each row's amount and decimals, in whatever units its layout counts."""

import polars as pl

from chainsieve.sources import amounts
from chainsieve.sources.fields import Fields
from chainsieve.sources.transfers import ETHER_DECIMALS
from chainsieve.tables.cells import MONEY_SIGN, to_numbers

_MOST_COIN_DIGITS = 13

Amounts = tuple[pl.Series, pl.Series]


def is_nft(fields: Fields) -> pl.Series:
    """Whether the row has a token's id, or a standard that counts items."""
    nft = fields.text("standard").str.contains("721|1155|nft").fill_null(False)
    column = fields.column("token_id")
    return nft | fields.table.frame[column].is_not_null() if column else nft


def row_amounts(fields: Fields, token: pl.Series, nft: pl.Series) -> Amounts:
    """Digits, and the decimals that go with them. Those of a token may be unknown."""
    coin_decimals = fields.constant(ETHER_DECIMALS, pl.UInt8())
    if fields.column("value_in"):
        received, sent = (_wei(fields, side) for side in ("value_in", "value_out"))
        return received.zip_with(received != "0", sent), coin_decimals
    if (
        not fields.column("value")
        and any(map(fields.column, ("token_id", "standard")))
        and nft.all()
    ):
        return fields.constant("1", pl.String()), fields.constant(0, pl.UInt8())
    column = fields.required("value")
    read = _whole_units if fields.layout.whole_units else _base_units
    value, decimals = read(fields, token, nft)
    if value.has_nulls() and fields.layout.account_list and fields.column("decimals"):
        # Blockscout writes an NFT as a token with neither amount nor decimals.
        nft = nft | (token & value.is_null() & decimals.is_null())
    if nft.any():
        one = nft & (value.is_null() | fields.text("standard").str.contains("721").fill_null(False))
        value, decimals = value.set(one, "1"), decimals.set(one | (nft & decimals.is_null()), 0)
    fields.table.reject(value.is_null(), column, "not an amount")
    return value, decimals.zip_with(token, coin_decimals)


def has_money_signs(fields: Fields) -> bool:
    """Whether a spreadsheet has shown whole tokens as money, and so rounded them to cents."""
    # In any other column, the sign may mean that it holds dollars.
    stated = fields.layout.columns.get("value") == "TokenValue"
    return stated and bool(fields.written("value").str.contains(MONEY_SIGN).any())


def _wei(fields: Fields, name: str) -> pl.Series:
    column = fields.required(name)
    wei = amounts.ether(fields.table, column)
    fields.table.reject(wei.is_null(), column, "not an amount")
    _check_supply(fields, column, wei)
    return wei


def _check_supply(fields: Fields, column: str, wei: pl.Series) -> None:
    cause = "more whole coins than exist; this layout does not count in wei"
    fields.table.reject(wei.str.len_bytes() > _MOST_COIN_DIGITS + ETHER_DECIMALS, column, cause)


def _whole_units(fields: Fields, token: pl.Series, nft: pl.Series) -> Amounts:
    table, column, cells = fields.table, fields.required("value"), fields.written("value")
    if has_money_signs(fields):
        cells = cells.str.replace(MONEY_SIGN, "")
    single = nft & fields.text("standard").str.contains("721").fill_null(False)
    value, decimals = amounts.whole_tokens(table, column, cells.set(~token | single, None))
    if not token.all():
        wei = amounts.ether(table, column, cells.set(token, None))
        if fields.layout.account_list:
            _check_supply(fields, column, wei)
        value = value.zip_with(token, wei)
    return value, decimals.set((fields.text("unit") == "base").fill_null(False), None)


def _base_units(fields: Fields, token: pl.Series, _: pl.Series) -> Amounts:
    table = fields.table
    value = amounts.base_units(table, fields.required("value"))
    # Some contracts report nonsense here.
    decimals = fields.integers("decimals").cast(pl.UInt8, strict=False)
    if column := fields.column("whole"):
        digits, places = amounts.whole_tokens(table, column)
        return digits.zip_with(token, value), places.zip_with(decimals.is_not_null(), decimals)
    if column := fields.column("rounded"):
        scale = (value.cast(pl.Float64) / to_numbers(table, column)).log10()
        return value, decimals.fill_null(scale.round().cast(pl.UInt8, strict=False))
    return value, decimals
