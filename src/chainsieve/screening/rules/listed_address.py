"""A party to the transaction is on a block list."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act
from chainsieve.entities.lists import BLOCKED
from chainsieve.findings import Verdict
from chainsieve.screening.rule import Action, Case, Hit, Rule, Settings

_ROLES = {
    Act.PAY: "the payee",
    Act.APPROVE: "the spender",
    Act.DELEGATE: "the delegate",
    Act.DEPLOY: "the new contract",
}


def _parties(case: Case) -> Iterator[tuple[str, str | None, Verdict]]:
    yield "the sender", case.transaction.sender, Verdict.HIGH
    for intent in case.intents:
        if intent.act is not Act.REVOKE:
            yield _ROLES.get(intent.act, "the callee"), intent.party, Verdict.HIGH
            yield "the token", intent.asset, Verdict.HIGH
            yield "the owner", intent.owner, Verdict.HIGH
    yield "the callee", case.transaction.to, Verdict.HIGH
    if case.outcome is not None:
        # The sender may not have chosen these, and a token can log whatever it likes.
        for call in case.outcome.inner or ():
            if call.value and not call.failed:
                yield "an indirect payee", call.recipient, Verdict.ELEVATED
        for movement in case.outcome.movements:
            if movement.amount and movement.asset in case.tokens:
                yield "an indirect payee", movement.recipient, Verdict.ELEVATED


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    if not case.lists:
        return
    for role, address, severity in _parties(case):
        if address and (listed := case.lists.finding(address)) and listed.id == BLOCKED:
            sentence = f"{role} {address} is {listed.sentence}"
            yield Hit(severity, address, sentence, listed.evidence, listed.source)


RULE = Rule(
    BLOCKED,
    fires="The sender, callee, token, payee, spender, operator or delegate is on a block list",
    near_miss="Revoking a listed spender's approval",
    check=_check,
    actions={Verdict.HIGH: Action.REJECT},
)
