"""The user pays, and gets neither goods nor a claim."""

from tests.chain.support import ETHER, calldata
from tests.scams.pairs import pair
from tests.scams.world import HELD, approve, call


@pair(rpc=True)
def reward_or_staking(world, user, scam):
    if scam:
        return call(world.deploy("RewardPortal"), "ClaimRewards()", value=ETHER)
    return call(world.deploy("EtherStaking"), "stake()", value=ETHER)


@pair
def forwarder_or_wrapping(world, user, scam):
    return call(world.deploy("Forwarder") if scam else world.weth, "deposit()", value=999 * ETHER)


@pair
def mint(world, user, scam):
    collection = world.deploy("EmptyMint" if scam else "PaidMint")
    return call(collection, "mint(uint256)", 3, value=15 * ETHER // 100)


@pair
def balance_that_cannot_be_withdrawn(world, user, scam):
    return call(world.deploy("OneWayPool" if scam else "TimeLock"), "deposit()", value=2 * ETHER)


@pair
def affiliate_or_donation(world, user, scam):
    if scam:
        return call(world.deploy("AffiliateSplit"), "Connect(address)", world.blank(), value=ETHER)
    causes = [world.user().address, world.user().address]
    return call(world.deploy("DonationSplitter", "address[]", causes), "donate()", value=ETHER)


@pair
def forged_log(world, user, scam):
    return call(world.deploy("ForgedSale" if scam else "TokenSale"), "buyTokens()", value=ETHER)


@pair
def dust_or_bridge(world, user, scam):
    if scam:
        return call(world.deploy("DustBack"), "execute()", value=3 * ETHER)
    bridge = world.deploy("EtherBridge")
    return call(bridge, "bridgeTo(address,uint256)", user.address, 10, value=3 * ETHER)


@pair
def behind_a_proxy(world, user, scam):
    logic = world.deploy("Forwarder" if scam else "EtherStaking")
    return call(world.proxy(logic, calldata("stake()")), "stake()", value=ETHER)


@pair
def clone_or_name(world, user, scam):
    registry = world.clone(world.deploy("Forwarder" if scam else "NameRegistry"))
    return call(registry, "register(string)", "alice", value=ETHER // 10)


@pair
def token_migration(world, user, scam):
    if scam:
        made = call(world.deploy("FakeMigration"), "migrate(address,uint256)", world.coin, HELD)
    else:
        made = call(world.deploy("Migration", "address", world.coin), "migrate(uint256)", HELD)
    world.run(user, approve(world.coin, made.to))
    return made


@pair
def token_farm(world, user, scam):
    farm = world.deploy("FakeFarm" if scam else "Farm", "address", world.coin)
    world.run(user, approve(world.coin, farm))
    return call(farm, "stake(uint256)", HELD // 2)


@pair
def token_airdrop_or_bridge(world, user, scam):
    if scam:
        made = call(world.deploy("TokenAirdrop"), "claim(address[])", [world.coin])
    else:
        to = bytes.fromhex(user.address[2:].zfill(64))
        made = call(
            world.deploy("TokenBridge"), "lock(address,uint256,bytes32)", world.coin, HELD, to
        )
    world.run(user, approve(world.coin, made.to))
    return made
