"""The user pays, and gets neither goods nor a claim."""

from tests.chain.support import ETHER, calldata
from tests.scams.pairs import pair
from tests.scams.world import ENTRY_POINT, HELD, ZERO, approve, call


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


@pair
def second_contract_or_liquid_staking(world, user, scam):
    if scam:
        return call(world.deploy("Activator"), "activateNode(uint256)", 2, value=4 * ETHER)
    return call(world.deploy("LiquidStaking"), "submit(address)", ZERO, value=4 * ETHER)


@pair
def presale(world, user, scam):
    return call(
        world.deploy("CrookedPresale" if scam else "Crowdfund"), "contribute()", value=ETHER
    )


@pair
def quiz_or_auction(world, user, scam):
    if scam:
        return call(world.deploy("Quiz"), "Try(string)", "a shadow", value=2 * ETHER)
    return call(world.deploy("Auction"), "bid()", value=2 * ETHER)


@pair
def self_destruct_or_gas_deposit(world, user, scam):
    if not scam:
        return call(ENTRY_POINT, "depositTo(address)", user.address, value=ETHER)
    code = bytes.fromhex(f"7573{world.blank()[2:]}ff3d526016600af3")  # PUSH20, SELFDESTRUCT
    return call(world.deploy(code), "withdrawRewards()", value=ETHER)


@pair
def behind_a_beacon(world, user, scam):
    proxy = world.beacon_proxy(world.deploy("Rectifier" if scam else "Raffle"))
    return call(proxy, "enter()", value=ETHER // 2)


@pair
def swap_for_nothing_or_repayment(world, user, scam):
    if scam:
        made = call(world.deploy("CrumbExchange"), "swap(address,uint256)", world.coin, HELD)
    else:
        made = call(world.deploy("Lender", "address", world.coin), "repay(uint256)", HELD // 2)
        world.mint(made.to)
        world.run(user, call(made.to, "borrow()", value=ETHER))
    world.run(user, approve(world.coin, made.to))
    return made


@pair
def nft_upgrade(world, user, scam):
    contract = world.deploy("Reveal" if scam else "NftStaking")
    world.run(user, call(world.art, "setApprovalForAll(address,bool)", contract, True))
    return call(contract, "evolve(address,uint256)", world.art, world.nft(user.address))


@pair
def trading_bot_or_invoice(world, user, scam):
    if scam:
        return call(world.deploy("ArbitrageBot"), "start()", value=ETHER)
    invoice = b"order 1042", world.user().address
    return call(world.deploy("Checkout"), "payInvoice(bytes32,address)", *invoice, value=ETHER)


@pair
def release_fee_or_membership(world, user, scam):
    if scam:
        return call(world.deploy("ReleaseFee"), "unlock()", value=24 * ETHER // 100)
    return call(world.deploy("Membership"), "renew(uint256)", 12, value=24 * ETHER // 100)


@pair
def validation_or_vested_sale(world, user, scam):
    if scam:
        check = world.deploy("WalletCheck")
        made = call(check, "validate(address,address)", world.coin, world.blank())
    else:
        made = call(world.deploy("VestedSale", "address", world.coin), "participate(uint256)", HELD)
    world.run(user, approve(world.coin, made.to))
    return made


@pair
def wheel_or_lottery(world, user, scam):
    if scam:
        return call(world.deploy("LuckyWheel"), "spin()", value=ETHER // 2)
    return call(world.deploy("Lottery"), "play(uint96)", 10, value=ETHER // 2)


@pair
def rollup_bridge(world, user, scam):
    bridge = world.deploy("FalseBridge" if scam else "RollupBridge")
    return call(bridge, "bridgeETH(uint32,bytes)", 200_000, b"", value=5 * ETHER)
