"""Tokens that can be bought on Uniswap, and not sold."""

from tests.chain.support import ETHER
from tests.scams.pairs import pair
from tests.scams.uniswap_v3 import UniswapV3
from tests.scams.world import HELD, approve, call
from tests.simulation.support import FOREVER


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


@pair
def shrinking_sale(world, user, scam):
    return world.buy(world.listed("Shrinking" if scam else "BothWaysTax"), user.address)


@pair
def same_block(world, user, scam):
    return world.buy(world.listed("BriefWindow" if scam else "NoSandwiches"), user.address)


@pair
def on_v3(world, user, scam):
    v3 = UniswapV3(world)
    return v3.swap(world.weth, v3.listed("NoSales" if scam else "PlainToken"), user.address)


@pair
def bought_with_tokens(world, user, scam):
    path = [world.coin, world.weth, world.listed("GasBurner" if scam else "Cooldown")]
    world.run(user, approve(world.coin, world.router))
    signature = "swapExactTokensForTokens(uint256,uint256,address[],address,uint256)"
    return call(world.router, signature, HELD, 0, path, user.address, FOREVER)


@pair
def tax_wallet_that_refuses_ether(world, user, scam):
    marketing = world.deploy("Referee") if scam else world.wallet().address
    token = world.listed("SwapBack", "address address", world.router, marketing)
    return world.buy(token, user.address)


@pair
def only_contracts_can_sell(world, user, scam):
    return world.buy(world.listed("OnlyContracts" if scam else "MaxWallet"), user.address)


@pair
def tax_that_changes(world, user, scam):
    return world.buy(world.listed("ClimbingTax" if scam else "LaunchTax"), user.address)


@pair
def balance_unlike_the_log(world, user, scam):
    return world.buy(world.listed("ShortCredit" if scam else "Reflecting"), user.address)
