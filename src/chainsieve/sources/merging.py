"""Joining files that overlap, so that each transfer counts once."""

from collections.abc import Sequence

import polars as pl

from chainsieve.sources.transfers import SCHEMA, Kind

ORIGIN = "origin"
"""An extra column that says which file a row came from."""

_NORMAL = pl.col("kind") == Kind.NORMAL.value
_TOKEN = pl.col("kind") == Kind.TOKEN.value
# Leading digits are the same in whole and base units, and survive a spreadsheet's rounding.
_LEADING_DIGITS = (
    (
        pl.col("value").str.head(15).str.pad_end(15, "0").cast(pl.Int64).add(499_999_000)
        // 1_000_000_000
    )
    .cast(pl.String)
    .str.strip_chars_end("0")
)


def merge_transfers(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The transfers of several files, or of several replies, with each counted once."""
    numbered = [
        frame.with_columns(pl.lit(index, pl.UInt32).alias(ORIGIN))
        for index, frame in enumerate(frames)
    ]
    return count_once(pl.concat(numbered)) if frames else pl.DataFrame(schema=SCHEMA)


def count_once(rows: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows that repeat another `ORIGIN`'s. Equal transfers in one origin all stay."""
    normal = rows.filter(_NORMAL & pl.col("hash").is_not_null())
    others = rows.filter(~_NORMAL | pl.col("hash").is_null())
    return pl.concat([_one_per_hash(normal), _most_complete_origin(others)]).drop(ORIGIN)


def _one_per_hash(rows: pl.DataFrame) -> pl.DataFrame:
    if rows["hash"].hash().n_unique() == rows.height:
        return rows
    repeated = rows["hash"].is_duplicated()
    # Each file may know something that another lacks, such as the outcome or the time.
    # Rows with other parties are other payments, whatever a file calls them.
    joined = (
        rows.filter(repeated)
        .sort(_precision(), descending=True, maintain_order=True)
        .group_by("hash", "from", payee=pl.when(~pl.col("creates")).then("to"), maintain_order=True)
        .agg(pl.exclude("failed", "hash", "from").first(ignore_nulls=True), pl.col("failed").any())
    )
    return pl.concat([rows.filter(~repeated), joined.select(rows.columns)])


def _precision() -> pl.Expr:
    return pl.col("value").str.strip_chars_end("0").str.len_bytes()


def _most_complete_origin(rows: pl.DataFrame) -> pl.DataFrame:
    logged = _TOKEN & pl.col("position").is_not_null() & pl.col("hash").is_not_null()
    if rows.select(pl.col(ORIGIN).n_unique() <= 1, logged.any().not_()).row(0) == (True, True):
        return rows
    # A log index is the same in every source, so rows that have one pool into a single origin.
    rows = rows.with_columns(
        pl.when(logged).then(None).otherwise(ORIGIN).alias(ORIGIN), digits=_LEADING_DIGITS
    ).filter(~logged | pl.struct("kind", "hash", "position", "from", "to").is_first_distinct())
    if rows[ORIGIN].n_unique() <= 1:
        return rows.select(*SCHEMA, ORIGIN)
    alike = ["kind", "from", "to", "digits"]
    for gap, anchor in (("hash", "block"), ("asset", "hash")):
        if rows[gap].null_count():
            rows = rows.with_columns(pl.col(gap).fill_null(pl.col(gap).min().over(*alike, anchor)))
    # Without a hash, the block or the time has to stand for the transaction.
    rows = rows.with_columns(
        transaction=pl.coalesce("hash", pl.col("block", "time").cast(pl.String))
    )
    same = [*alike, "transaction", "asset"]
    merit = (
        pl.len().over(*same, ORIGIN).cast(pl.Int64) * 1_000
        + pl.col("decimals").is_not_null() * 500
        + _precision()
    )
    best = rows.with_columns(merit=merit).with_columns(
        *(pl.col(c).fill_null(pl.col(c).min().over(same)) for c in ("time", "block", "symbol")),
        best=pl.col(ORIGIN).get(pl.col("merit").arg_max()).over(same),
    )
    return best.filter(pl.col(ORIGIN).eq_missing(pl.col("best"))).select(*SCHEMA, ORIGIN)
