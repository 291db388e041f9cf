"""Effects summed up: who gave and who got each asset, the coin and NFTs included."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.effects import Effects, Movement
from chainsieve.chain.tokens import ETHER
from chainsieve.chain.transactions import Transaction


class Flows:
    """Worked out once for a case, since most rules on effects read it."""

    __slots__ = ("movements", "net", "wrappers")

    def __init__(self, calls: Sequence[Transaction], effects: Effects, wrapped: str | None) -> None:
        self.movements = [] if effects.failed else list(_movements(calls, effects))
        self.wrappers = _wrappers(self.movements, effects, wrapped)
        """The tokens that stand for the coin, one for one."""
        for wrap in effects.wraps:
            if wrap.asset in self.wrappers:
                self.movements.append(wrap._replace(sender=ZERO_ADDRESS))
        for unwrap in effects.unwraps:
            if unwrap.asset in self.wrappers:
                self.movements.append(unwrap._replace(recipient=ZERO_ADDRESS))
        self.net: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """The change in each party's holding of each asset. NFTs are counted."""
        for asset, sender, recipient, amount, _, _ in self.movements:
            gave, got = self.net[sender], self.net[recipient]
            gave[asset] = gave.get(asset, 0) - amount
            got[asset] = got.get(asset, 0) + amount

    def gains(self, party: str) -> dict[str, int]:
        return {asset: n for asset, n in self.net.get(party, {}).items() if n > 0}

    def losses(self, party: str) -> dict[str, int]:
        return {asset: -n for asset, n in self.net.get(party, {}).items() if n < 0}

    def payees(self) -> list[str]:
        """Those who end up with more, and gave nothing."""
        return [p for p, net in self.net.items() if min(net.values()) >= 0 < max(net.values())]

    def takers(self, asset: str) -> dict[str, int]:
        """Who ends up with more of the asset."""
        return {party: net[asset] for party, net in self.net.items() if net.get(asset, 0) > 0}


def _movements(calls: Sequence[Transaction], effects: Effects) -> Iterator[Movement]:
    # Where the chain logs the coin (EIP-7708), traces and the calls' values would repeat it.
    is_logged = effects.inner is None and any(m.asset == ETHER for m in effects.movements)
    for call in calls:
        if call.value and not is_logged:
            yield Movement(ETHER, call.sender, call.to or call.created or "", call.value, -1)
    for inner in effects.inner or ():
        if inner.value and not inner.failed:
            yield Movement(ETHER, inner.sender, inner.recipient, inner.value, -1)
    for movement in effects.movements:
        if movement.amount and (is_logged or movement.asset != ETHER):
            yield movement
    yield from (movement for movement in effects.nfts if movement.amount)


def _wrappers(movements: list[Movement], effects: Effects, wrapped: str | None) -> set[str]:
    """The network's own, and any token that is seen to move as one does."""
    logging = {entry.asset for entry in (*effects.wraps, *effects.unwraps)}
    return {wrapped or ETHER} | logging.intersection(movement.asset for movement in movements)
