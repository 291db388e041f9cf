"""The account report, and the view of one account that the console shares with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from chainsieve.findings import Assessment
from chainsieve.reports.money_flow import Flow, money_flows, unit_of
from chainsieve.reports.page import render
from chainsieve.reports.timeline import Timeline, timeline
from chainsieve.sources.transfers import History, Kind, moved

DETAILED = 25
"""How many accounts get pictures. The rest have a row in the summary."""
_LATEST_TRANSFERS = 15


@dataclass(frozen=True, slots=True)
class Activity:
    """What one account has done, ready for `activity.html`."""

    transfers: int
    senders: int
    recipients: int
    first: int | None
    last: int | None
    not_supplied: list[Kind]
    timeline: Timeline | None
    flows: list[Flow]
    latest: list[dict[str, Any]]


def activity(history: History, address: str) -> Activity | None:
    """The account's part of the history, or `None` if it has none."""
    incoming = pl.col("to") == address
    own = history.transfers.filter(incoming | (pl.col("from") == address)).with_columns(
        incoming=incoming.fill_null(False),
        party=pl.when(incoming).then("from").otherwise("to").fill_null(""),
        amount=moved(),
    )
    if own.is_empty():
        return None
    summary = own.select(
        transfers=pl.len(),
        senders=pl.col("party").filter("incoming").n_unique(),
        recipients=pl.col("party").filter(~pl.col("incoming")).n_unique(),
        first=pl.min("time"),
        last=pl.max("time"),
    ).row(0, named=True)
    latest = own.sort("time", "block", maintain_order=True).tail(_LATEST_TRANSFERS).reverse()
    return Activity(
        **summary,
        not_supplied=[
            kind
            for kind in Kind
            if kind not in history.supplied or address in history.lacking.get(kind, ())
        ],
        timeline=timeline(own),
        flows=money_flows(own),
        latest=transfer_lines(latest),
    )


def transfer_lines(transfers: pl.DataFrame) -> list[dict[str, Any]]:
    """The rows, each with its `amount` and the `unit` to write after it."""
    return [
        row | {"unit": unit_of(row["asset"], row["symbol"], row["decimals"])}
        for row in transfers.with_columns(amount=moved()).iter_rows(named=True)
    ]


def by_concern(assessments: Sequence[Assessment]) -> list[Assessment]:
    return sorted(assessments, key=lambda each: (each.verdict.rank, each.score or 0), reverse=True)


def account_report(assessments: Sequence[Assessment], history: History | None) -> str:
    """One self-contained page, with the most concerning accounts first."""
    ordered = by_concern(assessments)
    return render(
        "account_report.html",
        assessments=ordered,
        detailed=[
            (each, activity(history, each.subject) if history else None)
            for each in ordered[:DETAILED]
        ],
        notes=history.notes if history else (),
    )
