"""Synthetic labelled tables."""

import numpy as np
import polars as pl


def accounts(rows=400, seed=0):
    """A table with no leak: fraud sends more often, in smaller amounts, over a shorter life."""
    random = np.random.default_rng(seed)
    fraud = (random.random(rows) < 0.3).astype(int)
    return pl.DataFrame(
        {
            "address": [f"0x{random.bytes(20).hex()}" for _ in range(rows)],
            "flag": fraud,
            "sent": random.poisson(20 + 6 * fraud),
            "mean amount": random.lognormal(1 - 1.3 * fraud).round(4),
            "days": random.lognormal(4 - 1.3 * fraud).round(2),
            "tokens": random.poisson(5, rows) * (random.random(rows) < 0.6),
        }
    )


def blanked(table, column="tokens", share=0.8):
    """The table with the column left blank for this share of the fraud rows, and for no others."""
    chosen = pl.Series(np.random.default_rng(1).random(table.height) < share) & (table["flag"] == 1)
    return table.with_columns(pl.when(chosen).then(None).otherwise(pl.col(column)).alias(column))


def figures(result):
    return dict(result.rows.select("metric", "value").iter_rows())
