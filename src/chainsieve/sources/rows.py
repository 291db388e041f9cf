"""From a table in a known layout to rows of the transfers table."""

import polars as pl

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.tokens import ETHER
from chainsieve.sources import amounts
from chainsieve.sources.address_files import to_addresses, to_hex
from chainsieve.sources.fields import COIN, Fields, each_distinct, kind_named
from chainsieve.sources.layouts import Holds
from chainsieve.sources.row_amounts import is_nft, row_amounts
from chainsieve.sources.transfers import KIND, SCHEMA, Kind
from chainsieve.tables.table import column_key

# These run other code on the caller's own balance, so the value that they show goes nowhere.
_CALLS_THAT_PAY_NOBODY = ["delegatecall", "callcode", "staticcall"]


def transfer_rows(fields: Fields) -> pl.DataFrame:
    """One transfer for each row of the table."""
    if not (fields.column("time") or fields.column("block")):
        fields.required("time")
    fields.required("to")
    hashes, kind = fields.hashes(), _kinds(fields)
    token, not_normal = kind == Kind.TOKEN.value, kind != Kind.NORMAL.value
    nft = is_nft(fields) & token
    value, decimals = row_amounts(fields, token, nft)
    if not (pays := ~fields.text("call_type").is_in(_CALLS_THAT_PAY_NOBODY)).all():
        value = value.set(~pays.fill_null(True), "0")
    recipient, creates = _recipients(fields, token)
    columns = {
        "hash": hashes,
        "time": fields.times(),
        "kind": kind,
        "from": _senders(fields),
        "to": recipient,
        "value": value,
        "decimals": decimals,
        "asset": _assets(fields, token),
        "symbol": _blank(fields.symbols(), ~token),
        "block": fields.integers("block"),
        # The items of an ERC-1155 batch share one log index.
        "position": _blank(_positions(fields, token), nft),
        "nonce": _blank(fields.integers("nonce"), not_normal),
        "failed": _failures(fields, kind),
        "call": _blank(_calls(fields, value), not_normal),
        "creates": creates,
    }
    undated = columns["time"].is_null() & columns["block"].is_null()
    fields.table.reject(undated, fields.column("time") or fields.required("block"), "")
    return pl.DataFrame(columns).cast(SCHEMA)


def minted_rows(fields: Fields, transfers: pl.DataFrame) -> pl.DataFrame:
    """The coin that a rollup's deposits create for their senders, even if they then fail."""
    minted = amounts.base_units(fields.table, fields.required("mint"))
    nothing = pl.lit(None)
    return (
        transfers.with_columns(
            pl.lit(ZERO_ADDRESS).alias("from"),
            to="from",
            value=minted,
            kind=pl.lit(Kind.INTERNAL.value),
            position=pl.lit("mint"),
            nonce=nothing,
            failed=False,
            call=nothing,
            creates=False,
        )
        .filter(pl.col("value") != "0")
        .cast(SCHEMA)
    )


def _blank(cells: pl.Series, where: pl.Series) -> pl.Series:
    return cells.set(where, None) if cells.count() and where.any() else cells


def _kinds(fields: Fields) -> pl.Series:
    if fields.layout.kind:
        return fields.constant(fields.layout.kind.value, KIND)
    if fields.layout.holds is Holds.TRACES:
        return _call_kinds(fields, fields.text("hash"))
    column = fields.required("kind")
    kinds = each_distinct(fields.written("kind"), kind_named, pl.String())
    fields.table.reject(kinds.is_null(), column, "not a known kind of transfer")
    if fields.column("label"):
        # Some files type a row by the token that its call moved. A forged ether has no price.
        is_ether = (fields.text("label") == "ethereum(eth)") & (fields.dollars() > 0)
        kinds = kinds.set((is_ether & (kinds == Kind.TOKEN.value)).fill_null(False), COIN)
    if (coin := kinds == COIN).any():
        calls = _call_kinds(fields, fields.text("hash").set(~coin, None))
        kinds = calls.cast(pl.String).zip_with(coin, kinds)
    return kinds.cast(KIND)


def _call_kinds(fields: Fields, hashes: pl.Series) -> pl.Series:
    """A transaction's outermost call is the transaction itself."""
    top = _paths(fields).is_null() if fields.column("trace") else hashes.is_first_distinct()
    names = {True: Kind.NORMAL.value, False: Kind.INTERNAL.value}
    return (top & hashes.is_not_null()).replace_strict(names, return_dtype=KIND)


def _paths(fields: Fields) -> pl.Series:
    """Each call's path in the form `0_2`, or null for the outermost."""
    paths = fields.text("trace").str.strip_chars("[]{} ").str.replace_all("[, ]+", "_")
    return paths.replace("", None)


