"""Tokens sent where nobody can get them back."""

from tests.chain.support import ETHER
from tests.scams.pairs import pair
from tests.scams.world import HELD, ZERO, approve, call, send_calls
from tests.simulation.support import FOREVER


@pair
def to_their_own_contract(world, user, scam):
    return call(
        world.coin, "transfer(address,uint256)", world.coin if scam else world.blank(), HELD
    )


@pair
def to_zero_or_burnt(world, user, scam):
    if scam:
        return call(world.coin, "transfer(address,uint256)", ZERO, HELD)
    return call(world.coin, "burn(uint256)", 10 * ETHER)


@pair
def nft_to_its_collection(world, user, scam):
    to, number = world.art if scam else world.user().address, world.nft(user.address)
    return call(world.art, "transferFrom(address,address,uint256)", user.address, to, number)


@pair
def to_their_own_contract_in_a_batch(world, user, scam):
    """A Uniswap pair redeems the shares that are sent to it."""
    if scam:
        payees = world.blank(), world.coin
        return send_calls(
            user, *(call(world.coin, "transfer(address,uint256)", to, HELD // 2) for to in payees)
        )
    signature = "addLiquidityETH(address,uint256,uint256,uint256,address,uint256)"
    adding = call(
        world.router, signature, world.coin, HELD, 0, 0, user.address, FOREVER, value=ETHER
    )
    world.run(user, approve(world.coin, world.router), adding)
    returning = call(world.pair, "transfer(address,uint256)", world.pair, ETHER)
    return send_calls(user, returning, call(world.pair, "burn(address)", user.address))


@pair
def to_their_own_contract_on_a_payroll(world, user, scam):
    payroll = world.deploy("Payroll")
    world.run(user, approve(world.coin, payroll))
    staff = [world.user().address, world.coin if scam else world.safe(world.user())]
    return call(payroll, "payTokens(address,address[],uint256)", world.coin, staff, HELD // 2)


@pair
def wrapped_ether_sent_back(world, user, scam):
    world.run(user, call(world.weth, "deposit()", value=5 * ETHER))
    if scam:
        return call(world.weth, "transfer(address,uint256)", world.weth, 5 * ETHER)
    return call(world.weth, "withdraw(uint256)", 5 * ETHER)


@pair
def purchase_for_address_zero(world, user, scam):
    return world.buy(world.coin, ZERO if scam else user.address)
