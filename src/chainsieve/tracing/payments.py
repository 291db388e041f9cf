"""Transfers as payments: what really moved, its worth, its place in time, and swaps as one step."""

import polars as pl

from chainsieve.accounts.arrays import keys
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.networks import Network
from chainsieve.chain.tokens import ETHER
from chainsieve.sources.block_times import estimate_times
from chainsieve.sources.transfers import Kind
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
    pools = pl.Series(keys(transfers["asset"]))
    places = pools.replace_strict(assets["key"], range(assets.height), default=None)
    known = assets.select(pl.exclude("key").gather(places.cast(pl.UInt32)))
    decimals = pl.coalesce("decimals", known["decimals"], 0)
    amount = pl.col("value").cast(pl.Float64) / pl.lit(10.0).pow(decimals)
    # Leaving rows out copies every column, so it is done once, at the end.
    rows = transfers.select(
        *("from", "to", "hash", "nonce", "asset"),
        time=estimate_times(transfers, network),
        sender=keys(transfers["from"]),
        recipient=keys(transfers["to"]),
        transaction=_transactions(transfers),
        amount=pl.when("failed").then(0.0).otherwise(amount.clip(0, _LARGEST_AMOUNT)),
        pool=known["pool"].fill_null(pools),
        call=pl.col("call").fill_null(False),
        signed=pl.col("kind") == Kind.NORMAL.value,
        order=pl.col("block").fill_null(0) * (1 << _TIME_BITS) if by_block else pl.lit(0, pl.Int64),
    ).with_columns(
        order=pl.col("order") + pl.col("time"),
        dollars=pl.col("amount") * known["dollars"],
        signed=_signed(),
    )
    moved = pl.all_horizontal(
        pl.col("amount") > 0,
        pl.col("sender") != pl.col("recipient"),
        pl.col("to", "asset").is_not_null(),
        ~_wrapping(network),
    )
    return with_swaps(rows.filter(moved & _above_dust(rows) if substantial else moved))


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


def _signed() -> pl.Expr:
    """From whether a row is a transaction's own transfer, whose sender signed it."""
    pair, own = pl.col("transaction") ^ pl.col("sender"), pl.col("signed")
    # Logs are the fewer, so it is quicker to look the transactions up among them first.
    with_logs = pair.filter(own & pair.is_in(pair.filter(~own).implode()))
    return own | pair.is_in(with_logs.implode())


def _above_dust(rows: pl.DataFrame) -> pl.Expr:
    # A Bitcoin payment from many inputs comes as many small rows, which count together.
    dollars, receipt = pl.col("dollars"), pl.col("transaction") ^ pl.col("recipient")
    small = dollars.is_between(0, DUST_DOLLARS, closed="none")
    sums = rows.lazy().filter(small).group_by(receipt=receipt).agg(dollars.sum())
    in_parts = sums.filter(dollars >= DUST_DOLLARS).collect()["receipt"]
    return (dollars >= DUST_DOLLARS) | (small & receipt.is_in(in_parts.implode()))
