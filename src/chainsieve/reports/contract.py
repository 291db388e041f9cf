"""The report on contracts: verdicts, and who gained and who lost where transactions are known."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from chainsieve.chain.networks import ETHEREUM
from chainsieve.contracts.activity import activity_features, ether_payments, participants
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment
from chainsieve.provenance import Provenance
from chainsieve.reports.about import About
from chainsieve.reports.account import DETAILED, by_concern, title_for
from chainsieve.reports.page import render
from chainsieve.sources.transfers import History

_MOST_DRAWN_PAYMENTS = 1500
_MOST_DRAWN_ACCOUNTS = 400
_LISTED = 8
_ROW_HEIGHT, _TALLEST = 22, 520
_MOST_PAUSES = 5
_PAUSE_SHARE = 0.15
_PAUSE_MEDIANS = 4


@dataclass(frozen=True, slots=True)
class PaymentGraph:
    """Accounts down the page in order of arrival, and their payments across it in order of time."""

    totals: dict[str, Any]
    accounts: list[dict[str, Any]]
    payments: list[dict[str, Any]]
    pauses: list[dict[str, Any]]
    """The long spells without a payment, which are drawn shorter than they were."""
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
    payments = _along_the_axis(payments)
    dots = payments.join(people.select("party", "y"), "party").with_columns(
        size=(pl.col("amount") / pl.col("amount").max()).sqrt()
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
        pauses=payments.filter("after_pause").select("middle", "gap").to_dicts(),
        is_partial=len(dots) > _MOST_DRAWN_PAYMENTS or len(people) > _MOST_DRAWN_ACCOUNTS,
        first=min(times, default=None),
        last=max(times, default=None),
        height=height,
        row_height=row_height,
        gained=gained.sort("net", "rank", descending=True).head(_LISTED).to_dicts(),
        lost=lost.sort("net", "rank").head(_LISTED).to_dicts(),
    )


def _along_the_axis(payments: pl.DataFrame) -> pl.DataFrame:
    """With each one's `x` from 0 to 1. A few long gaps must not squeeze the rest into a sliver."""
    clock = payments["order" if payments["time"].has_nulls() else "time"].cast(pl.Float64)
    gaps = clock.diff().fill_null(0)
    ordered = gaps.filter(gaps > 0).sort().to_list()
    usual = ordered[: -min(_MOST_PAUSES, 1 + len(ordered) // 4)] or [max(ordered, default=1.0)]
    longest = max(_PAUSE_SHARE * sum(usual), _PAUSE_MEDIANS * usual[len(usual) // 2], usual[-1])
    after_pause = gaps > 2 * longest
    steps = gaps.set(after_pause, longest)
    x = (steps.cum_sum() / steps.sum()).fill_nan(0.5)
    return payments.with_columns(x=x, gap=gaps, after_pause=after_pause, middle=(x + x.shift()) / 2)


def _without_folders(subjects: Sequence[str]) -> list[str]:
    """Each file by its name, and by its own folder too where names are equal."""
    paths = [subject.split("/") for subject in subjects]
    uses = Counter(path[-1] for path in paths)
    return ["/".join(path[-1 if uses[path[-1]] == 1 else -2 :]) for path in paths]


def contract_report(
    assessments: Sequence[Assessment],
    history: History | None = None,
    addresses: Mapping[str, str] | None = None,
    lists: AddressLists | None = None,
    provenance: Provenance | None = None,
    files: Sequence[str] = (),
) -> str:
    """One self-contained page. `addresses` says where subjects that are files were deployed."""
    ordered = by_concern(assessments)
    subjects = [each.subject for each in ordered]
    deployed = [(addresses or {}).get(subject, subject) for subject in subjects]
    names = [
        name if address == subject else f"{name}, at {address}"
        for subject, name, address in zip(
            subjects, _without_folders(subjects), deployed, strict=True
        )
    ]
    named = [replace(each, subject=name) for each, name in zip(ordered, names, strict=True)]
    graphs = [history and payment_graph(history, address) for address in deployed[:DETAILED]]
    about = About(title_for(names, "contract"), names, files, provenance or Provenance.of())
    network = history.network if history else ETHEREUM
    naming = (AddressLists() if lists is None else lists).on_chain(network)
    return render(
        "contract_report.html",
        about,
        lists=naming.with_claims(history.names if history else {}),
        coin=network.coin,
        assessments=named,
        detailed=list(zip(named, graphs, strict=False)),
        has_history=history is not None,
        notes=list(map(about.without_folders, history.notes if history else ())),
    )
