"""A synthetic chain-wide export, in ethereum-etl's columns, of any size."""

from pathlib import Path

import numpy as np
import polars as pl

MONEY = "0xdac17f958d2ee523a2206206994597c13d831ec7", "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48"
"""USDT and USDC."""
TRANSFERS_AN_ACCOUNT = 10
EXCHANGE_SHARE = 0.2
TOKEN_SHARE = 0.25
TRANSACTIONS_A_BLOCK = 150


def hex_of(numbers, size):
    """`size` bytes that look random and depend only on the number."""
    mixed = numbers.astype(np.uint64)[:, None] * np.uint64(4) + np.arange(1, 5, dtype=np.uint64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(31)
    # A last byte that is never 0 keeps NumPy from trimming the text.
    raw = np.ascontiguousarray(mixed.view(np.uint8)[:, :size])
    raw[:, -1] |= 1
    return "0x" + pl.Series(raw.view(f"S{size}").ravel()).bin.encode("hex")


EXCHANGE = hex_of(np.zeros(1), 20)[0]


def parties(random, count, accounts):
    """Senders and recipients. Activity is skewed, and the exchange is in a fifth of all pairs."""
    pairs = 1 + (accounts * random.random((2, count)) ** 3).astype(np.int64)
    with_exchange = np.flatnonzero(random.random(count) < EXCHANGE_SHARE)
    pairs[(random.random(len(with_exchange)) < 0.7).astype(int), with_exchange] = 0
    return pairs


def chain_part(start, count, total):
    """The transactions and token transfers that make up rows `start` onwards of `total`."""
    random = np.random.default_rng(start)
    token_count = int(count * TOKEN_SHARE)
    numbers = np.arange(start, start + count - token_count)
    senders, recipients = parties(random, count, total // TRANSFERS_AN_ACCOUNT)
    calls = random.integers(len(numbers), size=token_count)
    signed = np.flatnonzero(random.random(token_count) < 0.7)
    signed = signed[(senders[calls[signed]] > 0) & (senders[len(numbers) + signed] > 0)]
    senders[len(numbers) + signed] = senders[calls[signed]]
    is_call = np.isin(np.arange(len(numbers)), calls)
    micro = np.maximum(1, random.lognormal(11, 2.5, count)).astype(np.int64)
    pairs = pl.DataFrame(
        {"from_address": hex_of(senders, 20), "to_address": hex_of(recipients, 20)}
    )
    blocks = 18_000_000 + numbers // TRANSACTIONS_A_BLOCK
    transactions = pairs[: len(numbers)].with_columns(
        hash=hex_of(numbers, 32),
        value=(pl.Series(micro[: len(numbers)]).cast(pl.String) + "0" * 12).set(
            pl.Series(is_call), "0"
        ),
        input=pl.Series(["0x", "0xa9059cbb"]).gather(is_call.astype(int)),
        receipt_status=(is_call | (random.random(len(numbers)) > 0.02)).astype(np.int64),
        block_number=blocks,
        block_timestamp=1_693_000_000 + (blocks - 18_000_000) * 12,
    )
    assets = pl.concat([pl.Series(MONEY), hex_of(np.arange(50) + 2**50, 20)])
    tokens = pairs[len(numbers) :].with_columns(
        token_address=assets.gather((len(assets) * random.random(token_count) ** 4).astype(int)),
        value=pl.Series(micro[len(numbers) :] * 2_000).cast(pl.String),
        transaction_hash=transactions["hash"].gather(calls),
        log_index=np.arange(token_count),
        block_number=blocks[calls],
        block_timestamp=transactions["block_timestamp"].gather(calls),
    )
    return transactions, tokens


def write_chain(folder: Path, total, rows_a_part=1_000_000):
    """Write `total` transfers as partitioned Parquet."""
    for start in range(0, total, rows_a_part):
        frames = chain_part(start, min(rows_a_part, total - start), total)
        for name, frame in zip(("transactions", "token_transfers"), frames, strict=True):
            path = folder / name / f"part={start // rows_a_part:05}" / "data.parquet"
            frame.write_parquet(path, compression="snappy", mkdir=True)
