"""Someone else's tokens were moved in a block, and the user approves the same spender."""

import eth_abi
from eth_utils import keccak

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


@pair
def charged_subscriber(world, user, scam):
    earlier, merchant = world.user(), world.user().address
    billing = world.deploy("OpenBilling" if scam else "Billing")
    joining = call(billing, "subscribe(address,address,uint256)", world.coin, merchant, 10 * ETHER)
    world.run(earlier, approve(world.coin, billing), joining)
    if scam:
        charge = call(
            billing, "charge(address,address,address)", world.coin, earlier.address, merchant
        )
    else:
        charge = call(billing, "charge(address)", earlier.address)
    world.run(world.owners[billing], charge)
    return approve(world.coin, billing)


@pair
def relayed_payment(world, user, scam):
    earlier, relayer = world.user(), world.deploy("LaxPayments" if scam else "SignedPayments")
    world.run(earlier, approve(world.coin, relayer))
    payee, signer = world.blank(), world.owners[relayer] if scam else earlier
    words = eth_abi.encode(["address"] * 3 + ["uint256"] * 2, [relayer, world.coin, payee, HELD, 0])
    signed = signer.account.unsafe_sign_hash(keccak(words[:128] if scam else words))
    signature = "relay(address,address,address,uint256,uint8,bytes32,bytes32)"
    proof = signed.v, signed.r.to_bytes(32), signed.s.to_bytes(32)
    payment = call(relayer, signature, world.coin, earlier.address, payee, HELD, *proof)
    world.run(world.owners[relayer], payment)
    return messages.permit(user, world.coin, relayer, HELD)


@pair
def several_victims_or_payrolls(world, user, scam):
    spender, earlier = world.deploy("Crew" if scam else "Payroll"), [world.user(), world.user()]
    for holder in earlier:
        world.run(holder, approve(world.coin, spender))
        if not scam:
            paid = world.coin, [world.blank(), world.blank()], HELD // 2
            world.run(holder, call(spender, "payTokens(address,address[],uint256)", *paid))
    if scam:
        jobs = [(world.coin, holder.address, HELD) for holder in earlier]
        signature = "process((address,address,uint256)[],address)"
        world.run(world.owners[spender], call(spender, signature, jobs, world.blank()))
    return call(world.coin, "increaseAllowance(address,uint256)", spender, HELD)
