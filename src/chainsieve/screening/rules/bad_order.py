"""A signed order that gives something away, or whose proceeds go to someone else."""

from collections import Counter
from collections.abc import Iterator, Sequence

from chainsieve.chain.intents import Act, Intent, Item, Return
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.facts import Question, Topic
from chainsieve.screening.rule import Hit, Rule, Settings

_DUST = 1000  # Base units: next to nothing of any token with the usual 6 to 18 decimals.


def _needs(case: Case, settings: Settings) -> Iterator[Question]:
    for order in case.intents:
        for back in order.returns:
            if back.may_pass_on and back.recipient not in (case.signer, order.owner):
                yield Question(Topic.CODE, back.recipient)


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    for order in case.intents:
        if order.act is not Act.ORDER or not any(item.amount for item in order.offered):
            continue
        own = [back for back in order.returns if back.recipient in (case.signer, order.owner)]
        asks = f"the order {case.words(order)}"
        if diverted := _diverted(case, order, own):
            # Its price is judged too, so that allowing the recipient allows no gift.
            own.append(diverted)
            code = case.code(diverted.recipient)
            may_take_fee = diverted.may_pass_on and (code is None or code.is_contract)
            severity = Verdict.ELEVATED if may_take_fee else Verdict.HIGH
            sentence = f"{asks}, so the proceeds go to someone other than the signer"
            yield Hit(severity, diverted.recipient, sentence, {"exchange": order.party})
        if _is_nearly_nothing(case, own, order.offered, settings):
            sentence = f"{asks}, which leaves the signer next to nothing"
            yield Hit(Verdict.HIGH, case.signer, sentence, {"exchange": order.party})


def _diverted(case: Case, order: Intent, own: Sequence[Return]) -> Return | None:
    """The largest payment to another, if others get more than the maker does.

    What the order itself offers is not proceeds: it is a bid's fee, or a private sale's item.
    """
    offered = {(item.asset, item.token_id) for item in order.offered}
    mine = {back.recipient for back in own}
    others = [back for back in order.returns if back.amount and back.recipient not in mine]
    if not own:
        return max(others, key=lambda back: _worth(case, [back]), default=None)
    others = [back for back in others if (back.asset, back.token_id) not in offered]
    surplus = Counter[str]()
    for back in (*own, *others):
        surplus[back.asset] += back.amount if back.recipient in mine else -back.amount
    kept = {back.asset for back in own}
    if _worth(case, others) <= _worth(case, own):  # Then only what has no price can tip it.
        others = [b for b in others if not case.is_priced(b.asset) and b.asset in kept]
        others = [back for back in others if surplus[back.asset] < 0]
    return max(others, key=lambda back: (_worth(case, [back]), back.amount), default=None)


def _is_nearly_nothing(
    case: Case, returns: Sequence[Return], offered: Sequence[Item], settings: Settings
) -> bool:
    unpriced = [back for back in returns if back.amount and not case.is_priced(back.asset)]
    if any(back.token_id is not None or back.amount > _DUST for back in unpriced):
        return False  # A purchase, of something whose worth is not known.
    unknowns = sum(not case.is_priced(item.asset) for item in offered)
    least = settings["least_share"] * _worth(case, offered) + settings["least_dollars"] * unknowns
    return _worth(case, returns) < least


def _worth(case: Case, items: Sequence[Item | Return]) -> float:
    return sum(case.dollars(item.amount or 0, item.asset) or 0 for item in items)


RULE = Rule(
    "bad-order",
    fires="A signed order asks next to nothing, or most of its proceeds go to someone else. "
    "`high`, or `elevated` if a 1inch order's receiver may be a fee contract",
    near_miss="A listing that pays a royalty and a market's fee",
    remedy="Do not sign it: whoever holds the signature can fill the order at once.",
    check=_check,
    acts=(Act.ORDER,),
    needs=_needs,
    settings={"least_share": 0.1, "least_dollars": 0.5},
)
