"""A transfer to an address from which nobody can get it back."""

from collections.abc import Iterator

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.intents import UNLIMITED, Act
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Hit, Rule, Settings


def _asked_for(case: Case) -> Iterator[Hit]:
    for payer, paid in case.payments:
        if paid.party not in (ZERO_ADDRESS, paid.asset) or paid.note or paid.asset == ETHER:
            continue
        if not 0 < (paid.amount or 0) < UNLIMITED:  # Bots put this selector on other calls.
            continue
        # Some pools and vaults redeem their shares in just this way.
        if case.effects is None or not case.flows.gains(payer):
            where = "address zero" if paid.party == ZERO_ADDRESS else "the token's own contract"
            sentence = f"the request {case.words(paid)}, which is {where}"
            yield Hit(Verdict.HIGH, payer, sentence, {"payee": paid.party})


def _inside_a_call(case: Case, payer: str) -> Iterator[Hit]:
    for token, lost in case.flows.losses(payer).items():
        # A tax goes to the token too, but then the calldata does not name it as a payee.
        stuck = case.flows.gains(token).get(token, 0)
        if 0 < stuck <= lost and case.mentions(token) > 1:
            paid_in = case.network.amount_in_words(stuck, token)
            sentence = f"inside the call, {paid_in} go to the token's own contract"
            yield Hit(Verdict.HIGH, payer, sentence, {"payee": token})


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    yield from _asked_for(case)
    for payer in case.accounts:
        if Act.CALL in case.acts and not case.flows.gains(payer):
            yield from _inside_a_call(case, payer)


RULE = Rule(
    "lost-transfer",
    fires="Tokens go to their own contract or to address zero. `high`",
    near_miss="A batch that hands a pool its own shares to redeem them",
    remedy="Check the recipient: what is sent there is almost always lost.",
    check=_check,
    acts=(Act.PAY, Act.CALL),
)
