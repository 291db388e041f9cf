"""The report on contracts: verdicts, and who gained and who lost where transactions are known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from chainsieve.contracts.activity import activity_features, ether_payments, participants
from chainsieve.findings import Assessment
from chainsieve.reports.account import DETAILED, by_concern
from chainsieve.reports.page import render
from chainsieve.sources.transfers import History

_MOST_DRAWN_PAYMENTS = 1500
_MOST_DRAWN_ACCOUNTS = 400
_LISTED = 8
_ROW_HEIGHT, _TALLEST = 22, 520


@dataclass(frozen=True, slots=True)
class PaymentGraph:
    """Accounts down the page in order of arrival, and their payments across it in order of time."""

    totals: dict[str, Any]
    accounts: list[dict[str, Any]]
    payments: list[dict[str, Any]]
    is_partial: bool
    first: int | None
    last: int | None
    height: int
    row_height: float
    gained: list[dict[str, Any]]
    lost: list[dict[str, Any]]


def payment_graph(history: History, address: str) -> PaymentGraph | None:
    """The graph of one contract, or None if it moved no ether."""
    payments = ether_payments(history, [address])
    if payments.is_empty():
        return None
    people = participants(payments).with_row_index("rank")
    height = min(_ROW_HEIGHT * len(people), _TALLEST)
    row_height = height / len(people)
    people = people.with_columns(
        y=(pl.col("rank") + 0.5) * row_height,
        share=(pl.col("net").abs() / pl.col("net").abs().max()).fill_nan(0),
    )
    clock = pl.col("order" if payments["time"].has_nulls() else "time").cast(pl.Float64)
    dots = payments.join(people.select("party", "y"), "party").with_columns(
        x=((clock - clock.min()) / (clock.max() - clock.min())).fill_nan(0.5),
        size=(pl.col("amount") / pl.col("amount").max()).sqrt(),
    )
    gained, lost = people.filter(pl.col("net") > 0), people.filter(pl.col("net") < 0)
    times = payments["time"].drop_nulls().to_list()
    return PaymentGraph(
        totals=activity_features(history, [address]).row(0, named=True)
        | {"gainers": len(gained), "losers": len(lost)},
        accounts=people.top_k(_MOST_DRAWN_ACCOUNTS, by="share").sort("rank").to_dicts(),
        payments=dots.sort("amount", "order", descending=True)
        .head(_MOST_DRAWN_PAYMENTS)
        .to_dicts(),
        is_partial=len(dots) > _MOST_DRAWN_PAYMENTS or len(people) > _MOST_DRAWN_ACCOUNTS,
        first=min(times, default=None),
        last=max(times, default=None),
        height=height,
        row_height=row_height,
        gained=gained.sort("net", "rank", descending=True).head(_LISTED).to_dicts(),
        lost=lost.sort("net", "rank").head(_LISTED).to_dicts(),
    )


def contract_report(
    assessments: Sequence[Assessment],
    history: History | None = None,
    addresses: Mapping[str, str] | None = None,
) -> str:
    """One self-contained page. `addresses` says where subjects that are files were deployed."""
    ordered = by_concern(assessments)
    detailed = [
        (
            each,
            history and payment_graph(history, (addresses or {}).get(each.subject, each.subject)),
        )
        for each in ordered[:DETAILED]
    ]
    return render(
        "contract_report.html",
        assessments=ordered,
        detailed=detailed,
        has_history=history is not None,
        notes=history.notes if history else (),
    )
