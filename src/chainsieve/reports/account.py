"""The account report, and the view of one account that the console shares with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from chainsieve.accounts.feature_names import MEASURE_NAMES
from chainsieve.accounts.features import account_features
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment
from chainsieve.provenance import Provenance
from chainsieve.reports.about import About
from chainsieve.reports.money_flow import Money, money_of
from chainsieve.reports.page import plural, render
from chainsieve.reports.timeline import Timeline, timeline
from chainsieve.reports.transfers import PAGE_ROWS, by_side, own_transfers, transfer_lines
from chainsieve.sources.transfers import History, Kind

DETAILED = 25
"""How many accounts get pictures. The rest have a row in the summary."""
_MOST_TRANSFERS = 1_000
"""In one page, shared between its accounts."""


@dataclass(frozen=True, slots=True)
class AccountActivity:
    """What one account has done, ready for `activity.html`."""

    address: str
    transfers: int
    senders: int
    recipients: int
    counted_senders: int
    counted_recipients: int
    """Those of payments above dust, which are the only ones that the model's sentences count."""
    first: int | None
    last: int | None
    not_supplied: list[Kind]
    timeline: Timeline | None
    money: Money
    latest: list[dict[str, Any]]


def activity(
    history: History, address: str, lists: AddressLists, listed: int = PAGE_ROWS
) -> AccountActivity | None:
    """The account's part of the history with its `listed` latest transfers, or `None`."""
    own = own_transfers(history, address)
    if own.is_empty():
        return None
    sides = by_side(own)
    [measures] = account_features(replace(history, transfers=own.reverse()), [address]).measures
    counted = dict(zip(MEASURE_NAMES, measures, strict=True))
    summary = sides.select(
        senders=pl.col("party").filter("incoming").n_unique(),
        recipients=pl.col("party").filter(~pl.col("incoming")).n_unique(),
        first=pl.min("time"),
        last=pl.max("time"),
    ).row(0, named=True)
    return AccountActivity(
        address,
        own.height,
        **summary,
        counted_senders=int(counted["senders"]),
        counted_recipients=int(counted["recipients"]),
        not_supplied=[
            kind
            for kind in Kind
            if (kind not in history.supplied or address in history.lacking.get(kind, ()))
            and not (own["kind"] == kind).any()
        ],
        timeline=timeline(sides),
        money=money_of(address, sides, history.network, lists),
        latest=transfer_lines(own.head(listed), history.network),
    )


def by_concern(assessments: Sequence[Assessment]) -> list[Assessment]:
    return sorted(assessments, key=lambda each: (each.verdict.rank, each.score or 0), reverse=True)


def title_for(subjects: Sequence[str], noun: str) -> str:
    if len(subjects) == 1:
        return f"{noun.capitalize()} report"
    return f"Report on {plural(len(subjects), noun)}"


def accounts_context(
    assessments: Sequence[Assessment], history: History | None, lists: AddressLists
) -> dict[str, Any]:
    """What `accounts.html` needs, in a report or in another page."""
    ordered = by_concern(assessments)
    if history is not None:
        lists = lists.on_chain(history.network).with_claims(history.names)
    detailed = ordered[:DETAILED]
    listed = _MOST_TRANSFERS // max(len(detailed), 1)
    return {
        "lists": lists,
        "assessments": ordered,
        "detailed": [
            (each, history and activity(history, each.subject, lists, listed)) for each in detailed
        ],
        "notes": history.notes if history else (),
    }


def account_report(
    assessments: Sequence[Assessment],
    history: History | None,
    lists: AddressLists,
    provenance: Provenance,
    files: Sequence[str] = (),
) -> str:
    """One self-contained page, with the most concerning accounts first."""
    context = accounts_context(assessments, history, lists)
    subjects = [each.subject for each in context["assessments"]]
    about = About(title_for(subjects, "account"), subjects, files, provenance)
    context["notes"] = list(map(about.without_folders, context["notes"]))
    return render("account_report.html", about, **context)
