"""A history as the table that `chainsieve history` prints, and reads back."""

import polars as pl

from chainsieve.chain.tokens import ETHER
from chainsieve.progress import log
from chainsieve.sources.amounts import amount_text
from chainsieve.sources.transfers import History


def list_transfers(history: History, accounts: list[str] | None = None) -> pl.DataFrame:
    """The transfers of these accounts, or all of them, oldest first. Logs the caveats."""
    for note in history.notes:
        log.warning("Note: %s", note)
    transfers = history.transfers
    if accounts is not None:
        transfers = transfers.filter(pl.col("from").is_in(accounts) | pl.col("to").is_in(accounts))
    order = "block" if transfers["time"].null_count() else "time"
    unit = pl.when(pl.col("decimals").is_null()).then(pl.lit("base")).otherwise(pl.lit("whole"))
    return transfers.sort(order, maintain_order=True).select(
        "hash",
        (pl.col("time") * 1_000).cast(pl.Datetime("ms", "UTC")),
        pl.col("kind").cast(pl.String),
        "from",
        "to",
        amount_text().alias("amount"),
        pl.col("asset").replace(ETHER, history.network.coin),
        "symbol",
        unit.alias("unit"),
        "failed",
        "block",
        "call",
        "creates",
        chain_id=pl.lit(history.network.id or None, pl.Int64),
    )
