"""How the deployment is doing. Everything here reads counters or a bounded number of rows."""

import time
from collections import Counter
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from chainsieve.learning.over_time.drift import Drift, DriftMonitor
from chainsieve.models.model import Model
from chainsieve.service.core import Service
from chainsieve.service.models.versions import SUBJECTS, Subject, current_version, model_in_use
from chainsieve.service.store.database import Store
from chainsieve.service.store.queries import held_count, rules_seen
from chainsieve.service.store.tables import activity

HOUR = 3_600
DAY = 86_400

_DRIFT_ROWS = 2_500
_SCORES = (
    "SELECT score, model FROM accounts WHERE scored > ? AND scored <= ? "
    f"ORDER BY scored DESC LIMIT {_DRIFT_ROWS}"
)
_REVIEWS = (
    "SELECT review, rule, count(*) FROM alerts WHERE review IS NOT NULL GROUP BY review, rule"
)


@dataclass(frozen=True, slots=True)
class RuleRecord:
    rule: str
    alerts: int
    """In the last day. The reviews are of every stored alert."""
    reviewed: int
    overturned: int
    overturned_share: float | None


@dataclass(frozen=True, slots=True)
class ModelInUse:
    subject: Subject
    id: str
    origin: str
    since: float | None
    """When it was promoted. `None` for a shipped model."""
    data_until: str | None
    elevated: float
    high: float


@dataclass(frozen=True, slots=True)
class ListInUse:
    name: str
    kind: str
    addresses: int
    date: str
    origin: str


@dataclass(frozen=True, slots=True)
class ScoreSample:
    accounts: int
    flagged_share: float | None
    histogram: list[float]
    """The share of scores in each tenth of the range."""


@dataclass(frozen=True, slots=True)
class ScoreDrift:
    last_day: ScoreSample
    before: ScoreSample
    drift: Drift


@dataclass(frozen=True, slots=True)
class Overview:
    block: int | None
    head: int | None
    behind: int | None
    held: int
    problems: dict[str, str]
    last_day: dict[str, int]
    hourly: dict[int, dict[str, int]]
    rules: list[RuleRecord]
    models: list[ModelInUse]
    lists: list[ListInUse]
    scores: ScoreDrift


def overview(service: Service) -> Overview:
    store, progress = service.store, service.progress()
    this_hour = int(time.time()) // HOUR * HOUR
    hours = range(this_hour - DAY + HOUR, this_hour + 1, HOUR)
    hourly: dict[int, dict[str, int]] = {hour: {} for hour in hours}
    with store.reading() as connection:
        recent = activity.select().where(activity.c.hour.between(hours[0], hours[-1]))
        for hour, name, count in connection.execute(recent):
            hourly[hour][name] = count
    last_day = sum(map(Counter, hourly.values()), Counter[str]())
    return Overview(
        block=progress.block,
        head=progress.head,
        behind=progress.behind,
        held=held_count(store),
        problems=dict(service.tasks.problems),
        last_day=dict(last_day),
        hourly=hourly,
        rules=_rule_records(store, last_day),
        models=models_in_use(service),
        lists=lists_in_use(service),
        scores=_score_drift(store, service.account_scorer.model),
    )


def counts_since(store: Store, moment: float) -> Counter[str]:
    """The counters' totals, from the hour of this moment on."""
    totals = sa.select(activity.c.name, sa.func.sum(activity.c["count"])).group_by("name")
    with store.reading() as connection:
        rows = connection.execute(totals.where(activity.c.hour >= int(moment) // HOUR * HOUR))
        return Counter({name: int(total) for name, total in rows})


def models_in_use(service: Service) -> list[ModelInUse]:
    described = []
    for subject in SUBJECTS:
        model, version = model_in_use(service, subject), current_version(service.store, subject)
        origin, since = (version.origin, version.time) if version else ("shipped", None)
        until = str(model.provenance.get("data_until", ""))[:10] or None
        limits = model.thresholds.elevated, model.thresholds.high
        described.append(ModelInUse(subject, model.id, origin, since, until, *limits))
    return described


def lists_in_use(service: Service) -> list[ListInUse]:
    return [
        ListInUse(each.name, each.kind.value, len(each.entries), each.date, each.origin)
        for each in service.lists.lists
    ]


def _rule_records(store: Store, last_day: Counter[str]) -> list[RuleRecord]:
    reviews = Counter({(review, rule): count for review, rule, count in store.look_up(_REVIEWS)})
    found = []
    for rule in rules_seen(store):
        overturned = reviews["overturned", rule]
        reviewed = overturned + reviews["confirmed", rule]
        share = overturned / reviewed if reviewed else None
        found.append(RuleRecord(rule, last_day[f"alerts:{rule}"], reviewed, overturned, share))
    return sorted(found, key=lambda record: -record.alerts)


def _score_drift(store: Store, model: Model) -> ScoreDrift:
    now = time.time()
    recent, earlier = (
        np.array([s for s, by in store.look_up(_SCORES, *span) if by == model.id and s is not None])
        for span in ((now - DAY, now), (0, now - DAY))
    )

    def sample(scores: np.ndarray) -> ScoreSample:
        counts = np.histogram(scores, bins=10, range=(0, 1))[0]
        flagged = float(np.mean(scores >= model.thresholds.elevated)) if len(scores) else None
        return ScoreSample(len(scores), flagged, (counts / max(len(scores), 1)).tolist())

    drift = DriftMonitor(earlier[:, None], ["the score"]).check(recent[:, None])
    return ScoreDrift(sample(recent), sample(earlier), drift)
