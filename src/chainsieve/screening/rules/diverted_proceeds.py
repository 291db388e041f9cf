"""The signer pays for a swap or gives up something for sale, and a stranger gets the proceeds."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case, once
from chainsieve.screening.facts import Question, Topic, payees_like
from chainsieve.screening.rule import Hit, Rule, Settings
from chainsieve.screening.rules.look_alike import likeness

_CHANGE = 0.05


class _Diversion(NamedTuple):
    account: str
    stranger: str
    asset: str
    amount: int
    kept: int
    share: float


def _pays_for(case: Case, losses: dict[str, int], amount: int, asset: str) -> bool:
    """False where a bot trades its contract's money, and the signer only adds a tip."""
    paid = [case.dollars(lost, given) for given, lost in losses.items()]
    return None in paid or sum(filter(None, paid)) >= (case.dollars(amount, asset) or 0) / 10


def _holdings(case: Case) -> dict[str, Counter[str]]:
    """Each party's net change, with the coin and its wrappers as one asset."""
    wrappers = case.flows.wrappers
    holdings: dict[str, Counter[str]] = {}
    for party, net in case.flows.net.items():
        if party != ZERO_ADDRESS and party not in wrappers:
            holdings[party] = Counter()
            for asset, amount in net.items():
                holdings[party][ETHER if asset in wrappers else asset] += amount
    return holdings


def _sells_its_tax(case: Case, lost: Collection[str]) -> bool:
    """Whether a token sells what it has collected on the way, and pays that to its team."""
    return any(
        m.sender == m.asset and m.asset in lost and m.recipient != ZERO_ADDRESS
        for m in case.flows.movements
    )


def _real_gains(case: Case, own: Counter[str]) -> set[str]:
    """Without the change that is left over from a zap."""
    largest: Counter[str] = Counter()
    for movement in case.flows.movements:
        largest[movement.asset] = max(largest[movement.asset], movement.amount)
    return {asset for asset, amount in (+own).items() if amount > _CHANGE * largest[asset]}


@once
def _diversions(case: Case) -> list[_Diversion]:
    flows = case.flows
    payers = [account for account in case.accounts if flows.losses(account)]
    if len(flows.movements) < 2 or not payers:
        return []
    holdings, found = _holdings(case), []
    # What counterparties give for something else, and the shares that a pool issues for it.
    sold = {asset for net in holdings.values() if +net for asset in -net}
    issued = {asset for asset in flows.losses(ZERO_ADDRESS) if +holdings.get(asset, Counter())}
    free = {party: net for party, net in holdings.items() if not -net}
    free[ZERO_ADDRESS] = Counter({a: n for a, n in flows.gains(ZERO_ADDRESS).items() if a in sold})
    paid_out = {movement.asset for movement in flows.movements} - flows.wrappers | {ETHER}
    for account in payers:
        own = holdings.get(account, Counter())
        if not -own or _sells_its_tax(case, -own):
            continue
        sells_nft = any(m.token_id is not None and m.sender == account for m in flows.movements)
        gains = _real_gains(case, own)
        for asset in paid_out - (-own).keys():
            if gains - {asset}:
                continue  # It gets something else, and this may be a fee on the way.
            shares = {p: net[asset] for p, net in free.items() if p not in (asset, *case.accounts)}
            if not (total := sum(shares.values())) or not _pays_for(case, -own, total, asset):
                continue
            stranger = max(shares, key=shares.__getitem__)
            # Farms mint and pay others on every deposit, so that needs a named recipient.
            if asset in sold or asset in issued or sells_nft or case.mentions(stranger):
                kept, share = own[asset], total / (total + own[asset])
                found.append(_Diversion(account, stranger, asset, shares[stranger], kept, share))
    return found


def _large(case: Case, settings: Settings) -> list[_Diversion]:
    return [found for found in _diversions(case) if found.share > settings["stranger_share"]]


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    for account, stranger, *_ in _large(case, settings):
        yield Question(Topic.CODE, stranger)
        yield payees_like(account, stranger)


def _needs_next(case: Case, settings: Settings) -> Iterator[Question]:
    if not case.is_mined:
        yield from (Question(Topic.EARLIER_PAYEES, d.account) for d in _large(case, settings))


def _is_recorded(case: Case, contract: str) -> bool:
    """Whether anything but the pools logged the affair, as a bridge or a vault would."""
    assert case.effects is not None
    traders = {party for party, net in case.flows.net.items() if min(net.values()) < 0}
    emitters = {log["address"].lower() for log in case.effects.events}
    return bool(emitters - traders - case.flows.wrappers)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for account, stranger, asset, amount, kept, _ in _large(case, settings):
        code = case.code(stranger)
        if code is None or case.is_trusted(stranger) or likeness(case, account, stranger).paid:
            continue
        if code.is_contract and _is_recorded(case, stranger):
            continue
        words = case.network.amount_in_words
        given = case.amounts_in_words(case.flows.losses(account))
        sentence = (
            f"the signer gives {given} and gets {words(kept, asset) if kept else 'nothing'}, "
            f"while {words(amount, asset)} of the proceeds go to {stranger}, whom it has never paid"
        )
        severity = Verdict.ELEVATED if case.is_automated else Verdict.HIGH
        yield Hit(severity, stranger, sentence, {"account": account, "asset": asset})


RULE = Rule(
    "diverted-proceeds",
    fires="Most of the proceeds of the signer's swap, sale, deposit or redemption go to someone "
    "whom it has never paid. `high`, or `elevated` for a bot",
    near_miss="A fee or royalty; a swap into a bridge, or for a known payee",
    remedy="Do not send it, unless you meant to pay that address.",
    check=_check,
    acts=(),
    reads_effects=True,
    needs=_needs,
    needs_next=_needs_next,
    settings={"stranger_share": 0.5},
)
