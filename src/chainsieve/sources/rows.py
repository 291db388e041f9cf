"""From a table in a known layout to rows of the transfers table."""

from dataclasses import dataclass, replace

import polars as pl

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.tokens import TRANSFER_TOPIC
from chainsieve.errors import InputError
from chainsieve.sources import amounts
from chainsieve.sources.address_files import to_addresses, to_hex
from chainsieve.sources.layouts import Holds, Layout
from chainsieve.sources.transfers import ETHER, ETHER_DECIMALS, KIND, SCHEMA, Kind
from chainsieve.tables.cells import to_integers, to_times
from chainsieve.tables.table import Table

# EIP-7708 logs plain ether transfers as if this address were a token.
_ETHER_LOGGER = "0x" + "f" * 39 + "e"
# These run other code on the caller's own balance, so the value that they show goes nowhere.
_CALLS_THAT_PAY_NOBODY = ["delegatecall", "callcode", "staticcall"]
_KINDS = {kind.value: kind.value for kind in Kind} | {"external": "normal"}
_FLAGS = dict.fromkeys(("1", "1.0", "0x1", "0x01", "true"), True) | dict.fromkeys(
    ("0", "0.0", "0x0", "0x00", "false"), False
)


@dataclass(frozen=True)
class Fields:
    """A table, seen through its layout. A field that the table lacks is all null."""

    table: Table
    layout: Layout

    def column(self, name: str) -> str | None:
        return self.layout.column(self.table, name)

    def required(self, name: str) -> str:
        if column := self.column(name):
            return column
        where = f"{self.table.name}: looks like {self.layout.name}"
        raise InputError(f"{where}, but has no `{name}` column")

    def constant(self, value: object, dtype: pl.DataType) -> pl.Series:
        return pl.Series([value], dtype=dtype).new_from_index(0, self.table.frame.height)

    def text(self, name: str) -> pl.Series:
        column = self.column(name)
        if column is None:
            return self.constant(None, pl.String())
        cells = self.table.frame[column]
        if cells.dtype == pl.List:
            cells = cells.cast(pl.List(pl.String)).list.join(",")
        return to_hex(cells)

    def integers(self, name: str) -> pl.Series:
        column = self.column(name)
        return to_integers(self.table, column) if column else self.constant(None, pl.Int64())

    def times(self) -> pl.Series:
        column = self.column("time")
        return to_times(self.table, column) if column else self.constant(None, pl.Int64())

    def addresses(self, name: str) -> pl.Series:
        column = self.column(name)
        return to_addresses(self.table, column) if column else self.constant(None, pl.String())

    def flags(self, name: str) -> pl.Series:
        column = self.column(name)
        if column is None:
            return self.constant(None, pl.Boolean())
        if self.table.frame[column].dtype != pl.String:
            return self.table.frame[column].cast(pl.Boolean)
        text = self.text(name)
        flags = text.replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
        self.table.reject(flags.is_null() & text.is_not_null(), column, "not 0, 1, true or false")
        return flags

    def hashes(self) -> pl.Series:
        hashes = self.text("hash")
        faulty = (hashes.str.len_bytes() != 66) & ~hashes.str.starts_with("genesis")
        if faulty.any():
            self.table.reject(faulty, self.required("hash"), "not a transaction hash")
        return hashes


def transfer_rows(fields: Fields) -> pl.DataFrame:
    """One transfer for each row of the table, or for each `Transfer` event among its logs."""
    if fields.layout.holds is Holds.LOGS:
        fields = _transfer_events(fields)
    if not (fields.column("time") or fields.column("block")):
        fields.required("time")
    fields.required("to")
    hashes, kind = fields.hashes(), _kinds(fields)
    token = kind == Kind.TOKEN.value
    value, decimals = _amounts(fields, token)
    if not (pays := ~fields.text("call_type").is_in(_CALLS_THAT_PAY_NOBODY)).all():
        value = value.set(~pays.fill_null(True), "0")
    recipient, creates = _recipients(fields, token)
    symbol = fields.column("symbol")
    columns = {
        "hash": hashes,
        "time": fields.times(),
        "kind": kind,
        "from": _senders(fields),
        "to": recipient,
        "value": value,
        "decimals": decimals,
        "asset": _assets(fields, token),
        "symbol": fields.table.frame[symbol] if symbol else fields.constant(None, pl.String()),
        "block": fields.integers("block"),
        "position": _positions(fields),
        "nonce": fields.integers("nonce").set(kind != Kind.NORMAL.value, None),
        "failed": _failures(fields),
        "call": _calls(fields, value).set(kind != Kind.NORMAL.value, None),
        "creates": creates,
    }
    undated = columns["time"].is_null() & columns["block"].is_null()
    fields.table.reject(undated, fields.column("time") or fields.required("block"), "")
    return pl.DataFrame(columns).cast(SCHEMA)


