"""The request trusts code that is malicious in the very way in which it is trusted."""

from collections.abc import Iterator

from chainsieve.addresses.verdict import RISKY_DELEGATE
from chainsieve.chain.encoding import to_hex
from chainsieve.chain.intents import Act
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.rule import Hit, Rule, Settings
from chainsieve.screening.trusted_code import CLAIMS, PONZI, code_hit, code_needs, trusted_code

ID = "malicious-contract"

# `risky-approval` speaks of spenders and delegates that can take the funds.
_HARMFUL_KINDS = {
    "deploys": CLAIMS.keys() - {PONZI},
    "pays": {"bait", "drainer"},
    "approves": {"bait", "attack"},
    "delegates": {"bait", "attack"},
    "buys": {"token-trap"},
}


def _calls_one_of(case: Case, contract: str, hit: Hit) -> bool:
    """Whether a person pays the very function that the finding is about."""
    called = (to_hex(i.selector) for _, i in case.payments if i.party == contract)
    return not case.is_automated and any(
        selector in hit.evidence["functions"] for selector in called
    )


def _payees(case: Case) -> list[str]:
    """Those that the request names, and those that a batch pays the coin inside its execution."""
    payees = [intent.party for _, intent in case.payments]
    if not case.is_mined and any(ETHER in case.flows.losses(payer) for payer in case.accounts):
        # A swept wallet ends up with nothing, so it is looked for among those paid on the way.
        paid = {m.recipient for m in case.flows.movements if m.asset == ETHER}
        paid -= {*case.accounts, *case.flows.wrappers, *(call.to for call in case.request.calls)}
        payees += sorted(payee for payee in paid if not case.is_trusted(payee))
    return list(dict.fromkeys(payees))


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    yield from code_needs(case, settings)
    yield from (Question(Topic.CODE, payee) for payee in _payees(case))


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for trust, address, subject, assessment in trusted_code(case):
        if not case.is_trusted(address):
            hit = code_hit(assessment, address, subject, _HARMFUL_KINDS[trust])
            if hit is None or assessment is None:
                continue
            if hit.evidence["kind"] == "token-trap":
                # An owner's power is a risk. A sale that fails has its own rule.
                if all(found.id != "token-power" for found in assessment.findings):
                    continue
                hit = hit._replace(severity=Verdict.ELEVATED)
            elif hit.evidence["kind"] == "bait" and _calls_one_of(case, address, hit):
                hit = hit._replace(severity=Verdict.HIGH)
            yield hit
    for payee in _payees(case):
        if (code := case.code(payee)) and code.delegate:
            for found in case.verdict_on(payee).findings:
                if found.id == RISKY_DELEGATE:
                    sentence = f"the payee {payee} {found.sentence}"
                    remedy = "Send it nothing: it would be taken at once. Ask for a new address."
                    yield Hit(found.severity, payee, sentence, found.evidence, remedy=remedy)


RULE = Rule(
    ID,
    fires="Code of another [malicious kind](contracts.md) is deployed or paid, a payee is "
    "delegated to a sweeper, or a token trap is bought or deployed (`elevated`)",
    near_miss="Selling a token trap, or paying a wallet that is delegated to a real smart account",
    remedy="Do not use this contract.",
    check=_check,
    acts=(Act.PAY, Act.APPROVE, Act.DELEGATE, Act.DEPLOY),
    reads_effects=True,
    needs=_needs,
)
