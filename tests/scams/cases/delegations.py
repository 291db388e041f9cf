"""EIP-7702: handing one's account to code, and paying an account that was handed over."""

from tests.chain.support import ETHER
from tests.scams.pairs import pair
from tests.scams.world import HELD, ZERO, Call, call


@pair(rpc=True)
def to_a_sweeper(world, user, scam):
    return world.delegating(user, world.deploy("Sweeper") if scam else world.batch_wallet)


@pair
def to_a_wallet_with_a_back_door(world, user, scam):
    return world.delegating(user, world.deploy("BackdooredWallet" if scam else "SponsoredWallet"))


@pair
def to_a_blank_or_to_nothing(world, user, scam):
    return world.delegating(world.delegated(world.batch_wallet), world.blank() if scam else ZERO)


@pair
def ether_to_a_swept_wallet(world, user, scam):
    payee = world.delegated(world.deploy("Sweeper") if scam else world.batch_wallet)
    return Call(payee.address, value=ETHER)


@pair
def tokens_to_a_swept_wallet(world, user, scam):
    payee = world.delegated(world.deploy("Sweeper")).address if scam else world.safe(world.user())
    return call(world.coin, "transfer(address,uint256)", payee, HELD)


@pair
def to_a_sweeper_that_is_set_up_later(world, user, scam):
    return world.delegating(user, world.deploy("StoredSweeper" if scam else "EntryPointWallet"))


@pair
def to_a_wallet_that_anyone_can_use(world, user, scam):
    return world.delegating(user, world.deploy("OpenWallet" if scam else "SessionWallet"))


@pair
def ether_to_a_wallet_swept_to_a_stored_address(world, user, scam):
    if not scam:
        return Call(world.account(world.user()), value=ETHER)
    payee = world.delegated(world.deploy("StoredSweeper")).address
    world.run(world.wallet(), call(payee, "initialize(address)", world.blank()))
    return Call(payee, value=ETHER)


@pair
def to_code_that_a_stranger_picks(world, user, scam):
    return world.delegating(user, world.deploy("SteeredWallet" if scam else "ModularWallet"))


@pair
def to_a_hashed_sponsor_or_a_guardian(world, user, scam):
    return world.delegating(user, world.deploy("OriginWallet" if scam else "GuardedWallet"))


@pair
def to_a_wallet_that_anyone_can_claim(world, user, scam):
    return world.delegating(user, world.deploy("UnclaimedWallet" if scam else "ClaimedWallet"))


@pair
def swept_wallet_or_deposit_address(world, user, scam):
    if scam:
        return Call(world.delegated(world.deploy("IndirectSweeper")).address, value=ETHER)
    return Call(world.deploy("DepositAddress"), value=ETHER)


@pair
def swept_wallet_on_a_payroll(world, user, scam):
    payee = world.delegated(world.deploy("IndirectSweeper" if scam else "GuardedWallet"))
    staff = [world.user().address, payee.address, world.user().address]
    return call(world.deploy("Payroll"), "payEther(address[])", staff, value=3 * ETHER)


@pair
def nft_to_a_swept_wallet(world, user, scam):
    payee = world.delegated(world.deploy("Sweeper" if scam else "ModularWallet"))
    moved = user.address, payee.address, world.nft(user.address)
    return call(world.art, "transferFrom(address,address,uint256)", *moved)
