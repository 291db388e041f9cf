"""The signer pays and gets nothing, and the contract keeps no claim for it.

Bridges, staking and deposits give nothing back either, but they record who paid.
"""

from collections.abc import Iterator

from chainsieve.chain.effects import Movement
from chainsieve.chain.encoding import to_hex
from chainsieve.chain.intents import Act, Intent
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case, once
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.promises import is_gift, offer_of, promise_of
from chainsieve.screening.rule import Hit, Rule, Settings
from chainsieve.sources.simulation.records import Payment

_READ_BYTES = 2048
_TOKEN_REFUND = 0.01  # Bait hands back a wei, so that a preview shows something coming in.


@once
def _calls(case: Case) -> list[tuple[str, Intent]]:
    """Calls to functions that no known form explains, each with the account that makes it."""
    return [
        (caller, intent)
        for intent in case.intents
        if intent.selector
        and not intent.is_passage
        and (intent.act is Act.CALL or (intent.act is Act.PAY and intent.asset == ETHER))
        and (caller := intent.owner or case.signer) in case.accounts
    ]


def _lost_for_nothing(case: Case, account: str) -> dict[str, int]:
    flows, effects = case.flows, case.effects
    if effects is None or not (losses := flows.losses(account)) or flows.gains(account):
        return {}
    if effects.inner is None and losses.keys() != {ETHER}:
        return {}  # Without traces, coin that came back cannot be seen.
    back = (m for m in flows.movements if m.recipient == account != m.sender)
    is_repaid = any(m.amount > _TOKEN_REFUND * losses.get(m.asset, 0) for m in back)
    return {} if is_repaid else losses


def _is_alone(case: Case, call: Intent) -> bool:
    """A claim or a mint on another chain pays a messenger, which logs that."""
    events = case.effects.events if case.effects else ()
    return all(log["address"].lower() == call.party for log in events)


def _owes_something(case: Case, call: Intent, losses: dict[str, int]) -> bool:
    """Whether the call would be bait if it kept no claim. A bridge's deposit is only logged."""
    if promise_of(call.selector) or (offer_of(call.selector) and _is_alone(case, call)):
        return True
    is_meant = case.is_automated or is_gift(call.selector) or _is_a_payment(case, losses)
    return not is_meant and not _is_logged(case, call)


def _record_question(case: Case, caller: str, losses: dict[str, int]) -> Question:
    simulation, calls = case.facts.simulation, case.request.calls
    before = simulation.before if simulation else ()
    # A smart account's own books, such as its nonce, are no claim either.
    books = (*losses, *case.accounts)
    return Question(Topic.RECORD, Payment((*before, *calls), len(calls), caller, books))


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    for caller, call in _calls(case):
        losses = _lost_for_nothing(case, caller)
        if losses and _owes_something(case, call, losses) and not case.is_trusted(call.party):
            yield Question(Topic.CODE, call.party)
            if case.facts.simulation is not None:
                yield _record_question(case, caller, losses)


def _keeps_no_claim(case: Case, call: Intent) -> bool:
    code, function = case.code(call.party), to_hex(call.selector)
    if not (found := code and code.finding("keeps-no-claim")):
        return False
    if function not in found.evidence["selectors"]:
        function = "fallback"
    return function in found.evidence["functions"]


def _is_a_payment(case: Case, losses: dict[str, int]) -> bool:
    """Sums that the signer set, to payees in the calldata or shared out among several."""
    data = b"".join(call.data for call in case.request.calls)
    takers: dict[str, int] = {}
    for asset, lost in losses.items():
        shares = case.flows.takers(asset)
        is_set = any((n % (1 << 256)).to_bytes(32) in data for n in (lost, *shares.values()))
        if asset != ETHER and not is_set and not any(m.asset == asset for m in _nfts(case)):
            return False
        takers |= shares
    return len(takers) > 1 or all(map(case.mentions, takers))


def _nfts(case: Case) -> list[Movement]:
    return case.effects.nfts if case.effects else []


def _is_logged(case: Case, call: Intent) -> bool:
    """Whether a log could tell anyone whose payment it was. A fixed message could not."""
    assert case.effects is not None
    if not _is_alone(case, call):
        return True
    data = b"".join(each.data[4:] for each in case.request.calls)
    words = {data[at : at + 32].hex() for at in range(0, min(len(data), _READ_BYTES), 32)}
    marks = [account[2:] for account in case.accounts] + [w for w in words if w.strip("0")]
    texts = ["".join([*log["topics"], log["data"]]).lower() for log in case.effects.events]
    return any(mark in text for text in texts for mark in marks)


def _judge(case: Case, caller: str, call: Intent) -> Hit | None:
    promise, effects = promise_of(call.selector), case.effects
    offer = offer_of(call.selector)
    name = f"{promise or offer or 'the function ' + to_hex(call.selector)} of {call.party}"
    evidence = {"function": to_hex(call.selector)}
    if effects is None or effects.failed or not (losses := _lost_for_nothing(case, caller)):
        if promise and call.act is Act.PAY and call.amount and (effects is None or effects.failed):
            paid = case.network.amount_in_words(call.amount, ETHER)
            sentence = f"{paid} is attached to {name}, a name that promises a reward or a fix"
            return Hit(Verdict.ELEVATED, call.party, sentence, evidence)
        return None
    sentence = f"{name} takes {case.amounts_in_words(losses)} and gives nothing back"
    if forged := case.facts.simulation and case.facts.simulation.forged:
        sentence += f": it logs a transfer of token {forged[0]} that changes no balance"
        return Hit(Verdict.HIGH, call.party, sentence, evidence)
    if not _owes_something(case, call, losses):
        return None
    if not promise and not ((code := case.code(call.party)) and code.is_contract):
        return None  # A payment to a wallet, with a memo.
    record = case.facts.keeps_record(_record_question(case, caller, losses))
    if record is False or _keeps_no_claim(case, call):
        return Hit(
            Verdict.HIGH, call.party, f"{sentence}, and keeps no claim for the payer", evidence
        )
    if promise and _is_alone(case, call):
        severity = (
            Verdict.HIGH if case.facts.simulation and not effects.events else Verdict.ELEVATED
        )
        return Hit(severity, call.party, f"{sentence}, though its name promises to give", evidence)
    return None


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for caller, call in _calls(case):
        if (hit := _judge(case, caller, call)) and not case.is_trusted(call.party):
            yield hit
    if case.acts == {Act.REVOKE} and (losses := case.flows.losses(case.signer)):
        callee = case.request.calls[0].to or case.signer
        sentence = f"it looks like a revocation, but {callee} takes {case.amounts_in_words(losses)}"
        yield Hit(Verdict.HIGH, callee, sentence)


RULE = Rule(
    "bait",
    fires="A call takes the signer's money, gives nothing back, and keeps no claim for "
    "the payer (`high`). Without effects: coin is attached to a function whose name promises a "
    "reward or a fix (`elevated`)",
    near_miss="A bridge, a stake, a mint or a donation that is shared out",
    remedy="Do not send it: no real reward or fix asks you to pay.",
    check=_check,
    acts=(Act.PAY, Act.CALL, Act.REVOKE),
    needs=_needs,
)
