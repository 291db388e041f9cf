"""Verdicts on accounts, with the largest contributions to each score as its reasons."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import polars as pl

from chainsieve.accounts.features import MIN_EVENTS, AccountFeatures, account_features
from chainsieve.accounts.ledger import keys, ledger_of, without_internal
from chainsieve.accounts.measures import FAILED, Array
from chainsieve.accounts.names import FEATURE_NAMES, MEASURE_NAMES, TOPICS
from chainsieve.accounts.reasons import NO_TRANSACTIONS, SENTENCES, Measures, too_little_history
from chainsieve.errors import InputError
from chainsieve.findings import REASON_SEPARATOR, Assessment, Finding
from chainsieve.models.files import shipped_model
from chainsieve.models.model import Model
from chainsieve.sources.transfers import History

REASONS = 3
EVIDENCE_TRANSACTIONS = 3

_TOPIC_NAMES = tuple(TOPICS)
_EVIDENCE_IS_OUTGOING = {"forwarding": True, "sweeps": True, "fan-out": True}
_EVIDENCE_IS_OUTGOING |= dict.fromkeys(("new-senders", "fan-in", "amounts"), False)
_UNKNOWN_REASONS = pl.Series([*map(too_little_history, range(MIN_EVENTS)), NO_TRANSACTIONS])

Reason = tuple[str, str, Measures]
"""A topic, its sentence, and the account's measures."""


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

    def score(
        self, history: History, addresses: Sequence[str] | pl.Series | None = None
    ) -> pl.DataFrame:
        """`address`, `verdict`, `score` and `reasons` of these accounts, or of every account."""
        return self.score_features(account_features(history, addresses))

    def score_features(self, features: AccountFeatures) -> pl.DataFrame:
        """The rows of `score`, for accounts that have been measured."""
        scores, judged, reasons = self._explain(features)
        texts = [REASON_SEPARATOR.join([sentence for _, sentence, _ in some]) for some in reasons]
        return pl.DataFrame(
            {
                "address": features.addresses,
                "verdict": self.model.thresholds.verdicts(scores),
                "score": pl.Series(scores, nan_to_null=True),
                "reasons": _why_unknown(features).scatter(
                    judged, pl.Series(texts, dtype=pl.String)
                ),
            }
        )

    def assess(self, history: History, addresses: Sequence[str]) -> list[Assessment]:
        """As `score`, with each reason as a finding that carries its figures and transactions."""
        features = account_features(history, addresses)
        scores, judged, reasons = self._explain(features)
        reasons_of = dict(zip(judged.tolist(), reasons, strict=True))
        why_unknown = _why_unknown(features).to_list()
        largest = _largest_payments(history, features.addresses) if reasons_of else {}
        source = f"account model {self.model.id}"
        assessments = []
        for index, (address, score) in enumerate(zip(addresses, scores.tolist(), strict=True)):
            verdict = self.model.thresholds.verdict(score)
            if index not in reasons_of:
                finding = Finding("too-little-history", verdict, why_unknown[index], {}, source)
                assessments.append(Assessment(address, verdict, None, (finding,)))
                continue
            findings = []
            for topic, sentence, m in reasons_of[index]:
                evidence: dict[str, object] = {
                    name: round(m[name], 4) for name in TOPICS[topic] if math.isfinite(m[name])
                }
                if hashes := largest.get((index, _EVIDENCE_IS_OUTGOING.get(topic))):
                    evidence["transactions"] = hashes
                findings.append(Finding(topic, verdict, sentence, evidence, source))
            assessments.append(Assessment(address, verdict, score, tuple(findings)))
        return assessments

    def _explain(self, features: AccountFeatures) -> tuple[Array, Array, Iterator[list[Reason]]]:
        """Every account's score (NaN if unknown), which were judged, and the reasons of those."""
        judged = np.flatnonzero(features.judgeable)
        measured = features.measures[judged]
        scores = np.full(len(features.addresses), np.nan)
        if not len(judged):
            return scores, judged, iter(())
        matrix = np.ascontiguousarray(measured[:, self._columns], dtype=np.float32)
        scores[judged], contributions = self.model.predictor.explain(matrix)
        # A flagged account is explained by what raised its score, any other by what lowered it.
        direction = np.where(scores[judged] >= self.model.thresholds.elevated, 1, -1)
        support = (contributions @ self._topic_of_feature) * direction[:, None]
        ranks = np.argsort(-support, axis=1, kind="stable")
        return scores, judged, map(_reasons, measured, ranks, (support > 0).sum(axis=1).tolist())


def _reasons(measured: Array, ranks: Array, supporting: int) -> list[Reason]:
    m = dict(zip(MEASURE_NAMES, measured.tolist(), strict=True))
    topics = (_TOPIC_NAMES[rank] for rank in ranks[:supporting].tolist())
    said = ((topic, sentence, m) for topic in topics if (sentence := SENTENCES[topic](m)))
    return list(islice(said, REASONS)) or [("fan-in", SENTENCES["fan-in"](m), m)]


def _why_unknown(features: AccountFeatures) -> pl.Series:
    events = np.minimum(features.measures[:, MEASURE_NAMES.index("events")], MIN_EVENTS - 1)
    return _UNKNOWN_REASONS.gather(
        np.where(features.has_transactions, events, MIN_EVENTS).astype(int)
    )


def _largest_payments(
    history: History, accounts: pl.Series
) -> dict[tuple[int, bool | None], list[str]]:
    """Hashes of each account's largest payments, by its position and by whether they went out."""
    transfers = without_internal(history.transfers)
    ledger, wanted = ledger_of(transfers), keys(accounts)
    paid = np.flatnonzero((ledger.ether > 0) & (ledger.flags & FAILED == 0))
    largest: dict[tuple[int, bool | None], list[str]] = {}
    for outgoing, owners in ((True, ledger.senders), (False, ledger.recipients)):
        rows = paid[np.lexsort((ledger.times[paid], -ledger.ether[paid], owners[paid]))]
        starts, ends = (np.searchsorted(owners[rows], wanted, side) for side in ("left", "right"))
        for index, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            top = rows[start : min(end, start + EVIDENCE_TRANSACTIONS)].tolist()
            hashes = (transfers["hash"][row] for row in top)
            largest[index, outgoing] = list(dict.fromkeys(filter(None, hashes)))
    return largest