def _without_word(cells: pl.Series, word: str, meaning: str | None) -> pl.Series:
    """The cells, with a word that explorers write in place of an address replaced."""
    if cells.dtype == pl.String and (cells.str.len_bytes() == len(ZERO_ADDRESS)).all():
        return cells
    cells = to_hex(cells)
    return cells.set(cells.eq_missing(word), meaning)


def _senders(fields: Fields) -> pl.Series:
    column = fields.required("from")
    senders = _without_word(fields.table.frame[column], "genesis", ZERO_ADDRESS)
    if fields.layout.holds is Holds.TRACES:  # Block rewards come from nobody.
        senders = senders.fill_null(ZERO_ADDRESS)
    fields.table.reject(senders.is_null(), column, "")
    return to_addresses(fields.table, column, senders)


def _recipients(fields: Fields, token: pl.Series) -> tuple[pl.Series, pl.Series]:
    column = fields.required("to")
    written = _without_word(fields.table.frame[column], "contract creation", None)
    recipients = to_addresses(fields.table, column, written)
    creates = recipients.is_null()
    fields.table.reject(creates & token, column, "")
    if creates.any():
        recipients = recipients.fill_null(fields.addresses("created"))
    return recipients, creates | fields.flags("creates").fill_null(False)


def _assets(fields: Fields, token: pl.Series) -> pl.Series:
    column = fields.column("token")
    contracts = fields.constant(None, pl.String())
    if column and token.any():
        contracts = to_addresses(fields.table, column, fields.table.frame[column].set(~token, None))
        if fields.layout.kind is Kind.TOKEN:
            # Such a row is likely a payment of the coin, pasted in from another list.
            fields.table.reject(contracts.is_null(), column, "")
    return contracts.zip_with(token, fields.constant(ETHER, pl.String()))


def _positions(fields: Fields, token: pl.Series) -> pl.Series:
    if fields.layout.kind is Kind.TOKEN:
        return fields.integers("position").cast(pl.String)
    if fields.layout.kind is Kind.NORMAL:
        return fields.constant(None, pl.String())
    if fields.column("trace"):
        paths = _paths(fields)
        return fields.text("position").zip_with(token, paths) if token.any() else paths
    positions = fields.text("position")
    if positions.str.contains(":", literal=True).any():  # Alchemy's `HASH:log:68`.
        positions = positions.str.extract(":(?:log|internal):(.+)$")
        in_hex = positions.str.extract("^(0x[0-9a-f]+)$")
        positions = amounts.from_hex(in_hex).fill_null(positions)
    return positions


def _failures(fields: Fields, kind: pl.Series) -> pl.Series:
    failed = ~fields.flags("succeeded").fill_null(True) | fields.flags("errored").fill_null(False)
    if column := fields.column("status"):
        status = each_distinct(fields.written("status"), column_key, pl.String())
        internal = kind == Kind.INTERNAL.value
        # Etherscan's Error(1) is an inner call that failed inside a transaction that succeeded.
        inner = status.str.contains("^(error1|errorininternal)") & ~internal
        fine = (status.is_in(["", "0", "ok", "success", "true"]) | inner).fill_null(True)
        known = status.str.contains("^(error|fail|false|revert|cancel|dropped|pending)")
        known |= (status == "1") & internal
        fields.table.reject(~fine & ~known, column, "not a status that explorers write")
        failed |= ~fine
    if fields.column("error"):
        failed |= fields.text("error").is_not_null()
    if fields.column("trace") and failed.any():
        failed |= _inside_failed_call(fields, failed)
    return failed | ~fields.flags("transaction_succeeded").fill_null(True)


def _inside_failed_call(fields: Fields, failed: pl.Series) -> pl.Series:
    path = fields.text("hash") + "_" + (_paths(fields) + "_").fill_null("")
    reverted = path.filter(failed).implode()
    inside = fields.constant(False, pl.Boolean())
    while (path := path.str.extract("^(.*_)[^_]+_$")).null_count() < len(path):
        inside |= path.is_in(reverted).fill_null(False)
    return inside


def _calls(fields: Fields, value: pl.Series) -> pl.Series:
    if column := fields.column("input"):
        cells = fields.table.frame[column]
        if cells.dtype == pl.Binary:
            return cells.bin.size() > 0
        return cells.cast(pl.String).str.len_bytes() > len("0x")
    if fields.column("method") and not fields.column("call"):
        # Explorers say "Transfer" for a plain payment and also for a call to a token's `transfer`.
        method = each_distinct(fields.written("method"), column_key, pl.String())
        plain = method.is_null() | (method == "0x") | ((method == "transfer") & (value != "0"))
        return ~plain
    return fields.flags("call")
