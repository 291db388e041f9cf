"""Finding swaps, so that money is followed into the new asset and not into the pool."""

import polars as pl

from chainsieve.chain.tokens import ETHER

# Reference prices are round and undated, so the two sides of a fair swap can be far apart.
_WIDEST_PRICE_RATIO = 20.0
# An account that passes an asset on keeps none of it, up to rounding.
_ROUNDING = 1e-9
_MOST_LEGS = 64

_TRADER = "transaction", "trader"
_SWAP_COLUMNS = (
    *("from", "to", "hash", "time", "sender", "recipient", "transaction", "order", "signed"),
    *("asset", "amount", "pool", "dollars", "new_asset", "new_amount", "new_pool", "venue"),
)


def with_swaps(payments: pl.DataFrame) -> pl.DataFrame:
    """The payments, and a row from each asset that a trader gave to each that came of it.

    A trader gives one asset in a transaction, and gets another. If it signed, the proceeds may
    also go to an account that gave nothing.
    """
    plain = payments.with_columns(
        new_asset="asset",
        new_amount="amount",
        new_pool="pool",
        venue=pl.lit(None, pl.String),
        debits=True,
        credits=True,
    )
    mixed = _in_several_assets(payments)
    if mixed.is_empty() or (swaps := _swaps(net_changes(mixed))).is_empty():
        return plain
    traders = _pair("sender", swaps)
    beneficiaries = _pair("recipient", swaps)
    plain = plain.with_columns(
        debits=~_pair("sender", plain).is_in(traders.implode()),
        credits=~_pair("recipient", plain).is_in(pl.concat([traders, beneficiaries]).implode()),
    )
    swaps = swaps.with_columns(call=True, debits=True, credits=True)
    return pl.concat([plain, swaps], how="diagonal")


def _pair(account: str, rows: pl.DataFrame) -> pl.Series:
    """One key for an account within a transaction."""
    return rows["transaction"] ^ rows[account]


def _in_several_assets(payments: pl.DataFrame) -> pl.DataFrame:
    transaction, pool = pl.col("transaction"), pl.col("pool")
    # Of two assets one is not the coin, which is what most transactions move.
    with_tokens = transaction.filter(pl.col("asset") != ETHER).implode()
    mixed = (
        payments.select(transaction, pool, kept=transaction.is_in(with_tokens))
        .filter("kept")
        .filter(pool.min().over(transaction) != pool.max().over(transaction))
    )
    return payments.filter(transaction.is_in(mixed["transaction"].implode()))


def net_changes(payments: pl.DataFrame) -> pl.DataFrame:
    """What each account gained (`net` above 0) or lost of each asset in each transaction.

    `other` is the counterparty of its largest transfer, and `worth` the change in dollars.
    """
    shared = "transaction", "hash", "time", "order", "asset", "pool", "amount", "dollars"
    sides = pl.concat(
        [
            payments.lazy().select(
                *shared, account="sender", address="from", other="to", signed="signed", sign=-1
            ),
            payments.lazy().select(
                *shared, account="recipient", address="to", other="from", signed=False, sign=1
            ),
        ]
    )
    return (
        sides.sort("amount", "other", "asset", descending=True)
        .group_by("transaction", "account", "pool", maintain_order=True)
        .agg(
            pl.col("hash", "time", "order", "address", "other", "asset").first(),
            largest=pl.col("amount").first(),
            price=pl.col("dollars").first() / pl.col("amount").first(),
            net=(pl.col("amount") * pl.col("sign")).sum(),
            signed=pl.col("signed").any(),
        )
        .filter(pl.col("net").abs() > pl.col("largest") * _ROUNDING)
        .with_columns(worth=pl.col("net").abs() * pl.col("price"))
        .drop("largest", "price")
        .collect()
    )


def _swaps(changes: pl.DataFrame) -> pl.DataFrame:
    given = changes.lazy().filter(pl.col("net") < 0).rename({"account": "trader"})
    gained = changes.lazy().filter(pl.col("net") > 0)
    gained = gained.select("transaction", "account", "address", "asset", "pool", "net", "worth")
    own = gained.with_columns(trader="account").join(given, on=_TRADER, how="semi")
    sent_on = (
        gained.drop_nulls("worth")
        .join(given, left_on=("transaction", "account"), right_on=_TRADER, how="anti")
        .join(given.filter("signed").select(_TRADER).unique(), on="transaction")
        .join(given, on=(*_TRADER, "pool"), how="anti")
    )
    proceeds = _weighed(pl.concat([own, sent_on]))
    ratio = pl.col("total") / pl.col("total_right")
    fair = ratio.is_between(1 / _WIDEST_PRICE_RATIO, _WIDEST_PRICE_RATIO)
    return (
        _weighed(given)
        .with_columns(pl.col("signed").any().over(_TRADER))
        .join(proceeds, on=_TRADER)
        # With no price to check, only the trader's signature tells a swap from a forged log.
        .filter(fair.fill_null(pl.col("signed")))
        .with_columns(
            pl.col("address").alias("from"),
            to="address_right",
            sender="trader",
            recipient="account",
            amount=-pl.col("net") * pl.col("weight_right"),
            dollars=pl.coalesce(
                pl.col("worth") * pl.col("weight_right"), pl.col("worth_right") * pl.col("weight")
            ),
            new_asset="asset_right",
            new_amount=pl.col("net_right") * pl.col("weight"),
            new_pool="pool_right",
            venue="other",
        )
        .select(_SWAP_COLUMNS)
        .collect()
    )


def _weighed(legs: pl.LazyFrame) -> pl.LazyFrame:
    """Each leg's part of its side of a swap. Beside an asset with a price, others weigh nothing."""
    priced = pl.col("worth").is_not_null()
    size = pl.col("worth").fill_null(1.0)
    return (
        legs.filter(priced | ~priced.any().over(_TRADER))
        .filter(pl.len().over(_TRADER) <= _MOST_LEGS)
        .with_columns(
            weight=size / size.sum().over(_TRADER),
            total=pl.when(priced).then(pl.col("worth").sum().over(_TRADER)),
        )
    )
