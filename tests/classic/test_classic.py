from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from chainsieve.accounts.classic import CLASSIC_COLUMNS, classic_features
from chainsieve.sources.exports import read_history
from chainsieve.sources.transfers import History, Kind, Transfer, transfers_frame

OWNER, OTHER, MADE, TOKEN = ("0x" + digit * 40 for digit in "abcd")
ETH = 10**18
TRANSFERS = transfers_frame(
    [
        Transfer("0x1", 0, "normal", OTHER, OWNER, str(5 * ETH)),
        Transfer("0x2", 600, "normal", OWNER, OTHER, str(ETH)),
        Transfer("0x3", 1800, "normal", OWNER, OTHER, str(2 * ETH), failed=True),
        Transfer("0x4", 3600, "normal", OWNER, MADE, str(ETH), creates=True),
        Transfer("0x5", 3700, "internal", OTHER, OWNER, str(9 * ETH)),
        Transfer("0x6", 3800, "token", OTHER, OWNER, str(3 * ETH), 6, TOKEN, "TKN"),
    ]
)


def test_a_worked_example():
    row = classic_features(History(TRANSFERS, frozenset(Kind), (OWNER,))).row(0, named=True)
    expected = {
        "Address": OWNER,
        "Avg min between sent tnx": 15,
        "Avg min between received tnx": 0,
        "Time Diff between first and last (Mins)": 60,
        "Sent tnx": 2,
        "Number of Created Contracts": 1,
        "avg val sent": 1.5,
        "total ether balance": 1,
        "ERC20 total Ether received": 3,
        "ERC20 max val sent": 0,
        "ERC20_most_rec_token_type": "TKN",
    }
    assert {name: row[name] for name in expected} == expected


def test_not_supplied_is_null_and_none_is_zero():
    ether = TRANSFERS.filter(kind="normal")
    histories = [
        History(ether, frozenset({Kind.NORMAL})),
        History(ether, frozenset(Kind)),
        History(ether, frozenset(Kind), lacking={Kind.TOKEN: frozenset({OWNER})}),
    ]
    counts = [classic_features(each, [OWNER])["Total ERC20 tnxs"][0] for each in histories]
    assert counts == [None, 0, None]


def test_agreement_with_the_kaggle_table(data):
    """Run with -s for the figures in docs/classic-features.md."""
    cut = datetime(2019, 5, 7, tzinfo=UTC).timestamp()
    folder = data / "histories/etherscan2022"
    whole = pl.read_csv(folder / "labels.csv").filter(
        pl.col("complete_before").fill_null(cut) >= cut
    )
    published = (
        pl.read_csv(data / "tables/transaction_dataset.csv", infer_schema_length=None)
        .rename(str.strip)
        .with_columns(pl.col("Address").str.to_lowercase())
        .unique("Address", keep="first", maintain_order=True)
        .filter(pl.col("Address").is_in(whole["address"].implode()))
    )
    assert tuple(published.columns[4:]) == CLASSIC_COLUMNS
    transfers = read_history(folder).transfers.filter(pl.col("time") < cut)
    ours = classic_features(History(transfers, frozenset(Kind)), published["Address"])
    numeric = ours.select(pl.exclude(pl.String)).columns
    # The table is rounded to two decimals for minutes, and to six for amounts.
    rounding = [0.01 if "min between" in name or "Mins" in name else 1e-6 for name in numeric]
    agree = np.isclose(
        *(table.select(numeric).fill_null(0).to_numpy() for table in (ours, published)),
        rtol=1e-4,
        atol=np.array(rounding),
    )
    shares = agree.mean(axis=0)
    print(f"\n{len(ours)} accounts, cells {agree.mean():.1%}, rows {agree.all(axis=1).mean():.1%}")
    print(
        *(f"{share:.1%} {name}" for share, name in sorted(zip(shares, numeric, strict=True))),
        sep="\n",
    )
    assert len(ours) > 7000
    assert shares.min() > 0.96
    assert agree.mean() == pytest.approx(0.996, abs=0.002)
