"""Fitting the account thresholds to a deployment's own traffic, which takes no labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import sqlalchemy as sa

from chainsieve.accounts.feature_names import MEASURE_NAMES
from chainsieve.accounts.features import account_features
from chainsieve.accounts.measures import Array
from chainsieve.entities.lists import AddressLists
from chainsieve.models.model import HIGH_BUDGET, Model, Thresholds
from chainsieve.service.models.versions import current_model, promote
from chainsieve.service.refusals import ConflictError
from chainsieve.service.store import tables
from chainsieve.service.store.accounts import find_accounts
from chainsieve.service.store.database import Store, chunks
from chainsieve.service.store.histories import histories_of

FEWEST_ACCOUNTS = round(1 / HIGH_BUDGET)
MOST_ACCOUNTS = 10_000


@dataclass(frozen=True, slots=True)
class Recalibration:
    accounts: int
    old: Thresholds
    new: Thresholds
    old_flagged_share: float
    new_flagged_share: float
    applied: bool

    @property
    def summary(self) -> str:
        limits = self.old.elevated, self.old.high, self.new.elevated, self.new.high
        a, b, c, d = distinctly(limits)
        return (
            f"On {self.accounts:,} accounts, elevated {a} and high {b} flag "
            f"{self.old_flagged_share:.1%}; elevated {c} and high {d} flag "
            f"{self.new_flagged_share:.1%}."
        )


def distinctly(scores: Sequence[float]) -> list[str]:
    """With enough digits that scores which differ, from each other or from 1, read differently."""
    values = {*scores, 1.0}
    digits = next((n for n in range(3, 9) if len({f"{v:.{n}f}" for v in values}) == len(values)), 9)
    return [f"{score:.{digits}f}" for score in scores]


def stored_features(
    store: Store, model: Model, addresses: Sequence[str]
) -> tuple[list[str], Array]:
    """Those accounts whose stored history is long enough to judge, and the model's features."""
    columns = [MEASURE_NAMES.index(name) for name in model.feature_names]
    judged: list[str] = []
    rows = [np.empty((0, len(columns)))]
    for some in chunks(addresses):
        known = sorted(find_accounts(store, some).values())
        groups = [[a for a in known if not a.fetched], *([a] for a in known if a.fetched)]
        stored = (histories_of(store, group) for group in groups if group)
        parts = (account_features(history, history.owners) for history in stored)
        for part in parts:
            judged += part.addresses.filter(part.judgeable).to_list()
            rows.append(part.measures[part.judgeable][:, columns])
    return judged, np.concatenate(rows).astype(np.float32)


def traffic_features(store: Store, model: Model) -> Array:
    """Of the latest accounts with a whole history, but for any known to be fraud."""
    accounts, labels = tables.accounts.c, tables.labels.c
    latest = (
        sa.select(accounts.address)
        .where(accounts.scored.is_not(None), accounts.score.is_not(None), accounts.complete)
        .order_by(accounts.scored.desc())
        .limit(MOST_ACCOUNTS)
    )
    with store.reading() as connection:
        addresses = connection.scalars(latest).all()
        fraud = set(connection.scalars(sa.select(labels.address).filter_by(label=1)))
    lists = AddressLists.load()
    unlisted = [a for a in addresses if a not in fraud and not lists.is_blocked(a)]
    return stored_features(store, model, unlisted)[1]


def recalibrate(store: Store, actor: str, *, apply: bool) -> Recalibration:
    """The thresholds that 1% and 0.1% of this deployment's accounts reach."""
    model = current_model(store, "accounts")
    features = traffic_features(store, model)
    if len(features) < FEWEST_ACCOUNTS:
        raise ConflictError(
            f"recalibrating needs {FEWEST_ACCOUNTS:,} scored accounts with a whole history, "
            f"and the store has {len(features):,}"
        )
    scores = model.predictor.scores(features)
    old, new = model.thresholds, Thresholds.from_ordinary_scores(scores)
    shares = [float(np.mean(scores >= each.elevated)) for each in (old, new)]
    outcome = Recalibration(len(scores), old, new, shares[0], shares[1], apply and new != old)
    if outcome.applied:
        provenance = model.provenance | {"recalibrated_on": len(scores)}
        changed = replace(model, thresholds=new, provenance=provenance)
        promote(store, changed, "recalibration", outcome.summary, actor, parent=model)
    return outcome
