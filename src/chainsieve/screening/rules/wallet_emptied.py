"""A wallet with modest habits sends nearly all it has to a stranger (Gu and Dib)."""

from collections.abc import Iterator

from chainsieve.chain.tokens import amount_in_words
from chainsieve.findings import Verdict
from chainsieve.screening.rule import Case, Hit, Rule, Settings


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    tx = case.transaction
    for intent in case.intents:
        payee, asset, amount = intent.party, intent.asset, intent.amount
        if not intent.is_own_payment or not amount or payee == tx.sender:
            continue
        worth = case.dollars(amount, asset)
        if worth is not None and worth < settings["least_dollars"]:
            continue
        earlier = [
            sent.amount for sent in case.sent_before() if sent.amount and sent.asset == asset
        ]
        if len(earlier) < settings["least_payments"]:
            continue
        largest = max(earlier, default=0.0)
        if amount < settings["times_largest"] * largest:
            continue
        if any(known.address == payee for known in case.facts.payees_like(tx.sender, payee)):
            continue
        balance = case.facts.balance(tx.sender, asset)
        if balance and amount >= settings["share_of_balance"] * balance:
            yield Hit(
                Verdict.ELEVATED,
                tx.sender,
                f"the sender {intent}, a new payee, which is {min(amount / balance, 1):.0%} of its "
                f"balance, while its last {len(earlier)} payments were at most "
                f"{amount_in_words(int(largest), asset)}",
                {"payee": payee, "balance": str(balance)},
            )


RULE = Rule(
    "wallet-emptied",
    fires="Nearly the whole balance of an asset goes to a new payee, and dwarfs the sender's "
    "earlier payments. `elevated`",
    near_miss="A deposit address that always forwards everything",
    check=_check,
    settings={
        "share_of_balance": 0.9,
        "times_largest": 5,
        "least_payments": 3,
        "least_dollars": 250,
    },
)
