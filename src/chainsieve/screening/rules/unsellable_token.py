"""A honeypot: a token that can be bought, but not sold, or only at a ruinous tax."""

from collections.abc import Iterator

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.rule import Hit, Rule, Settings
from chainsieve.sources.simulation.results import Resale

_MOST_TOKENS = 4


def _purchases(case: Case) -> list[Resale]:
    """Unknown tokens that come out of a pool, which takes something else for them."""
    simulation, flows = case.facts.simulation, case.flows
    if simulation is None:
        return []
    calls, found = (*simulation.before, *case.request.calls), []
    fungible = {movement.asset for movement in simulation.effects.movements} - flows.wrappers
    callees = [i.party for i in case.intents if i.selector and not i.is_passage]
    for buyer in filter(flows.losses, case.accounts):
        for token, amount in flows.gains(buyer).items():
            if token in fungible and not case.is_priced(token) and not case.is_trusted(token):
                pool = min(flows.net, key=lambda party: flows.net[party].get(token, 0))
                if pool not in (ZERO_ADDRESS, token) and flows.gains(pool):
                    router = callees[-1] if callees else pool
                    found.append(Resale(calls, token, amount, buyer, pool, router))
    return found[:_MOST_TOKENS]


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    for resale in _purchases(case):
        yield Question(Topic.SALE, resale)
        yield Question(Topic.CODE, resale.pool)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for resale in _purchases(case):
        if (sale := case.facts.sale(Question(Topic.SALE, resale))) is None:
            continue
        _, token, amount, _, pool, _ = resale
        if (seller := case.code(pool)) and not seller.is_contract:
            continue  # A presale from a wallet. No market would take it back yet.
        bought = case.network.amount_in_words(amount, token)
        evidence = {"pool": pool, "sale_tax": round(1 - sale.arrived, 3)}
        if sale.revert:
            sentence = f"the {bought} that it buys cannot be sold: the sale reverts ({sale.revert})"
        elif 1 - sale.arrived >= settings["ruinous_tax"]:
            sentence = f"selling the {bought} that it buys would cost {1 - sale.arrived:.0%} in tax"
        else:
            continue
        if sale.doubt:
            yield Hit(Verdict.ELEVATED, token, f"{sentence}, though {sale.doubt}", evidence)
        else:
            yield Hit(Verdict.HIGH, token, sentence, evidence)


RULE = Rule(
    "unsellable-token",
    fires="A simulated sale of the token being bought, an hour later, reverts or loses a ruinous "
    "share. `high`, or `elevated` if that may not be the token's doing",
    near_miss="A token with a small tax, or with a short wait between trades",
    remedy="Do not buy this token.",
    check=_check,
    judges_mined=False,
    acts=(),
    reads_effects=True,
    needs=_needs,
    settings={"ruinous_tax": 0.3},
)
