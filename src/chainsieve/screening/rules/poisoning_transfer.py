"""The bait of address poisoning: a worthless transfer that plants a look-alike in a history."""

from collections.abc import Iterator

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.intents import Act
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case, once
from chainsieve.screening.facts import Question, payees_like, planted_like
from chainsieve.screening.rule import Action, Hit, Rule, Settings
from chainsieve.screening.rules.look_alike import likeness

_PLAIN_DUST_DOLLARS = 1


@once
def _transfers(case: Case) -> list[tuple[str, str, str, int]]:
    """Those of nothing too. Empty where contracts log their business, as poisoners' never do."""
    effects, tx = case.effects, case.request.transaction
    if not case.is_mined or effects is None or tx is None or effects.failed:
        return []
    transfers = [movement[:4] for movement in effects.movements]
    transfers += [(ETHER, *call[:3]) for call in effects.inner or () if not call.failed]
    if tx.to is not None and not tx.data:
        transfers.append((ETHER, tx.sender, tx.to, tx.value))
    if effects.events:  # In a swap, those who also get something are trading.
        traders = {t[1] for t in transfers if t[3]} & {t[2] for t in transfers if t[3]}
        transfers = [t for t in transfers if t[1] not in traders and t[2] not in traders]
    return transfers


def _baits(case: Case, dust: float) -> Iterator[tuple[str, str]]:
    """The victim and the planted address of each transfer that could be bait."""
    for asset, sender, recipient, amount in _transfers(case):
        if (case.dollars(amount, asset) or 0) <= dust and ZERO_ADDRESS not in (sender, recipient):
            if recipient != case.signer:
                yield recipient, sender
            if sender != case.signer:
                yield sender, recipient


def plain_plantings(case: Case) -> Iterator[tuple[str, str]]:
    """The victims and planted addresses that are clear even where no original is known."""
    if case.effects is None or case.effects.events:
        return
    called = case.request.calls[0].to
    for asset, sender, recipient, amount in _transfers(case):
        worth = case.dollars(amount, asset)
        if ZERO_ADDRESS in (sender, recipient) or sender == recipient:
            continue
        if sender not in (case.signer, called) and (not amount or worth is None):
            yield sender, recipient
        elif worth is not None and worth <= _PLAIN_DUST_DOLLARS and recipient != case.signer:
            yield recipient, sender


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    return (payees_like(*bait) for bait in _baits(case, settings["dust_dollars"]))


def _needs_next(case: Case, settings: Settings) -> Iterator[Question]:
    for victim, planted in _baits(case, settings["dust_dollars"]):
        if case.facts.payees_like(victim, planted):
            yield planted_like(victim, planted)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    effects, signer = case.effects, case.signer
    if not case.is_mined or effects is None or effects.failed:
        return
    caught = False
    for victim, planted in dict.fromkeys(_baits(case, settings["dust_dollars"])):
        if not case.facts.payees_like(victim, planted):
            continue
        found = likeness(case, victim, planted)
        if found.original is not None and found.original_planted is None:
            caught, original = True, found.original
            yield Hit(
                Verdict.HIGH,
                planted,
                f"a worthless transfer plants {planted} in the history of {victim}, which has "
                f"paid the similar {original.address} (address poisoning)",
                {"victim": victim, "resembles": original.address, "transactions": [original.hash]},
            )
    # This much is clear even where the victims' payees are not known.
    empty = [m for m in effects.movements if not m.amount]
    if caught or 2 * len(empty) <= len(effects.movements):
        return
    named = {m.sender for m in empty} - {signer, ZERO_ADDRESS}
    named -= {m.sender for m in effects.movements if m.amount}
    if len(named) >= settings["least_victims"]:
        sentence = f"{signer} logs token transfers of nothing in the name of {len(named)} accounts"
        yield Hit(Verdict.ELEVATED, signer, sentence, {"victims": sorted(named)[:10]})


RULE = Rule(
    "poisoning-transfer",
    fires="In a block: dust, a zero transfer or an unknown token links an account to a look-alike "
    "of its payee (`high`), or zero transfers are logged in many accounts' names (`elevated`)",
    near_miss="A small refund from the real payee",
    remedy="The victim should never copy an address from its history.",
    check=_check,
    acts=(Act.PAY, Act.CALL),
    reads_effects=True,
    needs=_needs,
    needs_next=_needs_next,
    settings={"dust_dollars": 10, "least_victims": 5},
    actions={Verdict.HIGH: Action.WARN},  # It is known only once mined, too late to hold.
)
