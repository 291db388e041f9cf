"""The bait of address poisoning: a worthless transfer that plants a look-alike in a history."""

from collections.abc import Iterator

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.blocks import Outcome
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.rule import Action, Case, Hit, Rule, Settings
from chainsieve.screening.rules.look_alike import imitated_payee


def _baits(case: Case, outcome: Outcome, dust: float) -> Iterator[tuple[str, str]]:
    """The victim and the planted address of each transfer that could be bait."""
    tx = case.transaction
    transfers = [movement[:4] for movement in outcome.movements]
    transfers += [(ETHER, *call[:3]) for call in outcome.inner or () if not call.failed]
    if tx.to is not None and not tx.data:
        transfers.append((ETHER, tx.sender, tx.to, tx.value))
    for asset, sender, recipient, amount in transfers:
        if (case.dollars(amount, asset) or 0) <= dust:
            yield recipient, sender
            if sender != tx.sender:
                yield sender, recipient


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    outcome, signer = case.outcome, case.transaction.sender
    if outcome is None or outcome.failed:
        return
    caught = False
    for victim, planted in dict.fromkeys(_baits(case, outcome, settings["dust_dollars"])):
        original, _ = imitated_payee(case, victim, planted)
        if original is not None and victim != signer:
            caught = True
            yield Hit(
                Verdict.HIGH,
                planted,
                f"a worthless transfer plants {planted} in the history of {victim}, which has "
                f"paid the similar {original.address}",
                {"victim": victim, "resembles": original.address, "transactions": [original.hash]},
            )
    # This much is clear even where the victims' payees are not known.
    empty = [m for m in outcome.movements if not m.amount]
    named = {m.sender for m in empty} - {signer, ZERO_ADDRESS}
    named -= {m.sender for m in outcome.movements if m.amount}
    mostly_empty = 2 * len(empty) > len(outcome.movements)
    if not caught and mostly_empty and len(named) >= settings["least_victims"]:
        sentence = f"{signer} logs token transfers of nothing in the name of {len(named)} accounts"
        yield Hit(Verdict.ELEVATED, signer, sentence, {"victims": sorted(named)[:10]})


RULE = Rule(
    "poisoning-transfer",
    fires="In a block: dust, a zero transfer or an unknown token links an account to a look-alike "
    "of its payee (`high`), or zero transfers are logged in many accounts' names (`elevated`)",
    near_miss="A small refund from the real payee",
    check=_check,
    settings={"dust_dollars": 10, "least_victims": 5},
    actions={Verdict.HIGH: Action.WARN},  # It is known only once mined, too late to hold.
)
