"""Someone else's tokens were moved in a block, and the user approves the same spender."""

from tests.scams import messages
from tests.scams.pairs import pair
from tests.scams.world import HELD, approve, call


def spend_permit(world, earlier, scam):
    spender = world.deploy("PermitCollector" if scam else "PermitSavings")
    signed = messages.signature(earlier, messages.permit(earlier, world.coin, spender, HELD))
    arguments = world.coin, earlier.address, HELD
    if scam:
        signature = "redeem(address,address,uint256,address,uint8,bytes32,bytes32)"
        arguments += (world.blank(),)
    else:
        signature = "saveFor(address,address,uint256,uint8,bytes32,bytes32)"
    world.run(world.owners[spender], call(spender, signature, *arguments, *signed))
    return spender


@pair
def spent_permit(world, user, scam):
    return approve(world.coin, spend_permit(world, world.user(), scam))


@pair
def spent_approval(world, user, scam):
    earlier = world.user()
    if scam:
        spender = world.deploy("Club")
        joining = call(spender, "join()")
        spending = call(spender, "compound(address,address)", world.coin, world.blank())
    else:
        spender = world.deploy("StandingOrders", "address", world.router)
        joining = call(spender, "place(address,uint256,uint256)", world.coin, HELD, 10**17)
        spending = call(spender, "run(uint256)", 0)
    world.run(earlier, approve(world.coin, spender), joining)
    world.run(world.owners[spender], spending)
    return approve(world.coin, spender)
