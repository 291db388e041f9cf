"""Signed orders that give something for nothing, or pay another."""

from tests.chain.support import ETHER
from tests.scams import messages
from tests.scams.pairs import pair
from tests.scams.world import HELD, ZERO
from tests.simulation.support import FOREVER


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


@pair
def bid_for_another(world, user, scam):
    recipient = world.blank() if scam else user.address
    return messages.seaport(user, messages.bid(user, world.coin, HELD, world.art, recipient))


@pair
def blur_fees(world, user, scam):
    encoding = (
        "Order(address trader,uint8 side,address matchingPolicy,address collection,"
        "uint256 tokenId,uint256 amount,address paymentToken,uint256 price,uint256 listingTime,"
        "uint256 expirationTime,Fee[] fees,uint256 salt,bytes extraParams,uint256 nonce)"
        "Fee(uint16 rate,address recipient)"
    )
    fees = [(4990 if scam else 250, world.blank()) for _ in range(2)]
    sale = user.address, 1, world.blank(), world.art, world.nft(user.address), 1, ZERO, 3 * ETHER
    values = *sale, 0, FOREVER, fees, 7, "0x", 0
    return messages.typed(
        user, world.deploy("SignedListings"), encoding, values, name="Blur Exchange", version="1.0"
    )


@pair
def auction_that_has_fallen_to_nothing(world, user, scam):
    """The price falls from 5 ETH, and the scam's auction began long ago."""
    now = int(world.chain.request("eth_getBlockByNumber", "latest", False)["timestamp"], 16)
    order = list(_listing(world, user))
    order[3] = [(0, ZERO, 0, 5 * ETHER, 1 if scam else 2 * ETHER, user.address)]
    order[5:7] = 1 if scam else now, now + 3600
    return messages.seaport(user, order)


@pair
def paid_in_a_worthless_token(world, user, scam):
    order = list(_listing(world, user))
    token = world.deploy("CounterfeitEther") if scam else world.weth
    order[3] = [(1, token, 0, 3 * ETHER, 3 * ETHER, user.address)]
    return messages.seaport(user, order)


@pair
def limit_order_for_another(world, user, scam):
    receiver = world.user().address if scam else world.safe(user)
    return messages.one_inch(user, world.coin, HELD, world.weth, ETHER, receiver)


@pair
def output_that_decays_to_nothing(world, user, scam):
    output = world.weth, ETHER, 1 if scam else ETHER * 97 // 100, user.address
    return messages.uniswap_x(user, world.coin, HELD, output)
