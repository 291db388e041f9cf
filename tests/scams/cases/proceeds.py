"""The trade is real, and a stranger gets what it brings."""

from tests.chain.support import ETHER, calldata
from tests.scams.pairs import pair
from tests.scams.uniswap_v3 import UniswapV3
from tests.scams.world import HELD, ZERO, approve, call
from tests.simulation.support import FOREVER


@pair(rpc=True)
def purchase(world, user, scam):
    return world.buy(world.coin, world.blank() if scam else user.address)


@pair
def sale(world, user, scam):
    world.run(user, approve(world.coin, world.router))
    return world.sell((world.user() if scam else user).address)


@pair
def aggregators_fee(world, user, scam):
    aggregator = world.deploy("Aggregator", "address uint256", world.router, 9700 if scam else 85)
    return call(aggregator, "buy(address)", world.coin, value=ETHER)


@pair
def nft_offer(world, user, scam):
    market, number = (
        world.deploy("CrookedOffers" if scam else "FairOffers"),
        world.nft(user.address),
    )
    world.run(world.user(), call(market, "bid(address,uint256)", world.art, number, value=ETHER))
    world.run(user, call(world.art, "setApprovalForAll(address,bool)", market, True))
    return call(market, "acceptOffer(address,uint256)", world.art, number)


@pair
def liquidity(world, user, scam):
    world.run(user, approve(world.coin, world.router))
    signature = "addLiquidityETH(address,uint256,uint256,uint256,address,uint256)"
    to = world.blank() if scam else user.address
    return call(world.router, signature, world.coin, HELD, 0, 0, to, FOREVER, value=2 * ETHER)


@pair
def vault_redemption(world, user, scam):
    vault = world.deploy("ShareVault", "address", world.coin)
    deposit = call(vault, "deposit(uint256,address)", HELD, user.address)
    world.run(user, approve(world.coin, vault), deposit)
    to = world.blank() if scam else user.address
    return call(vault, "redeem(uint256,address,address)", HELD, to, user.address)


@pair
def v3_purchase(world, user, scam):
    return UniswapV3(world).swap(world.weth, world.coin, (world.user() if scam else user).address)


@pair
def v3_unwrapping(world, user, scam):
    v3, other = UniswapV3(world), world.blank()
    world.run(user, approve(world.coin, v3.router))
    recipient, fee_taker = (other, user.address) if scam else (user.address, other)
    signature = "unwrapWETH9WithFee(uint256,address,uint256,address)"
    calls = (
        v3.swap(world.coin, world.weth, ZERO),
        call(v3.router, signature, 0, recipient, 25, fee_taker),
    )
    return call(v3.router, "multicall(bytes[])", [made.data for made in calls])


@pair
def vault_deposit(world, user, scam):
    vault = world.deploy("ShareVault", "address", world.coin)
    world.run(user, approve(world.coin, vault))
    return call(vault, "deposit(uint256,address)", HELD, world.blank() if scam else user.address)


@pair
def nft_purchase(world, user, scam):
    seller, market = world.user(), world.deploy("StoredListings")
    number = world.nft(seller.address)
    listing = call(market, "list(address,uint256,uint256)", world.art, number, ETHER)
    world.run(seller, call(world.art, "setApprovalForAll(address,bool)", market, True), listing)
    signature = "buy(address,address,uint256,bool)"
    return call(
        world.deploy("Concierge"), signature, market, world.art, number, not scam, value=ETHER
    )


@pair
def zap(world, user, scam):
    helper = world.deploy("CrookedZap" if scam else "FairZap", "address", world.router)
    return call(helper, "zapIn(address)", world.coin, value=2 * ETHER)


@pair
def liquidity_removed(world, user, scam):
    world.run(user, liquidity(world, user, scam=False), approve(world.pair, world.router))
    signature = "removeLiquidityETH(address,uint256,uint256,uint256,address,uint256)"
    to = (world.user() if scam else user).address
    return call(world.router, signature, world.coin, 20 * ETHER, 0, 0, to, FOREVER)


@pair
def surplus(world, user, scam):
    helper = world.deploy("SurplusKeeper", "address", world.router)
    world.run(user, approve(world.coin, helper))
    asking = calldata("getAmountsOut(uint256,address[])", HELD, [world.coin, world.weth])
    worth = int.from_bytes(world.chain.call(world.router, asking)[-32:])
    quoted = worth * (3 if scam else 99) // 100
    return call(helper, "sell(address,uint256,uint256)", world.coin, HELD, quoted)


@pair
def swap_and_bridge(world, user, scam):
    helper = world.deploy("SwapAndKeep" if scam else "SwapAndBridge", "address", world.router)
    signature = "swapAndBridge(address,address,uint256)"
    return call(helper, signature, world.coin, user.address, 8453, value=ETHER)
