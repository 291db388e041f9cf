"""A flash loan that leaves the borrower with a large profit.

A loan is recognised by its transfers: a large sum goes out and comes back with at most a small
fee. That covers lenders that emit no event, as dYdX did, and trusts no event that can be forged.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from chainsieve.chain.blocks import Movement, Outcome
from chainsieve.chain.tokens import ETHER, amount_in_words
from chainsieve.findings import Verdict
from chainsieve.screening.rule import Action, Case, Hit, Rule, Settings

_LARGEST_FEE = 0.01
_OPEN_LOANS = 8  # Remembered for each lender and borrower, which keeps the search linear.


def _largest_loan(case: Case, outcome: Outcome, least: float) -> tuple[Movement, int] | None:
    """The loan, and the position of its repayment."""
    lent: defaultdict[tuple[str, str, str], list[Movement]] = defaultdict(list)
    largest = None
    for movement in outcome.movements:
        asset, sender, recipient, amount, position = movement
        worth = case.dollars(amount, asset) or 0
        if worth < least or sender == recipient:
            continue
        for loan in lent[asset, recipient, sender][:_OPEN_LOANS]:
            if loan.amount <= amount <= loan.amount * (1 + _LARGEST_FEE):
                largest, least = (loan, position), case.dollars(loan.amount, asset) or 0
        lent[asset, sender, recipient].append(movement)
    return largest


def _gains(case: Case, outcome: Outcome, borrower: str, repaid_at: int) -> Counter[str]:
    """The net change in what the sender, its callee and the borrower hold together."""
    tx = case.transaction
    side = {tx.sender, tx.to or tx.created, borrower}
    gains: Counter[str] = Counter()
    for asset, sender, recipient, amount, _ in outcome.movements:
        gains[asset] += amount * ((recipient in side) - (sender in side))
    # Wrapping and unwrapping change no total, so ether that the side spent must be taken off.
    for unwrap in outcome.unwraps:
        if unwrap.sender in side and unwrap.asset in case.tokens and unwrap.position < repaid_at:
            gains[unwrap.asset] -= unwrap.amount  # It may have been spent where no log shows it.
    if outcome.inner is None:
        gains[ETHER] -= tx.value
        return gains
    wrappers = {unwrap.asset for unwrap in outcome.unwraps}
    ether = sum(
        call.value * ((call.recipient in side) - (call.sender in side))
        for call in outcome.inner
        if not call.failed and call.sender not in wrappers
    )
    gains[ETHER] += max(ether, -tx.value)  # A profit that was sent on is still a profit.
    return gains


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    outcome = case.outcome
    if outcome is None or len(outcome.movements) < 2:
        return
    found = _largest_loan(case, outcome, settings["least_loan_dollars"])
    if found is None:
        return
    loan, repaid_at = found
    gains = _gains(case, outcome, loan.recipient, repaid_at)
    if any(amount < 0 and asset not in case.tokens for asset, amount in gains.items()):
        return  # It gave up something of unknown worth, as when a position is closed.
    profit = sum(case.dollars(amount, asset) or 0 for asset, amount in gains.items())
    if profit >= settings["least_profit_dollars"]:
        kept = [
            amount_in_words(n, asset)
            for asset, n in gains.items()
            if n > 0 and asset in case.tokens
        ]
        yield Hit(
            Verdict.HIGH,
            case.transaction.sender,
            f"{loan.recipient} borrowed {amount_in_words(loan.amount, loan.asset)}, repaid it in "
            f"the same transaction and came out ahead by {' and '.join(kept)}",
            {"lender": loan.sender, "borrower": loan.recipient, "rough_dollars": round(profit, -3)},
        )


RULE = Rule(
    "flash-loan",
    fires="In a block: a loan is repaid within its transaction, and the borrower keeps a large "
    "profit. `high`",
    near_miss="A flash loan that refinances a position, or earns a small arbitrage",
    check=_check,
    settings={"least_loan_dollars": 10_000, "least_profit_dollars": 100_000},
    actions={Verdict.HIGH: Action.WARN},  # It is known only once mined, too late to hold.
)
