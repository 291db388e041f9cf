"""Signed orders that give something for nothing, or pay another."""

from tests.chain.support import ETHER
from tests.scams import messages
from tests.scams.pairs import pair
from tests.scams.world import HELD


def _listing(world, user, *payments):
    return messages.listing(user, world.art, [world.nft(user.address)], *payments)


@pair
def nft_for_a_wei(world, user, scam):
    return messages.seaport(user, _listing(world, user, (user.address, 1 if scam else ETHER // 50)))


@pair
def royalty(world, user, scam):
    share = 99 if scam else 10
    payments = (user.address, (100 - share) * ETHER // 100), (world.blank(), share * ETHER // 100)
    return messages.seaport(user, _listing(world, user, *payments))


@pair
def second_leaf(world, user, scam):
    second = [] if scam else [(user.address, 2 * ETHER)]
    first = _listing(world, user, (user.address, ETHER))
    return messages.seaport(user, first, _listing(world, user, *second))


@pair
def cow_receiver(world, user, scam):
    receiver = world.blank() if scam else user.address
    return messages.cow(user, world.coin, HELD, world.weth, ETHER, receiver)


@pair
def limit_price(world, user, scam):
    return messages.one_inch(user, world.coin, HELD, world.weth, 1000 if scam else ETHER)


@pair
def dutch_output(world, user, scam):
    shares = [ETHER // 400, ETHER] if scam else [ETHER, ETHER // 400]
    recipients = user.address, world.blank()
    outputs = [(world.weth, n, n * 99 // 100, to) for n, to in zip(shares, recipients, strict=True)]
    return messages.uniswap_x(user, world.coin, HELD, *outputs)
