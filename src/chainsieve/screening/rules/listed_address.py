"""A party to the request is on a block list."""

from collections.abc import Iterator
from functools import lru_cache

from chainsieve.addresses.verdict import LISTED_DELEGATE
from chainsieve.chain.address_search import AddressSearch
from chainsieve.chain.addresses import is_address
from chainsieve.chain.intents import Act
from chainsieve.entities.lists import BLOCKED
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.rule import Action, Hit, Rule, Settings

UNEXPLAINED = "an address in the request"

_ROLES = {
    Act.PAY: "the payee",
    Act.APPROVE: "the spender",
    Act.DELEGATE: "the delegate",
    Act.HAND_OVER: "the delegate",
    Act.DEPLOY: "the new contract",
    Act.CONTROL: "the new controller",
}


@lru_cache(2)
def _search(blocked: frozenset[str]) -> AddressSearch:
    return AddressSearch(filter(is_address, blocked))


def _parties(case: Case) -> list[tuple[str, str | None]]:
    """The roles that are known best come first."""
    parties: list[tuple[str, str | None]] = [("the sender", case.signer)]
    calls, effects, mentioned = case.request.calls, case.effects, []
    for intent in case.intents:
        if intent.act is Act.MENTION:
            mentioned.append(intent.party)
        elif intent.act is not Act.REVOKE:
            role = _ROLES.get(intent.act, "the callee")
            parties += (
                (role, intent.party),
                ("the token", intent.asset),
                ("the owner", intent.owner),
            )
            for back in intent.returns:
                parties.append(("the payee", back.recipient))
    for call in calls:
        if not case.acts <= {Act.REVOKE}:
            parties.append(("the callee", call.to))
    if effects is not None:
        # Any token can log anything, so an unknown one counts only where the signer gives.
        gives = any(map(case.flows.losses, case.accounts))
        for asset, sender, recipient, _, _, _ in case.flows.movements:
            if gives or case.is_priced(asset):
                parties += ("an indirect payee", recipient), ("an indirect payer", sender)
        for approval in effects.approvals:
            if approval.amount != 0 and approval.owner in case.accounts:
                parties.append(("the spender", approval.spender))
    if any(call.data for call in calls):
        mentioned += _search(case.lists.blocked).unexplained(case.request)
    return parties + [(UNEXPLAINED, address) for address in mentioned]


def _payees(case: Case) -> list[str]:
    return [intent.party for _, intent in case.payments]


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    if not case.is_mined and case.lists.blocked:
        yield from (Question(Topic.CODE, payee) for payee in _payees(case))


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    if not (blocked := case.lists.blocked):
        return
    for role, address in _parties(case):
        if address in blocked and address and (listed := case.lists.finding(address)):
            sentence = f"{role} {address} is {listed.sentence}"
            evidence = {**listed.evidence, "role": role}
            yield Hit(Verdict.HIGH, address, sentence, evidence, listed.source, listed.remedy)
    for payee in () if case.is_mined else _payees(case):
        if (code := case.code(payee)) and code.delegate in blocked:
            for found in case.verdict_on(payee).findings:
                if found.id == LISTED_DELEGATE:
                    sentence = f"the payee {payee} {found.sentence}"
                    evidence = {**found.evidence, "payee": payee}
                    about = code.delegate or payee  # Allowing the payee must not silence it.
                    yield Hit(found.severity, about, sentence, evidence, found.source, found.remedy)


RULE = Rule(
    BLOCKED,
    fires="Any party is on a block list: one that the request names, one that is reached only "
    "inside execution, or a payee's delegate. One that only stands in unexplained calldata is held",
    near_miss="Revoking a listed spender's approval",
    remedy="Do not deal with this address.",
    check=_check,
    needs=_needs,
    actions={Verdict.HIGH: Action.REJECT},
)
