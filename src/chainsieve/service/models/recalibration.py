"""Fitting the account thresholds to a deployment's own traffic, which takes no labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import sqlalchemy as sa

from chainsieve.accounts.features import account_features
from chainsieve.accounts.measures import Array
from chainsieve.accounts.names import MEASURE_NAMES
from chainsieve.entities.lists import BLOCKED, AddressLists
from chainsieve.models.model import HIGH_BUDGET, Model, Thresholds
from chainsieve.service.models.versions import current_model, promote
from chainsieve.service.refusals import ConflictError
from chainsieve.service.store import histories, tables
from chainsieve.service.store.database import Store, chunks
from chainsieve.sources.transfers import History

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
        return (
            f"On {self.accounts:,} accounts, elevated {self.old.elevated:.3f} and high "
            f"{self.old.high:.3f} flag {self.old_flagged_share:.1%}; elevated "
            f"{self.new.elevated:.3f} and high {self.new.high:.3f} flag "
            f"{self.new_flagged_share:.1%}."
        )


def stored_features(
    store: Store, model: Model, addresses: Sequence[str]
) -> tuple[list[str], Array]:
    """Those accounts whose stored history is long enough to judge, and the model's features."""
    accounts = tables.accounts.c
    small = accounts.fetched.is_(None) & (accounts.transfers <= histories.MOST_SCORED)
    columns = [MEASURE_NAMES.index(name) for name in model.feature_names]
    judged: list[str] = []
    rows = [np.empty((0, len(columns)))]
    for some in chunks(addresses):
        with store.reading() as connection:
            select = sa.select(accounts.address).where(accounts.address.in_(some), small)
            watched = list(connection.scalars(select.order_by("address")))
        batch = History(histories.watched_transfers(store, watched), histories.WATCHED_KINDS)
        parts = [account_features(batch, watched)] if watched else []
        parts += [
            account_features(histories.stored_history(store, address), [address])
            for address in sorted(set(some) - set(watched))
        ]
        for part in parts:
            judged += part.addresses.filter(part.judgeable).to_list()
            rows.append(part.measures[part.judgeable][:, columns])
    return judged, np.concatenate(rows).astype(np.float32)


def traffic_features(store: Store, model: Model) -> Array:
    """Of the latest accounts with a whole history, but for any known to be fraud."""
    accounts, labels = tables.accounts.c, tables.labels.c
    fraud = sa.exists().where(labels.address == accounts.address, labels.label == 1)
    latest = (
        sa.select(accounts.address)
        .where(accounts.scored.is_not(None), accounts.score.is_not(None), accounts.complete, ~fraud)
        .order_by(accounts.scored.desc())
        .limit(MOST_ACCOUNTS)
    )
    with store.reading() as connection:
        addresses = connection.scalars(latest).all()
    lists = AddressLists.load()
    unlisted = [a for a in addresses if not (hit := lists.finding(a)) or hit.id != BLOCKED]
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
