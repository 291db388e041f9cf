"""A flash loan that leaves the borrower with a large profit.

A loan is recognised by its transfers: a large sum goes out and comes back with at most a small
fee. That covers lenders that emit no event, as dYdX did, and trusts no event that can be forged.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from chainsieve.chain.effects import Effects, Movement
from chainsieve.chain.tokens import ETHER
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Action, Hit, Rule, Settings

_LARGEST_FEE = 0.01
_OPEN_LOANS = 8  # Remembered for each lender and borrower, which keeps the search linear.


def _largest_loan(case: Case, effects: Effects, least: float) -> tuple[Movement, int] | None:
    """The loan, and the position of its repayment."""
    lent: defaultdict[tuple[str, str, str], list[Movement]] = defaultdict(list)
    largest = None
    for movement in effects.movements:
        asset, sender, recipient, amount, position, _ = movement
        worth = case.dollars(amount, asset) or 0
        if worth < least or sender == recipient:
            continue
        for loan in lent[asset, recipient, sender][:_OPEN_LOANS]:
            if loan.amount <= amount <= loan.amount * (1 + _LARGEST_FEE):
                largest, least = (loan, position), case.dollars(loan.amount, asset) or 0
        lent[asset, sender, recipient].append(movement)
    return largest


def _gains(case: Case, effects: Effects, borrower: str, repaid_at: int) -> Counter[str]:
    """The net change in what the sender, its callee and the borrower hold together."""
    tx = case.request.calls[0]
    side = {tx.sender, tx.to or tx.created, borrower}
    gains: Counter[str] = Counter()
    for asset, sender, recipient, amount, *_ in effects.movements:
        gains[asset] += amount * ((recipient in side) - (sender in side))
    # Wrapping and unwrapping change no total, so ether that the side spent must be taken off.
    for unwrap in effects.unwraps:
        if unwrap.sender in side and case.is_priced(unwrap.asset) and unwrap.position < repaid_at:
            gains[unwrap.asset] -= unwrap.amount  # It may have been spent where no log shows it.
    if effects.inner is None:
        gains[ETHER] -= tx.value
        return gains
    wrappers = {unwrap.asset for unwrap in effects.unwraps}
    ether = sum(
        call.value * ((call.recipient in side) - (call.sender in side))
        for call in effects.inner
        if not call.failed and call.sender not in wrappers
    )
    gains[ETHER] += max(ether, -tx.value)  # A profit that was sent on is still a profit.
    return gains


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    effects = case.effects
    if effects is None or len(effects.movements) < 2:
        return
    found = _largest_loan(case, effects, settings["least_loan_dollars"])
    if found is None:
        return
    loan, repaid_at = found
    gains = _gains(case, effects, loan.recipient, repaid_at)
    if any(amount < 0 and not case.is_priced(asset) for asset, amount in gains.items()):
        return  # It gave up something of unknown worth, as when a position is closed.
    profit = sum(case.dollars(amount, asset) or 0 for asset, amount in gains.items())
    if profit >= settings["least_profit_dollars"]:
        borrowed = case.network.amount_in_words(loan.amount, loan.asset)
        kept = [
            case.network.amount_in_words(n, asset)
            for asset, n in gains.items()
            if n > 0 and case.is_priced(asset)
        ]
        yield Hit(
            Verdict.HIGH,
            case.signer,
            f"{loan.recipient} borrowed {borrowed}, repaid it in "
            f"the same transaction and came out ahead by {' and '.join(kept)}",
            {"lender": loan.sender, "borrower": loan.recipient, "rough_dollars": round(profit, -3)},
        )


RULE = Rule(
    "flash-loan",
    fires="A loan is repaid within its transaction, and the borrower keeps a large profit. `high`",
    near_miss="A flash loan that refinances a position, or earns a small arbitrage",
    remedy="Find out which contract lost the money.",
    check=_check,
    acts=(),
    reads_effects=True,
    settings={"least_loan_dollars": 10_000, "least_profit_dollars": 100_000},
    actions={Verdict.HIGH: Action.WARN},  # The guard protects its users, and this harms others.
)
