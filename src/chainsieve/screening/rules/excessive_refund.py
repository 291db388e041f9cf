"""A Safe transaction whose "gas refund" is a second payment, which few wallets show."""

from collections.abc import Iterator

from chainsieve.chain.intents import GAS_REFUND, Act, Intent
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.rule import Hit, Rule, Settings


def _refunds(case: Case) -> Iterator[tuple[str, Intent]]:
    return ((payer, paid) for payer, paid in case.payments if paid.note == GAS_REFUND)


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    for safe, refund in _refunds(case):
        if not case.is_priced(refund.asset):
            yield Question(Topic.BALANCE, safe, refund.asset)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for safe, refund in _refunds(case):
        amount, balance = refund.amount or 0, case.facts.balance(safe, refund.asset)
        worth = case.dollars(amount, refund.asset)
        is_much = bool(balance) and amount >= settings["share_of_balance"] * (balance or 0)
        if is_much if worth is None else worth >= settings["least_dollars"]:
            paid = case.network.amount_in_words(amount, refund.asset)
            sentence = f"as a refund of gas, {safe} also pays at least {paid}"
            yield Hit(Verdict.HIGH, refund.party, sentence, {"account": safe})


RULE = Rule(
    "excessive-refund",
    fires="A Safe's gas refund is far more than gas costs, or much of its balance of an unpriced "
    "token. `high`",
    near_miss="A relayer's fee",
    remedy="Do not sign it. Ask for the same transaction with a gas price of 0.",
    check=_check,
    acts=(Act.PAY,),
    needs=_needs,
    settings={"least_dollars": 1000, "share_of_balance": 0.2},
)
