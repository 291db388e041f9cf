"""Whether a token that was just bought can go back to its pool.

Every exchange needs the token to arrive there, so this needs no knowledge of any of them. It is
tried both ways that routers use, and later: traps leave the first moments open, and honest
tokens close them against bots.
"""

from collections.abc import Sequence

from chainsieve.chain.abi_encoding import encode_call
from chainsieve.chain.effects import effects_of
from chainsieve.chain.transactions import Transaction
from chainsieve.errors import ServiceError
from chainsieve.sources.rounds import Lookup, together
from chainsieve.sources.simulation.results import Resale, Sale
from chainsieve.sources.simulation.settings import Head, funded, lifelike
from chainsieve.sources.simulation.steps import Engine, Stage

_BLOCKS_LATER, _SECONDS_LATER = 20, 3600
_GAS = 3_000_000
# Uniswap V2's router: WETH, the two sales for the coin, and addLiquidityETH.
_TRADING = "ad5c4648", "791ac947", "18cbafe5", "f305d719"
_OWN_TRADE = "it fails where the token sells its collected tax, which may pass"
# A pool with reserves has issued shares, so this is a fork or a replay that lacks some storage.
_PARTIAL_STATE = "the node's state is incomplete: the pool has reserves, but no shares"


def resell(engine: Engine, resale: Resale, head: Head, purchase: Stage) -> Lookup[Sale]:
    """The worse of the two ways."""
    _, token, bought, buyer, pool, router = resale
    amount = bought - bought // 100  # Rebasing tokens round a balance down.

    def call(sender: str, signature: str, *arguments: str | int) -> Transaction:
        return Transaction(None, sender, token, data=encode_call(signature, *arguments))

    def attempt(sale: Sequence[Transaction]) -> Lookup[Sale]:
        reading = call(buyer, "balanceOf(address)", pool)
        supply = Transaction(None, buyer, pool, data=encode_call("totalSupply()"))
        when = head.after(_BLOCKS_LATER, _SECONDS_LATER)
        stages = [purchase, lifelike([supply, reading, *sale, reading], head, _GAS, when)]
        results = yield from engine([funded(stage) for stage in stages])
        shares, before, *_, sold, after = results[len(purchase.calls) :]
        if any(result.failure for result in results[: len(purchase.calls)]):
            return Sale(1)  # The purchase itself no longer goes through.
        doubt = _PARTIAL_STATE if shares.returned == bytes(32) and not shares.failure else None
        if sold.failure:
            return Sale(0, sold.failure, _OWN_TRADE if sold.last_selector in _TRADING else doubt)
        grown = int.from_bytes(after.returned[:32]) - int.from_bytes(before.returned[:32])
        # A token that sells its own takings on the way also makes the pool's balance grow.
        moves = effects_of(sold.logs).movements
        others = sum(
            m.amount for m in moves if (m.asset, m.sender, m.recipient) == (token, token, pool)
        )
        return Sale(min(max(grown - others, 0) / amount, 1), None, doubt)

    pushed = [call(buyer, "transfer(address,uint256)", pool, amount)]
    pulled = [
        call(buyer, "approve(address,uint256)", router, amount),
        call(router, "transferFrom(address,address,uint256)", buyer, pool, amount),
    ]
    sales = []
    for sale in (yield from together([attempt(pushed), attempt(pulled)])):
        if isinstance(sale, ServiceError):
            raise sale
        sales.append(sale)
    return min(sales, key=lambda sale: (sale.arrived, sale.doubt is not None))
