"""The signer pays for a swap or gives up something for sale, and a stranger gets the proceeds."""

from collections.abc import Iterator
from typing import NamedTuple

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.facts import Question, Topic, payees_like
from chainsieve.screening.rule import Hit, Rule, Settings
from chainsieve.screening.rules.look_alike import likeness


class _Diversion(NamedTuple):
    account: str
    stranger: str
    asset: str
    amount: int
    kept: int


def _pays_for(case: Case, losses: dict[str, int], amount: int, asset: str) -> bool:
    """False where a bot trades its contract's money, and the signer only adds a tip."""
    paid = [case.dollars(lost, given) for given, lost in losses.items()]
    return None in paid or sum(filter(None, paid)) >= (case.dollars(amount, asset) or 0) / 10


def _diversions(case: Case, settings: Settings) -> Iterator[_Diversion]:
    flows = case.flows
    if len(flows.movements) < 2:
        return
    coin = {ETHER, *flows.wrappers}
    for account in case.accounts:
        if not (losses := flows.losses(account)):
            continue
        paid = coin | losses.keys() if not coin.isdisjoint(losses) else losses.keys()
        gains = flows.gains(account)
        # Those who end up with something else, having given nothing for it.
        free = {p: net for p, net in flows.net.items() if min(net.values()) >= 0 and p != account}
        sold = {a for p, net in flows.net.items() if max(net.values()) > 0 for a in flows.losses(p)}
        for asset in sold - paid:
            same = coin if asset in coin else {asset}
            if gains.keys() - same:
                continue  # It gets something else, and this may be a fee on the way.
            shares = {party: net.get(asset, 0) for party, net in free.items()}
            stranger = max(shares, key=shares.__getitem__, default=ZERO_ADDRESS)
            kept, others = sum(gains.values()), sum(shares.values())
            is_party = stranger not in (ZERO_ADDRESS, asset, *case.accounts, *coin)
            if (
                is_party
                and _pays_for(case, losses, others, asset)
                and others > settings["stranger_share"] * (others + kept)
            ):
                yield _Diversion(account, stranger, asset, shares[stranger], kept)


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    for account, stranger, *_ in _diversions(case, settings):
        yield Question(Topic.CODE, stranger)
        yield payees_like(account, stranger)


def _needs_next(case: Case, settings: Settings) -> Iterator[Question]:
    if not case.is_mined:
        yield from (Question(Topic.EARLIER_PAYEES, d.account) for d in _diversions(case, settings))


def _is_recorded(case: Case, contract: str) -> bool:
    """Whether anything but the pools logged the affair, as a bridge or a vault would."""
    assert case.effects is not None
    traders = {party for party, net in case.flows.net.items() if min(net.values()) < 0}
    emitters = {log["address"].lower() for log in case.effects.events}
    return bool(emitters - traders - case.flows.wrappers)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for account, stranger, asset, amount, kept in _diversions(case, settings):
        code = case.code(stranger)
        if code is None or case.is_trusted(stranger) or likeness(case, account, stranger).paid:
            continue
        if code.is_contract and _is_recorded(case, stranger):
            continue
        words = case.network.amount_in_words
        given = " and ".join(words(n, a) for a, n in list(case.flows.losses(account).items())[:3])
        sentence = (
            f"the signer gives {given} and gets {words(kept, asset) if kept else 'nothing'}, "
            f"while {words(amount, asset)} of the proceeds go to {stranger}, whom it has never paid"
        )
        yield Hit(Verdict.HIGH, stranger, sentence, {"account": account, "asset": asset})


RULE = Rule(
    "diverted-proceeds",
    fires="Most of the proceeds of the signer's swap or sale go to someone whom it has never paid. "
    "`high`",
    near_miss="A fee or royalty; a swap into a bridge, or for a known payee",
    remedy="Do not send it, unless you meant to pay that address.",
    check=_check,
    acts=(),
    reads_effects=True,
    needs=_needs,
    needs_next=_needs_next,
    settings={"stranger_share": 0.5},
)
