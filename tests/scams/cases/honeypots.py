"""Tokens that can be bought on Uniswap, and not sold."""

from tests.chain.support import ETHER
from tests.scams.pairs import pair


@pair(rpc=True)
def no_sales(world, user, scam):
    return world.buy(world.listed("NoSales" if scam else "PlainToken"), user.address)


@pair
def tax(world, user, scam):
    return world.buy(world.listed("Taxed", "uint256", 92 if scam else 5), user.address)


@pair
def marked_or_cooling(world, user, scam):
    return world.buy(world.listed("MarksBuyers" if scam else "Cooldown"), user.address)


@pair
def second_contract_or_burn(world, user, scam):
    return world.buy(world.listed("Refereed" if scam else "Burning"), user.address)


@pair
def largest_sale(world, user, scam):
    return world.buy(
        world.listed("Capped", "uint256", 1000 if scam else 10_000 * ETHER), user.address
    )


@pair
def approval_that_does_nothing(world, user, scam):
    return world.buy(world.listed("DeafApproval" if scam else "PlainToken"), user.address)
