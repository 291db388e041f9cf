"""Someone spends a victim's permit or approval, and the tokens go to third parties.

Honest spenders give something back or log what they did. An exchange that sweeps its deposit
addresses does neither, but it is a busy bot, needs no permit, and does not share the takings out.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.effects import Movement
from chainsieve.chain.intents import Act
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case, once
from chainsieve.screening.facts import WALLET, Question, Topic
from chainsieve.screening.rule import Hit, Rule, Settings

_LEAST_CUT = 0.05  # A drainer's maker takes a tenth or more. A relayer's fee is far less.
# Tokens also log what is left of an approval, so only a call with room for a signature counts.
_SHORTEST_WITH_PERMIT = 4 + 6 * 32


class _Taking(NamedTuple):
    victim: str
    spender: str
    taken: list[Movement]
    by_permit: bool
    is_spelt_out: bool
    """The calldata itself asks for these transfers, so the logs are not the only witness."""


def _asked(case: Case) -> list[Movement]:
    """What the calldata asks for stands in where there is no receipt."""
    return [
        Movement(i.asset, i.owner, i.party, i.amount or 0, 0, i.token_id)
        for i in case.intents
        if i.act is Act.PAY and i.owner and i.owner not in case.accounts
    ]


@once
def _takings(case: Case) -> list[_Taking]:
    # Nearly always the signer pays for itself.
    is_own = all(m.sender == case.signer for m in case.flows.movements)
    return [] if is_own and not any(i.owner for i in case.intents) else list(_find_takings(case))


def _find_takings(case: Case) -> Iterator[_Taking]:
    effects, calls = case.effects, case.request.calls
    if not calls or case.signer == ZERO_ADDRESS or (effects and effects.failed):
        return
    asked = _asked(case)
    moved = case.flows.movements if effects and (effects.movements or effects.nfts) else asked
    got = {movement.recipient for movement in moved}
    by_victim: defaultdict[str, list[Movement]] = defaultdict(list)
    for m in moved:
        if m.asset != ETHER and m.amount and m.sender not in got:
            by_victim[m.sender].append(m)
    loggers = {log["address"].lower() for log in effects.events} if effects else set()
    for victim, taken in by_victim.items():
        callee = calls[-1].to
        if victim in (ZERO_ADDRESS, callee, *case.accounts) or loggers - {callee}:
            continue
        assets = {movement.asset for movement in taken}
        approvals = effects.approvals if effects else []
        is_spelt_out = any(movement.sender == victim for movement in asked)
        by_permit = any(i.act is Act.APPROVE and i.owner == victim for i in case.intents)
        if not is_spelt_out and len(calls[-1].data) >= _SHORTEST_WITH_PERMIT:
            by_permit |= any(
                a.owner == victim and a.asset in assets and a.amount is None for a in approvals
            )
        if callee in assets and not is_spelt_out:
            continue  # A token can log whatever it likes in its own functions.
        spender = case.signer if callee in assets or callee is None else callee
        yield _Taking(victim, spender, taken, by_permit, is_spelt_out)


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    return (Question(Topic.CODE, taking.victim) for taking in _takings(case))


def _takers(case: Case, taking: _Taking) -> list[str]:
    """Those who end up with a real part of what was taken."""
    asset = taking.taken[0].asset
    shares = case.flows.takers(asset) or {m.recipient: m.amount for m in taking.taken}
    total = sum(shares.values())
    return [party for party, amount in shares.items() if amount >= _LEAST_CUT * total]


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    takings = _takings(case)
    for taking in takings:
        victim, spender, taken, by_permit, is_spelt_out = taking
        code = case.code(victim)
        is_wallet = by_permit or is_spelt_out if code is None else code == WALLET
        worths = [case.dollars(movement.amount, movement.asset) for movement in taken]
        if not is_wallet or case.is_trusted(spender) or case.is_trusted(victim):
            continue
        if None not in worths and sum(filter(None, worths)) < settings["least_dollars"]:
            continue
        if len(takings) > 1 and not any(worths) and not by_permit:
            continue  # An unknown token that logs transfers in many names is address poisoning.
        takers = [taker for taker in _takers(case, taking) if taker != case.request.calls[-1].to]
        is_logged = bool(case.effects and case.effects.events)
        signs = by_permit + (len(takers) > 1) + (not case.is_automated) - 2 * is_logged
        if signs < 1 or not takers or any(map(case.is_trusted, takers)):
            continue
        first = taken[0]
        amount = sum(movement.amount for movement in taken if movement.asset == first.asset)
        sentence = (
            f"{spender} spends {'a permit' if by_permit else 'an approval'} of the victim {victim} "
            f"and moves {case.network.amount_in_words(amount, first.asset)} to "
            f"{' and '.join(takers[:3])}, with nothing in return"
        )
        # One plain transfer may also be a small business collecting from its own addresses.
        severity = Verdict.HIGH if by_permit or len(takers) > 1 else Verdict.ELEVATED
        yield Hit(severity, spender, sentence, {"victim": victim, "takers": takers[:10]})


RULE = Rule(
    "drain",
    fires="Someone else spends a wallet's permit or approval for third parties, and gives "
    "nothing back. `high` if it uses a permit or shares the takings out, or else "
    "`elevated`. Later approvals to that spender are held",
    near_miss="An exchange sweeping a deposit address; a solver filling an order",
    remedy="The victim should revoke every permission of this spender.",
    check=_check,
    acts=(Act.PAY,),
    reads_effects=True,
    needs=_needs,
    settings={"least_dollars": 50},
)
