"""Approval phishing: someone who can take the funds gets the right to.

These are held whatever the amount, since a wallet shows no warning from its RPC URL.
"""

from collections.abc import Iterator

from chainsieve.chain.intents import Act, Intent
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case, once
from chainsieve.screening.changes import standing_approvals
from chainsieve.screening.facts import Code, Question, Topic
from chainsieve.screening.rule import Hit, Rule, Settings, is_flagged
from chainsieve.screening.rules.risky_account import account_hit
from chainsieve.screening.trusted_code import code_hit

_NEW_WALLET, _BUSY_WALLET = 5, 10_000  # Transactions sent.
_BOUND = "recorded", "unclear"  # Recipients whom the caller may not be free to choose.


@once
def _grants(case: Case) -> list[Intent]:
    """Those that the request asks for, and those that turn up only in its effects."""
    grants = [i for i in case.intents if i.act in (Act.APPROVE, Act.DELEGATE)]
    asked = {(grant.party, grant.asset) for grant in grants}
    for asset, owner, spender, amount, token_id in standing_approvals(case):
        if amount != 0 and (spender, asset) not in asked:
            other = None if owner == case.signer else owner
            grants.append(Intent(Act.APPROVE, spender, asset, amount, other, token_id=token_id))
    # A spender who submits a permit is no stranger to itself.
    return [
        g for g in grants if g.party not in (case.signer, g.owner) and not case.is_trusted(g.party)
    ]


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    for grant in _grants(case):
        code = Topic.DELEGATE if grant.act is Act.DELEGATE else Topic.CODE
        topics = code, Topic.ACCOUNT, Topic.CREATED, Topic.DRAINS
        yield from (Question(topic, grant.party) for topic in topics)


def _code_of(case: Case, grant: Intent) -> Code | None:
    as_delegate = grant.act is Act.DELEGATE and case.facts.as_delegate(grant.party)
    return as_delegate or case.code(grant.party)


def _needs_next(case: Case, settings: Settings) -> Iterator[Question]:
    for grant in _grants(case):
        if (code := _code_of(case, grant)) and not code.is_contract:
            yield Question(Topic.PAST if case.is_mined else Topic.NONCE, grant.party)


def _is_deposit_address(case: Case, grant: Intent) -> bool:
    """An exchange has each new deposit address approve the busy wallet that sweeps it."""
    tx, past = case.request.transaction, case.facts.past(grant.party)
    if tx is None or tx.nonce is None or grant.owner or grant.act is not Act.APPROVE:
        return False
    sent = max([case.facts.nonce(grant.party) or 0, *(earlier.nonce for earlier in past)])
    return tx.nonce <= _NEW_WALLET and sent >= _BUSY_WALLET


def _hits(case: Case, grant: Intent, settings: Settings) -> Iterator[Hit | None]:
    party, code, asks = grant.party, _code_of(case, grant), case.words(grant)
    role = "the spender" if grant.act is Act.APPROVE else "the delegate"
    # Anyone can stage a drain through an honest router, which must not then be held against it.
    if (drains := case.facts.drains(party)) and not (code and code.finding("pulls-from-caller")):
        sentence = f"{asks}, and that address has drained {drains[0].victim}"
        yield Hit(Verdict.HIGH, party, sentence, {"transactions": [d.hash for d in drains[:10]]})
    if code is not None and not code.is_contract:
        # Drainers collect approvals at blank addresses, and deploy code there afterwards.
        is_blank = code.delegate is None and case.facts.nonce(party) == 0
        what = "has no code and never sent a transaction" if is_blank else "is a wallet"
        sentence = f"{asks}, and that address {what}, so whoever controls it can take the funds"
        if _is_deposit_address(case, grant):
            yield Hit(Verdict.ELEVATED, party, f"{sentence}, as an exchange's sweeping wallet does")
        else:
            yield Hit(Verdict.HIGH, party, sentence)
    elif code is not None:
        yield _if_able_to_take(case, grant, code)
        if code.assessment and code.assessment.verdict is Verdict.UNKNOWN:
            why = code.assessment.reasons
            yield Hit(Verdict.UNKNOWN, party, f"{asks}, and its code could not be judged: {why}")
        yield _if_fresh(case, grant, code, settings)
    elif not case.is_mined:
        yield Hit(
            Verdict.UNKNOWN,
            party,
            f"{asks}, and the code there is not known",
            remedy="Ask with a node, which can look it up.",
        )
    yield account_hit(case, party, role, is_called=True)


def _if_able_to_take(case: Case, grant: Intent, code: Code) -> Hit | None:
    subject, is_approval = f"{case.words(grant)}, and that contract", grant.act is Act.APPROVE
    kinds = ("drainer",) if is_approval else ("drainer", "sweeper")
    if hit := code_hit(code.assessment, grant.party, subject, kinds):
        # An exchange's bot delegates its deposit addresses to code that only it can command.
        is_custody = grant.owner and case.is_automated and not is_approval
        return hit._replace(severity=hit.severity if is_custody else Verdict.HIGH, remedy="")
    power = code.finding("spends-for-others") if is_approval else None
    if power is None or power.evidence["conduit"]:
        return None
    is_bound = power.evidence["caller"] == "vouched" or power.evidence["recipient"] in _BOUND
    severity = Verdict.ELEVATED if is_bound else Verdict.HIGH
    return Hit(severity, grant.party, f"{subject} {power.sentence}", power.evidence)


def _if_fresh(case: Case, grant: Intent, code: Code, settings: Settings) -> Hit | None:
    created = case.facts.created(grant.party)
    if created is None or code.deployer == case.signer or is_flagged(code.assessment):
        return None
    seconds = case.moment.time - created
    if seconds >= settings["fresh_hours"] * 3600 or code.finding("pulls-from-caller"):
        return None
    age = f"{seconds // 3600} hours" if seconds >= 7200 else f"{seconds // 60} minutes"
    age = age if seconds >= 120 else "moments"
    sentence = f"{case.words(grant)}, and that contract was created only {age} earlier"
    return Hit(Verdict.ELEVATED, grant.party, sentence, {"created": created})


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for grant in _grants(case):
        yield from filter(None, _hits(case, grant, settings))


RULE = Rule(
    "risky-approval",
    fires="An approval, permit, operator grant or EIP-7702 delegation of any amount goes to a "
    "blank address, a wallet, a known drainer or code that lets someone else take the funds "
    "(`high`), to a flagged account (its verdict), or to a new contract (`elevated`)",
    near_miss="An unlimited approval to a router that pulls only from its caller",
    remedy="Do not sign it. If you have, revoke the permission at once.",
    check=_check,
    acts=(Act.APPROVE, Act.DELEGATE),
    reads_effects=True,
    needs=_needs,
    needs_next=_needs_next,
    settings={"fresh_hours": 24},
)
