"""Transfers as payments: what really moved, its worth, its place in time, and swaps as one step."""

import polars as pl

from chainsieve.accounts.arrays import keys
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.networks import Network
from chainsieve.sources.block_times import estimate_times
from chainsieve.sources.transfers import ETHER, Kind
from chainsieve.tracing.swaps import with_swaps

DUST_DOLLARS = 10.0
"""Anyone can afford to send less than this to anyone, so it is evidence of nothing."""

_LARGEST_AMOUNT = 1e60  # A token can log any number. Sums of these must stay finite.
_TIME_BITS = 32


def all_in_blocks(transfers: pl.DataFrame) -> bool:
    """Whether the transfers can be ordered by block, which is surer than by time."""
    return not transfers["block"].has_nulls()


def payments_of(
    transfers: pl.DataFrame, network: Network, *, by_block: bool, substantial: bool
) -> pl.DataFrame:
    """One row for each transfer that moved something, and one more for each swap.

    `substantial` leaves out dust, and tokens with no reference price, whose logs anyone can forge.

    | Column | Holds |
    |---|---|
    | `from`, `to`, `hash`, `time`, `nonce` | As in the transfers |
    | `sender`, `recipient`, `transaction` | `keys` of the first three |
    | `order` | Sorts by block and time |
    | `asset`, `amount` | What left the sender, in whole units |
    | `new_asset`, `new_amount` | What reached the recipient. Only in a swap is it different |
    | `pool`, `new_pool` | Keys of the two assets. The wrapped coin is in the coin's pool |
    | `dollars` | The worth at reference prices, or null |
    | `signed` | Whether the sender is known to have signed the transaction |
    | `call` | Whether it is known to be a payment into a contract |
    | `venue` | For a swap, the address that was paid |
    | `debits`, `credits` | False where a swap's row stands for that side of this one |
    """
    assets = _assets(network)
    moves = (
        transfers.lazy()
        .select(
            *("from", "to", "hash", "nonce", "asset", "decimals", "failed"),
            pl.Series("time", estimate_times(transfers, network)),
            sender=keys(transfers["from"]),
            recipient=keys(transfers["to"]),
            pool=keys(transfers["asset"]),
            transaction=_transactions(transfers),
            block=pl.col("block").fill_null(0) if by_block else pl.lit(0, pl.Int64),
            value=pl.col("value").cast(pl.Float64),
            normal=pl.col("kind") == Kind.NORMAL.value,
            call=pl.col("call").fill_null(False),
        )
        .collect()
    )
    signers = moves.lazy().filter("normal").select("transaction", signer="sender")

    def known(column: str) -> pl.Expr:
        return pl.col("pool").replace_strict(assets["key"], assets[column], default=None)

    decimals = pl.coalesce("decimals", known("decimals"), 0)
    payments = (
        moves.lazy()
        .filter(~pl.col("failed"), pl.col("value") > 0, pl.col("sender") != pl.col("recipient"))
        .drop_nulls(["from", "to", "asset"])
        .with_columns(
            amount=(pl.col("value") / pl.lit(10.0).pow(decimals)).clip(0, _LARGEST_AMOUNT),
            price=known("dollars"),
            pool=pl.coalesce(known("pool"), "pool"),
        )
        .filter(~_wrapping(network))
        .select(
            *("from", "to", "hash", "time", "nonce", "sender", "recipient", "transaction"),
            *("asset", "amount", "pool", "call"),
            order=pl.col("block") * (1 << _TIME_BITS) + pl.col("time"),
            dollars=pl.col("amount") * pl.col("price"),
            signed=pl.col("normal"),
        )
        .collect()
    )
    if substantial:
        payments = _without_dust(payments.drop_nulls("dollars"))
    return with_swaps(_with_signatures(payments, signers))


def _assets(network: Network) -> pl.DataFrame:
    addresses = pl.Series(list(network.tokens))
    return pl.DataFrame(
        {
            "key": keys(addresses),
            "pool": keys(addresses.replace(network.wrapped or ETHER, ETHER)),
            "decimals": [token.decimals for token in network.tokens.values()],
            "dollars": [token.dollars for token in network.tokens.values()],
        },
        schema_overrides={"dollars": pl.Float64},
    )


def _transactions(transfers: pl.DataFrame) -> pl.Series:
    hashes = transfers["hash"]
    if hashes.has_nulls():  # With no hash, a transfer is taken as a transaction of its own.
        parts = pl.concat_str("from", "to", "block", "time", "value", ignore_nulls=True)
        hashes = transfers.select(pl.coalesce("hash", parts)).to_series()
    return pl.Series(keys(hashes))


def _wrapping(network: Network) -> pl.Expr:
    """Turning the coin into its token or back, after which the same account has the same money."""
    if network.wrapped is None:
        return pl.lit(False)
    coin, wrapper, nobody = keys(pl.Series([ETHER, network.wrapped, ZERO_ADDRESS])).tolist()

    def with_party(key: int) -> pl.Expr:
        return (pl.col("sender") == key) | (pl.col("recipient") == key)

    minted = with_party(nobody) & (pl.col("asset") == network.wrapped)
    return pl.col("pool").eq(coin) & (with_party(wrapper) | minted)


def _without_dust(payments: pl.DataFrame) -> pl.DataFrame:
    # A Bitcoin payment from many inputs comes as many small rows.
    dollars = pl.col("dollars")
    small = payments.filter(dollars < DUST_DOLLARS)
    parts = small.filter(dollars.sum().over("transaction", "recipient") >= DUST_DOLLARS)
    return pl.concat([payments.filter(dollars >= DUST_DOLLARS), parts])


def _with_signatures(payments: pl.DataFrame, signers: pl.LazyFrame) -> pl.DataFrame:
    logged = payments.lazy().filter(~pl.col("signed"))
    signed = logged.join(
        signers.unique("transaction"), on="transaction", how="left", maintain_order="left"
    ).with_columns(signed=pl.col("signer").eq_missing(pl.col("sender")))
    return pl.concat([payments.filter("signed"), signed.drop("signer").collect()])
