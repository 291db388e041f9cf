"""Someone else's tokens were moved in a block, and the user approves the same spender."""

from tests.chain.support import ETHER, calldata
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


@pair
def spent_operator_grant(world, user, scam):
    earlier, operator = world.user(), world.deploy("RosterMover" if scam else "StoredListings")
    granting = call(world.art, "setApprovalForAll(address,bool)", operator, True)
    number = world.nft(earlier.address)
    world.run(earlier, granting)
    if scam:
        roster = "0x" + world.chain.call(operator, calldata("roster()"))[12:].hex()
        taking = call(operator, "tick(address,uint256,address)", world.art, number, world.blank())
        world.run(world.owners[operator], call(roster, "set(address)", earlier.address), taking)
    else:
        world.run(
            earlier, call(operator, "list(address,uint256,uint256)", world.art, number, ETHER)
        )
        world.run(world.user(), call(operator, "buy(uint256)", 0, value=ETHER))
    return granting
