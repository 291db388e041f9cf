"""A simulation's effects as the signer's gains, losses, permissions and changes of control."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from chainsieve.chain.effects import Approval, Effects
from chainsieve.chain.intents import GAS_REFUND, Act, Item, item_in_words
from chainsieve.chain.tokens import ETHER
from chainsieve.screening.case import Case

_MOST_CHANGES = 200


@dataclass(frozen=True, slots=True)
class Change:
    kind: Literal["loss", "gain", "permission", "revocation", "control"]
    account: str
    """The signer, or a smart account that the request makes act."""
    text: str
    asset: str | None = None
    """The token's address, or the coin's symbol."""
    symbol: str | None = None
    decimals: int | None = None
    amount: str | None = None
    """In base units. `None` for a permission without limit."""
    token_id: str | None = None
    party: str | None = None
    """Who is given a permission or control."""


def changes_of(case: Case) -> list[Change]:
    """Gas fees are left out. A call that reverts changes nothing but a delegation."""
    effects = case.effects or Effects()
    changes = [change for account in case.accounts for change in _holdings(case, account)]
    for safe, paid in () if case.request.transaction else case.payments:
        if paid.note == GAS_REFUND:  # Of a signed message, only the call inside was simulated.
            item = Item(paid.asset, paid.amount)
            text = f"loses at least {item_in_words(item, case.network)} as a refund of gas"
            changes.append(_change(case, "loss", safe, text, item, paid.party))
    for asset, owner, spender, amount, token_id in standing_approvals(case):
        item = Item(asset, amount, token_id)
        if amount == 0:
            text = f"withdraws the permission of {spender} for {case.network.asset_in_words(asset)}"
            changes.append(_change(case, "revocation", owner, text, item, spender))
        else:
            text = f"lets {spender} spend {item_in_words(item, case.network)}"
            changes.append(_change(case, "permission", owner, text, item, spender))
    changes += (
        Change("control", contract, change.format(contract=contract, party=party), party=party)
        for contract, party, change in effects.controls
    )
    changes += (
        Change("control", i.owner or case.signer, case.words(i), party=i.party)
        for i in case.intents
        if i.act in (Act.DELEGATE, Act.HAND_OVER)
    )
    return changes[:_MOST_CHANGES]


def standing_approvals(case: Case) -> list[Approval]:
    """The last word on each permission of the case's accounts.

    Many tokens log what is left of an allowance when it is spent. That grants nothing, so it
    counts only if the request also asks for that approval.
    """
    approvals = case.effects.approvals if case.effects else []
    own = {(*a[:3], a.token_id): a for a in approvals if a.owner in case.accounts}
    if not own:
        return []
    spent = {(m.asset, m.sender) for m in case.flows.movements}
    asked = {(i.asset, i.party) for i in case.intents if i.act in (Act.APPROVE, Act.REVOKE)}
    return [a for a in own.values() if a[:2] not in spent or (a.asset, a.spender) in asked]


def _holdings(case: Case, account: str) -> Iterator[Change]:
    net: Counter[tuple[str, int | None]] = Counter()
    for asset, sender, recipient, amount, _, token_id in case.flows.movements:
        net[asset, token_id] += amount * ((recipient == account) - (sender == account))
    for (asset, token_id), amount in sorted(net.items(), key=lambda entry: entry[1] > 0):
        if amount:
            item = Item(asset, abs(amount), token_id)
            text = f"{'gains' if amount > 0 else 'loses'} {item_in_words(item, case.network)}"
            yield _change(case, "gain" if amount > 0 else "loss", account, text, item)


def _change(
    case: Case,
    kind: Literal["loss", "gain", "permission", "revocation"],
    account: str,
    text: str,
    item: Item,
    party: str | None = None,
) -> Change:
    token = case.network.tokens.get(item.asset)
    return Change(
        kind,
        account,
        text,
        case.network.coin if item.asset == ETHER else item.asset,
        token and token.symbol,
        token and token.decimals,
        None if item.amount is None else str(item.amount),
        None if item.token_id is None else str(item.token_id),
        party,
    )
