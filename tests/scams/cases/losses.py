"""Tokens sent where nobody can get them back."""

from tests.chain.support import ETHER
from tests.scams.pairs import pair
from tests.scams.world import HELD, ZERO, call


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