def _kinds(fields: Fields) -> pl.Series:
    if fields.layout.kind:
        return fields.constant(fields.layout.kind.value, KIND)
    if fields.layout.holds is Holds.TRACES:
        hashes = fields.text("hash")
        if fields.column("trace"):
            top = fields.text("trace").str.strip_chars("[]").fill_null("") == ""
        else:
            top = hashes.is_first_distinct()
        names = {True: Kind.NORMAL.value, False: Kind.INTERNAL.value}
        return (top & hashes.is_not_null()).replace_strict(names, return_dtype=KIND)
    kinds = fields.text("kind").replace_strict(_KINDS, default=None, return_dtype=KIND)
    fields.table.reject(kinds.is_null(), fields.required("kind"), "not normal, internal or token")
    return kinds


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
    return contracts.zip_with(token, fields.constant(ETHER, pl.String()))


def _amounts(fields: Fields, token: pl.Series) -> tuple[pl.Series, pl.Series]:
    table, layout = fields.table, fields.layout
    ether_decimals = fields.constant(ETHER_DECIMALS, pl.UInt8())
    if fields.column("token_id") and not fields.column("value"):
        return fields.constant("1", pl.String()), fields.constant(0, pl.UInt8())
    if fields.column("value_in"):
        received, sent = (_wei(table, fields.required(side)) for side in ("value_in", "value_out"))
        return received.zip_with(received != "0", sent), ether_decimals
    column = fields.required("value")
    if layout.whole_units and layout.kind in (Kind.NORMAL, Kind.INTERNAL):
        return _wei(table, column), ether_decimals
    if layout.whole_units or fields.column("token_id"):
        value, decimals = amounts.whole_tokens(table, column)
        padded = pl.lit(value).str.len_bytes() + (ETHER_DECIMALS - decimals.cast(pl.Int64)).clip(0)
        wei = pl.select(pl.lit(value).str.pad_end(padded, "0")).to_series()
        value = value.zip_with(token | (value == "0"), wei)
        decimals = decimals.set((fields.text("unit") == "base").fill_null(False), None)
    else:
        value, decimals = amounts.base_units(table, column), fields.integers("decimals")
        # Some contracts report nonsense here.
        decimals = decimals.cast(pl.UInt8, strict=False)
    table.reject(value.is_null(), column, "not an amount")
    return value, decimals.zip_with(token, ether_decimals)


def _wei(table: Table, column: str) -> pl.Series:
    wei = amounts.ether(table, column)
    table.reject(wei.is_null(), column, "not an amount")
    return wei


def _positions(fields: Fields) -> pl.Series:
    if fields.layout.kind is Kind.TOKEN:
        return fields.integers("position").cast(pl.String)
    if fields.layout.kind is Kind.NORMAL:
        return fields.constant(None, pl.String())
    return fields.text("trace" if fields.column("trace") else "position")


def _failures(fields: Fields) -> pl.Series:
    failed = ~fields.flags("succeeded").fill_null(True) | fields.flags("errored").fill_null(False)
    if column := fields.column("status"):
        status = fields.text("status")
        # Etherscan's Error(1) is an inner call that failed inside a transaction that succeeded.
        inner = "" if fields.layout.kind is Kind.INTERNAL else r"|error\(1\)|error in internal.*"
        fine = status.str.contains(rf"^(0|ok|success{inner})\.?$").fill_null(True)
        known = status.str.contains("^(1$|error|fail|revert|cancel|dropped|pending)")
        fields.table.reject(~fine & ~known, column, "not a status that explorers write")
        failed |= ~fine
    if fields.column("error"):
        failed |= fields.text("error").is_not_null()
        if fields.column("trace") and not fields.column("succeeded"):
            failed |= _inside_failed_call(fields, failed)
    return failed


def _inside_failed_call(fields: Fields, failed: pl.Series) -> pl.Series:
    path = fields.text("hash") + "_" + (fields.text("trace") + "_").fill_null("")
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
    if fields.column("method"):
        # Explorers say "Transfer" for a plain payment and also for a call to a token's `transfer`.
        method = fields.text("method")
        plain = method.is_null() | ((method == "transfer") & (value != "0"))
        return ~plain
    return fields.flags("call")


def _transfer_events(fields: Fields) -> Fields:
    """The `Transfer` events among logs, as a table of token transfers."""
    if fields.column("topics"):
        topics = fields.text("topics").str.extract_all("0x[0-9a-f]{64}")
        topic = [topics.list.get(index, null_on_oob=True) for index in range(4)]
    else:
        topic = [fields.text(f"topic{index}") for index in range(4)]
    data = fields.text("value")
    nft = topic[3].is_not_null()
    kept = (
        (topic[0] == TRANSFER_TOPIC)
        & topic[2].is_not_null()
        & (nft | (data.str.len_bytes() == 66))
        & (fields.text("token") != _ETHER_LOGGER)
        & ~fields.flags("removed").fill_null(False)
    )
    events = fields.table.frame.with_columns(
        ("0x" + topic[1].str.tail(40)).alias("from"),
        ("0x" + topic[2].str.tail(40)).alias("to"),
        data.set(nft, "0x1").alias(fields.required("value")),
        fields.constant(0, pl.Int64()).set(~nft, None).alias("token_decimals"),
    )
    return Fields(replace(fields.table, frame=events).filter(kept.fill_null(False)), fields.layout)
