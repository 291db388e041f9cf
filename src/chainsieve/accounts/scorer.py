"""Verdicts on accounts, with the largest contributions to each score as its reasons."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
import polars as pl

from chainsieve.accounts.arrays import arrays_of, keys, without_internal
from chainsieve.accounts.feature_names import FEATURE_NAMES, MEASURE_NAMES, TOPICS
from chainsieve.accounts.features import MIN_EVENTS, AccountFeatures, account_features
from chainsieve.accounts.measures import FAILED, Array
from chainsieve.accounts.reasons import (
    NO_HISTORY,
    NO_TRANSACTIONS,
    SENTENCES,
    Measures,
    ordinary,
    too_little_history,
)
from chainsieve.errors import InputError
from chainsieve.findings import REASON_SEPARATOR, Assessment, Finding, Verdict
from chainsieve.models.files import shipped_model
from chainsieve.models.model import Model
from chainsieve.sources.transfers import History

REASONS = 3
EVIDENCE_TRANSACTIONS = 3
SOURCE = "account model"
ORDINARY = "ordinary-behaviour"

_TOPIC_NAMES = tuple(TOPICS)
_EVIDENCE_IS_OUTGOING = {"forwarding": True, "sweeps": True, "fan-out": True}
_EVIDENCE_IS_OUTGOING |= dict.fromkeys(("new-senders", "fan-in", "amounts"), False)
_UNKNOWN_REASONS = pl.Series(
    [*map(too_little_history, range(MIN_EVENTS)), NO_TRANSACTIONS, NO_HISTORY]
)
_ORDINARY_MEASURES = "payments_in", "small_payments_in", "payments_out"
_ORDINARY_COLUMNS = np.array([MEASURE_NAMES.index(name) for name in _ORDINARY_MEASURES])

_IF_FLAGGED = (
    "Behaviour is no proof. Confirm who owns it by another channel before dealing with it."
)
_IF_LOW = "This is no proof of honesty: fraud with few payers looks ordinary."
_IF_UNKNOWN = "Give its whole history, or judge it by other means."

Reason = tuple[str, str, Measures]
"""A topic, its sentence, and the account's measures."""
Payments = Mapping[tuple[int, bool | None], list[str]]
"""Transaction hashes, by an account's position and by whether the payments went out."""


class AccountScorer:
    """Scores accounts from a history, with the shipped model unless given another."""

    def __init__(self, model: Model | None = None) -> None:
        self.model = model or shipped_model("accounts")
        if self.model.subject != "accounts":
            raise InputError(f"this model scores {self.model.subject}, not account histories")
        if unknown := [name for name in self.model.feature_names if name not in FEATURE_NAMES]:
            raise InputError(f"the model needs the feature {unknown[0]!r}: upgrade chainsieve")
        self._columns = [MEASURE_NAMES.index(name) for name in self.model.feature_names]
        self._topic_of_feature = np.array(
            [[name in names for names in TOPICS.values()] for name in self.model.feature_names],
            dtype=np.float64,
        )

    @property
    def source(self) -> str:
        return f"{SOURCE} {self.model.id}"

    def score(
        self, history: History, addresses: Sequence[str] | pl.Series | None = None
    ) -> pl.DataFrame:
        """`address`, `verdict`, `score` and `reasons` of these accounts, or of every account."""
        return self.score_features(account_features(history, addresses))

    def score_features(self, features: AccountFeatures) -> pl.DataFrame:
        """The rows of `score`, for accounts that have been measured."""
        scores, low, flagged = self._scores(features)
        texts = [ordinary(*figures) for figures in _ordinary_figures(features, low)] + [
            REASON_SEPARATOR.join([sentence for _, sentence, _ in some])
            for some in self._explain(features, flagged)
        ]
        return pl.DataFrame(
            {
                "address": features.addresses,
                "verdict": self.model.thresholds.verdicts(scores),
                "score": pl.Series(scores, nan_to_null=True),
                "reasons": _why_unknown(features).scatter(
                    np.concatenate([low, flagged]), pl.Series(texts, dtype=pl.String)
                ),
            }
        )

    def assess(self, history: History, addresses: Sequence[str]) -> list[Assessment]:
        """As `score`, with each reason as a finding that carries its figures and transactions."""
        return self.assess_features(account_features(history, addresses), history)

    def assess_features(
        self, features: AccountFeatures, history: History | None = None
    ) -> list[Assessment]:
        """As `assess`, for measured accounts. Without their history, no transaction is cited."""
        scores, low, flagged = self._scores(features)
        source, findings = self.source, {}
        for index, figures in zip(low.tolist(), _ordinary_figures(features, low), strict=True):
            evidence = dict(zip(_ORDINARY_MEASURES, map(float, figures), strict=True))
            findings[index] = [
                Finding(ORDINARY, Verdict.LOW, ordinary(*figures), evidence, source, _IF_LOW)
            ]
        largest = _largest_payments(history, features.addresses) if history and len(flagged) else {}
        for index, reasons in zip(flagged.tolist(), self._explain(features, flagged), strict=True):
            verdict = self.model.thresholds.verdict(scores[index])
            findings[index] = [
                Finding(
                    topic,
                    verdict,
                    sentence,
                    _evidence(topic, m, index, largest),
                    source,
                    _IF_FLAGGED,
                )
                for topic, sentence, m in reasons
            ]
        assessments = []
        for index, (address, why) in enumerate(
            zip(features.addresses, _why_unknown(features), strict=True)
        ):
            if found := findings.get(index):
                assessment = Assessment(
                    address, found[0].severity, float(scores[index]), tuple(found)
                )
            else:
                finding = Finding(
                    "too-little-history", Verdict.UNKNOWN, why, {}, source, _IF_UNKNOWN
                )
                assessment = Assessment(address, Verdict.UNKNOWN, None, (finding,))
            assessments.append(assessment)
        return assessments

    def _matrix(self, measured: Array) -> Array:
        return np.ascontiguousarray(measured[:, self._columns], dtype=np.float32)

    def _scores(self, features: AccountFeatures) -> tuple[Array, Array, Array]:
        """Every account's score (NaN if unknown), and the positions of the low and the flagged."""
        judged = np.flatnonzero(features.judgeable)
        scores = np.full(len(features.addresses), np.nan)
        if len(judged):
            scores[judged] = self.model.predictor.scores(self._matrix(features.measures[judged]))
        is_low = self.model.thresholds.verdicts(scores[judged]) == Verdict.LOW.value
        return scores, judged[is_low], judged[~is_low]

    def _explain(self, features: AccountFeatures, flagged: Array) -> Iterator[list[Reason]]:
        """For each of these accounts, the topics that did most to raise its score."""
        if not len(flagged):
            return iter(())
        measured = features.measures[flagged]
        support = self.model.predictor.explain(self._matrix(measured))[1] @ self._topic_of_feature
        ranks = np.argsort(-support, axis=1, kind="stable")
        return map(_reasons, measured, ranks, (support > 0).sum(axis=1).tolist())


