"""Ponzi schemes: code that pays its participants out of what later ones put in."""

from collections.abc import Iterator, Sequence

import numpy as np

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.payments import EARLIER_DEPOSITORS, Payee, Trait
from chainsieve.contracts.analysis.returns import Returns, read_returns
from chainsieve.contracts.analysis.token_deposits import as_ether, deposits_of, with_own_answers
from chainsieve.contracts.detectors.detection import Detection, Kind, Reason, names_of
from chainsieve.contracts.detectors.ponzi_reasons import scheme_reasons, token_reasons
from chainsieve.contracts.features import FEATURE_NAMES, contract_features
from chainsieve.contracts.fingerprints import SKETCH_SIZE, similarities, sketch
from chainsieve.errors import InputError
from chainsieve.findings import Verdict
from chainsieve.models.model import Model

_IN_LINE = EARLIER_DEPOSITORS - {Payee.UPLINE, Payee.HOLDER}


class PonziDetector:
    """Judges by the contract model, which users may train themselves."""

    def __init__(self, model: Model) -> None:
        if model.subject != "contracts":
            raise InputError(f"this model scores {model.subject}, not contracts")
        if model.feature_names != FEATURE_NAMES:
            raise InputError("this model reads contract features that this version does not make")
        self._model, self._source = model, f"contract model {model.id}"
        empty = np.empty((0, SKETCH_SIZE), np.uint32)
        self._sketches = model.attachments.get("family_sketches", empty)
        self._families = model.attachments.get("family_names", np.empty(0, str))
        if self._families.ndim != 1 or self._sketches.shape != (len(self._families), SKETCH_SIZE):
            raise InputError("the model's sketches of Ponzi families are damaged")

    def judge(self, behaviours: Sequence[Behaviour]) -> list[Detection]:
        """One result each, which is `low` if the code is no scheme."""
        scores = self._scores(behaviours)
        found = [self._in_ether(*each) for each in zip(behaviours, scores, strict=True)]
        candidates = []
        for row, behaviour in enumerate(behaviours):
            if found[row].verdict != Verdict.HIGH and (deposits := deposits_of(behaviour)):
                answered = with_own_answers(behaviour)
                returns = read_returns(answered, deposits)
                if not returns.is_funded:
                    candidates.append((row, as_ether(answered, deposits), returns))
        candidates = [each for each in candidates if _is_open_to_doubt(*each[1:])]
        scores = self._scores([restated for _, restated, _ in candidates])
        for (row, restated, returns), score in zip(candidates, scores, strict=True):
            in_token = self._in_token(behaviours[row], restated, returns, score)
            found[row] = max(found[row], in_token, key=lambda each: each.verdict.rank)
        return found

    def _scores(self, behaviours: Sequence[Behaviour]) -> list[float]:
        if not behaviours:
            return []
        rows = np.stack([contract_features(behaviour) for behaviour in behaviours])
        scores: list[float] = self._model.predictor.scores(rows).tolist()
        return scores

    def _in_ether(self, behaviour: Behaviour, score: float) -> Detection:
        verdict = self._model.thresholds.verdict(score)
        # A scheme has to remember its participants.
        if verdict == Verdict.LOW or not any(f.stores for f in behaviour.functions):
            return Detection(
                Kind.PONZI, Verdict.LOW, _why_not(behaviour), (), (), score, self._source
            )
        headline = (
            "the code behaves like a Ponzi scheme"
            if behaviour.redistributes
            else "the code resembles known Ponzi schemes, but no payout to depositors was found"
        )
        details = (*scheme_reasons(behaviour), *self._nearest_family(behaviour))
        functions = _deposit_functions(behaviour, behaviour)
        return Detection(Kind.PONZI, verdict, headline, functions, details, score, self._source)

    def _in_token(
        self, behaviour: Behaviour, restated: Behaviour, returns: Returns, score: float
    ) -> Detection:
        headline = "the code behaves like a Ponzi scheme that is paid in a token"
        verdict = self._model.thresholds.verdict(score)
        functions = _deposit_functions(behaviour, restated)
        details = list(token_reasons(returns)) or list(scheme_reasons(restated))
        if _is_plain_scheme(returns):
            if verdict == Verdict.LOW:
                return Detection(Kind.PONZI, Verdict.ELEVATED, headline, functions, details)
            verdict = Verdict.HIGH
        return Detection(Kind.PONZI, verdict, headline, functions, details, score, self._source)

    def _nearest_family(self, behaviour: Behaviour) -> Iterator[Reason]:
        if len(self._families):
            shares = similarities(sketch(behaviour.code), self._sketches)
            family, share = str(self._families[shares.argmax()]), float(shares.max())
            yield Reason(
                "nearest-family",
                f"the nearest known Ponzi family is that of {family}, with {share:.0%} similarity",
                {"family": family, "similarity": round(share, 2)},
            )


def _is_plain_scheme(returns: Returns) -> bool:
    """A miner, a plan with commissions or a matrix, from which no deposit ever comes back.

    Interest on top of several levels of commission is one whatever else is promised.
    """
    interest = returns.interest
    personal = interest and interest.amount.origin & w.BY_CALLER
    if returns.repays or returns.sells:
        return bool(personal and returns.levels)
    return bool(returns.levels or (personal and (returns.mining or returns.commission)))


def _is_open_to_doubt(restated: Behaviour, returns: Returns) -> bool:
    """False for vaults, streams, sales and plain staking, which the model learned too few of."""
    if _is_plain_scheme(returns):
        return True
    in_time = [p for p in restated.payments if p.redistributes and p.traits & Trait.GROWS_WITH_TIME]
    if returns.commission and (returns.interest or in_time):
        return True
    if returns.sells:
        return False
    if returns.interest and returns.interest.amount.origin & w.BY_CALLER:
        return not (returns.repays or returns.releases)
    # One commission on a purchase is no scheme, unless buyers are paid too.
    pays_back = any(payment.payee == Payee.CALLER for payment in restated.payments)
    lines = _IN_LINE | {Payee.UPLINE} if pays_back and not returns.repays else _IN_LINE
    return any(payment.redistributes and payment.payee in lines for payment in restated.payments)


def _deposit_functions(behaviour: Behaviour, restated: Behaviour) -> list[str]:
    entries = restated.variables.deposit_entries
    return names_of(function for function in behaviour.functions if function.entry in entries)


def _why_not(behaviour: Behaviour) -> str:
    """The main point in favour of code that was not flagged."""
    takes_ether = any(function.takes_ether for function in behaviour.functions)
    takes_tokens = any(function.pulls for function in behaviour.functions)
    if not (takes_ether or takes_tokens):
        return "refuses ether, and was not seen to take its caller's tokens"
    what = " and ".join(["ether"] * takes_ether + ["tokens"] * takes_tokens)
    return f"takes {what}, but does not pay out in the way of known Ponzi schemes"
