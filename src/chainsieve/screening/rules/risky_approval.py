"""Approval phishing: someone untrustworthy gets the right to spend later."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act, Intent
from chainsieve.findings import Verdict
from chainsieve.screening.rule import Case, Hit, Rule, Settings
from chainsieve.screening.rules.risky_account import account_hit


def _judge_newness(case: Case, intent: Intent, settings: Settings) -> Hit | None:
    spender, code = intent.party, case.facts.code(intent.party)
    if code is None:
        return None
    if code.assessment is not None:
        if (
            code.created is None
            or case.moment.time - code.created >= settings["fresh_hours"] * 3600
        ):
            return None
        minutes = max(case.moment.time - code.created, 0) // 60
        sentence = f"{intent}, and that contract was created only {minutes} minutes earlier"
        return Hit(Verdict.ELEVATED, spender, sentence, {"created": code.created})
    # Drainers collect approvals at blank addresses, and deploy code there afterwards.
    if case.facts.is_unused(spender):
        severity = Verdict.HIGH if intent.amount is None else Verdict.ELEVATED
        return Hit(
            severity,
            spender,
            f"{intent}, and that address has no code and never sent a transaction",
        )
    return Hit(Verdict.ELEVATED, spender, f"{intent}, and that address is a wallet, not a contract")


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for intent in case.intents:
        # A spender who submits a permit is no stranger to itself.
        if intent.act in (Act.APPROVE, Act.DELEGATE) and intent.party != case.transaction.sender:
            role = "the spender" if intent.act is Act.APPROVE else "the delegate"
            hits = account_hit(case, intent.party, role), _judge_newness(case, intent, settings)
            yield from filter(None, hits)


RULE = Rule(
    "risky-approval",
    fires="An approval, permit or EIP-7702 delegation goes to a flagged account (its verdict), a "
    "wallet or a new contract (`elevated`), or without limit to a never-used address (`high`)",
    near_miss="An unlimited approval to an established contract",
    check=_check,
    settings={"fresh_hours": 24},
)