def _ordinary_figures(features: AccountFeatures, rows: Array) -> list[list[int]]:
    figures: list[list[int]] = (
        features.measures[np.ix_(rows, _ORDINARY_COLUMNS)].astype(int).tolist()
    )
    return figures


def _evidence(topic: str, m: Measures, index: int, largest: Payments) -> dict[str, object]:
    evidence: dict[str, object] = {
        name: round(m[name], 4) for name in TOPICS[topic] if math.isfinite(m[name])
    }
    if hashes := largest.get((index, _EVIDENCE_IS_OUTGOING.get(topic))):
        evidence["transactions"] = hashes
    return evidence


def _reasons(measured: Array, ranks: Array, supporting: int) -> list[Reason]:
    m = dict(zip(MEASURE_NAMES, measured.tolist(), strict=True))
    topics = (_TOPIC_NAMES[rank] for rank in ranks[:supporting].tolist())
    said = ((topic, sentence, m) for topic in topics if (sentence := SENTENCES[topic](m)))
    return list(islice(said, REASONS)) or [("fan-in", SENTENCES["fan-in"](m), m)]


def _why_unknown(features: AccountFeatures) -> pl.Series:
    events = np.minimum(features.measures[:, MEASURE_NAMES.index("events")], MIN_EVENTS - 1)
    reason = np.where(features.has_transactions, events, MIN_EVENTS).astype(int)
    reason[features.measures[:, MEASURE_NAMES.index("transfers")] == 0] = MIN_EVENTS + 1
    return _UNKNOWN_REASONS.gather(reason)


def _largest_payments(history: History, accounts: pl.Series) -> Payments:
    transfers = without_internal(history.transfers)
    arrays, wanted = arrays_of(transfers, history.network), keys(accounts)
    paid = np.flatnonzero((arrays.ether > 0) & (arrays.flags & FAILED == 0))
    largest: dict[tuple[int, bool | None], list[str]] = {}
    for outgoing, owners in ((True, arrays.senders), (False, arrays.recipients)):
        rows = paid[np.lexsort((arrays.times[paid], -arrays.ether[paid], owners[paid]))]
        starts, ends = (np.searchsorted(owners[rows], wanted, side) for side in ("left", "right"))
        for index, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            top = rows[start : min(end, start + EVIDENCE_TRANSACTIONS)].tolist()
            hashes = (transfers["hash"][row] for row in top)
            largest[index, outgoing] = list(dict.fromkeys(filter(None, hashes)))
    return largest
