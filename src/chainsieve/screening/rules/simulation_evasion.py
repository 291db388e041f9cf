"""A contract that treats the signer better or worse when it thinks that it is being simulated."""

from collections.abc import Iterator

from chainsieve.chain.intents import Act
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.flows import Flows
from chainsieve.screening.rule import Hit, Rule, Settings

# Interest and prices move a little from one block to the next.
_MATERIAL = 0.5
_FEE_GAS, _USUAL_GAS_PRICE = 500_000, 10**10


def _fee(case: Case) -> int:
    return _FEE_GAS * (case.request.calls[-1].max_fee or _USUAL_GAS_PRICE)


def _shortfall(case: Case, account: str, better: Flows, worse: Flows) -> str | None:
    """What the worse run withholds or takes, if the account pays in it."""
    if not worse.losses(account):
        return None  # A refund of gas differs too, and harms nobody.
    good, bad = better.net.get(account, {}), worse.net.get(account, {})
    if not good and worse.gains(account):
        return None  # One run trades, and the other fails without reverting.
    for asset in good.keys() | bad.keys():
        had, has = good.get(asset, 0), bad.get(asset, 0)
        if asset == ETHER and worse.gains(account) and had - has <= _fee(case):
            continue  # Some exchanges charge a multiple of the gas price.
        if had - has > _MATERIAL * max(abs(had), abs(has)):
            return case.network.amount_in_words(had - has, asset)
    return None


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    simulation = case.facts.simulation
    if simulation is None or simulation.bare is None or simulation.bare.failed or simulation.revert:
        return
    real, bare = case.flows, Flows(case.request.calls, simulation.bare, case.network.wrapped)
    callees = (i.party for i in reversed(case.intents) if i.selector and not i.is_passage)
    callee = next(callees, case.request.calls[-1].to or case.signer)
    for account in case.accounts:
        if short := _shortfall(case, account, bare, real):
            where = "on the real chain than in a wallet's preview"
        elif short := _shortfall(case, account, real, bare):
            where = "in some blocks than in others"
        else:
            continue
        sentence = f"{callee} leaves the signer {short} worse off {where}"
        yield Hit(Verdict.HIGH, callee, sentence, {"account": account})


RULE = Rule(
    "simulation-evasion",
    fires="The signer pays, and fares much worse on a lifelike chain than under a node's defaults, "
    "or the other way round. `high`",
    near_miss="A contract that refunds gas, or whose price drifts with time",
    remedy="Do not send it, whatever your wallet's preview shows.",
    check=_check,
    judges_mined=False,
    acts=(Act.PAY, Act.CALL),
)
