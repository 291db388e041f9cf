"""Writes the synthetic tables in examples/. No figure measured on them means anything."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

EXAMPLES = Path(__file__).parents[1] / "examples"


def accounts(rows: int, first_day: date, days: int, seed: int) -> pl.DataFrame:
    """Fraud has many senders and passes nearly all on. Fees rise for everyone in October 2025."""
    random = np.random.default_rng(seed)
    fraud = random.random(rows) < 0.25
    seen = np.datetime64(first_day) + np.sort(random.integers(days, size=rows))
    received = random.lognormal(1, 1.5, rows)
    passed_on = np.where(fraud, random.beta(6, 1, rows), random.beta(2, 2, rows))
    return pl.DataFrame(
        {
            "address": [f"0x{random.bytes(20).hex()}" for _ in range(rows)],
            "date": seen,
            "senders": 1 + random.poisson(random.lognormal(1 + 1.1 * fraud, 0.7)),
            "received": received.round(4),
            "sent": (received * passed_on).round(4),
            "days_active": random.lognormal(4.5 - 1.2 * fraud).round(1),
            "mean_fee": random.lognormal(-7 + 1.5 * (seen >= np.datetime64("2025-10")), 0.5, rows),
            "label": fraud.astype(int),
        }
    ).with_columns(pl.col("mean_fee").round(6))


def graph(rows: int, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Chains of spends in ten steps. An illicit chain pays higher fees."""
    random = np.random.default_rng(seed)
    chain = np.cumsum(random.random(rows) < 0.3)
    illicit = (random.random(chain[-1] + 1) < 0.25)[chain]
    ids = np.array([random.bytes(6).hex() for _ in range(rows)])
    nodes = pl.DataFrame(
        {
            "hash": ids,
            "time_step": 1 + chain * 10 // (chain[-1] + 1),
            "btc": random.lognormal(-1, 1, rows).round(4),
            "fee_rate": random.lognormal(2.5 + 0.8 * illicit, 0.5).round(1),
            "label": np.where(random.random(rows) < 0.6, np.where(illicit, "1", "0"), "unknown"),
        }
    )
    spent = np.flatnonzero(np.diff(chain) == 0)
    return nodes, pl.DataFrame({"source": ids[spent], "target": ids[spent + 1]})


if __name__ == "__main__":
    year = accounts(720, date(2025, 1, 1), 365, seed=0)
    unlabelled = pl.int_range(pl.len()) % 9 == 4
    year.with_columns(label=pl.when(~unlabelled).then("label")).write_csv(
        EXAMPLES / "synthetic-accounts.csv"
    )
    accounts(200, date(2026, 1, 1), 90, seed=1).write_csv(EXAMPLES / "synthetic-new-accounts.csv")
    nodes, edges = graph(600, seed=2)
    nodes.write_csv(EXAMPLES / "synthetic-transactions.csv")
    edges.write_csv(EXAMPLES / "synthetic-edges.csv")
