"""A wallet that makes modest payments sends nearly all it has to a stranger (Gu and Dib)."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act, Intent
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.facts import Question, Topic, payees_like
from chainsieve.screening.rule import Hit, Rule, Settings


def _payments(case: Case, settings: Settings) -> Iterator[Intent]:
    """Wrapping, bridging and depositing go to contracts, and leave the money the sender's."""
    for payer, paid in case.payments:
        worth, code = case.dollars(paid.amount or 0, paid.asset), case.code(paid.party)
        is_large = paid.amount and (worth is None or worth >= settings["least_dollars"])
        is_plain = not paid.selector and not (code and code.is_contract)
        if payer == case.signer and is_large and is_plain and not case.is_trusted(paid.party):
            yield paid


def _unusual(case: Case, settings: Settings) -> Iterator[tuple[Intent, int, list[float]]]:
    for paid in _payments(case, settings):
        amount = paid.amount or 0
        earlier = [s.amount for s in case.sent_before() if s.amount and s.asset == paid.asset]
        known = case.facts.payees_like(case.signer, paid.party)
        if (
            len(earlier) >= settings["least_payments"]
            and amount >= settings["times_largest"] * max(earlier, default=0.0)
            and all(payee.address != paid.party for payee in known)
        ):
            yield paid, amount, earlier


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    for paid in _payments(case, settings):
        yield Question(Topic.PAST, case.signer)
        yield payees_like(case.signer, paid.party)


def _needs_next(case: Case, settings: Settings) -> Iterator[Question]:
    for paid, *_ in _unusual(case, settings):
        yield Question(Topic.BALANCE, case.signer, paid.asset)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for paid, amount, earlier in _unusual(case, settings):
        balance = case.facts.balance(case.signer, paid.asset)
        if balance and amount >= settings["share_of_balance"] * balance:
            largest = case.network.amount_in_words(int(max(earlier, default=0)), paid.asset)
            yield Hit(
                Verdict.ELEVATED,
                case.signer,
                f"the sender {case.words(paid)}, a new payee, which is "
                f"{min(amount / balance, 1):.0%} of its balance, while its last {len(earlier)} "
                f"payments were at most {largest}",
                {"payee": paid.party, "balance": str(balance)},
            )


RULE = Rule(
    "wallet-emptied",
    fires="Nearly the whole balance of an asset goes to a new payee, and dwarfs the sender's "
    "earlier payments. `elevated`",
    near_miss="Wrapping or bridging it all; a deposit address that always forwards everything",
    remedy="Make sure that the wallet's owner, and not a thief, is sending this.",
    check=_check,
    judges_mined=False,
    acts=(Act.PAY,),
    needs=_needs,
    needs_next=_needs_next,
    worst=Verdict.ELEVATED,
    settings={
        "share_of_balance": 0.9,
        "times_largest": 5,
        "least_payments": 3,
        "least_dollars": 250,
    },
)
