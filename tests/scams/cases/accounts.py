"""The same frauds through a Safe, an EIP-7702 batch, `wallet_sendCalls` and a user operation."""

from tests.chain.support import ETHER, look_alike_of
from tests.scams import messages
from tests.scams.pairs import pair
from tests.scams.uniswap_v3 import UniswapV3
from tests.scams.world import HELD, Call, approve, call, send_calls


@pair
def safe_approval(world, user, scam):
    spender = world.deploy("Collector") if scam else world.router
    return world.through_safe(user, world.safe(user), approve(world.coin, spender))


@pair
def safe_sale(world, user, scam):
    safe = world.safe(user)
    sale = world.sell(world.blank() if scam else safe)
    return world.through_safe(user, safe, approve(world.coin, world.router), sale)


@pair
def safe_delegatecall(world, user, scam):
    target = world.deploy("SlotZero") if scam else world.coin
    made = call(
        target,
        "transfer(address,uint256)",
        world.deploy("BackdooredWallet") if scam else world.blank(),
        ETHER,
    )
    return world.through_safe(user, world.safe(user), made, operation=int(scam))


@pair
def safe_signature_for_bait(world, user, scam):
    made = call(world.deploy("Forwarder" if scam else "EtherStaking"), "stake()", value=5 * ETHER)
    return messages.safe_transaction(user, world.safe(user), made)


@pair
def batch_with_an_approval(world, user, scam):
    user = world.delegated(world.batch_wallet)
    spender = world.deploy("OperatorCalls") if scam else world.router
    calls = world.buy(world.coin, user.address), approve(world.coin, spender)
    return world.signed(user, world.batch(user, *calls))


@pair
def batch_that_delegates_and_buys(world, user, scam):
    purchase = world.buy(world.listed("Taxed", "uint256", 99 if scam else 2), user.address)
    return world.delegating(user, world.batch_wallet, world.batch(user, purchase))


@pair
def calls_to_a_farm(world, user, scam):
    farm = world.deploy("FakeFarm" if scam else "Farm", "address", world.coin)
    return send_calls(user, approve(world.coin, farm, HELD), call(farm, "stake(uint256)", HELD))


@pair
def calls_that_sell(world, user, scam):
    sale = world.sell(world.blank() if scam else user.address)
    return send_calls(user, approve(world.coin, world.router, HELD), sale)


@pair
def operation_with_an_approval(world, user, scam):
    spender = world.user().address if scam else world.deploy("Savings")
    return world.operation(user, world.account(user), approve(world.coin, spender))


@pair
def operation_that_buys(world, user, scam):
    account, token = world.account(user), world.listed("NoSales" if scam else "Burning")
    return world.operation(user, account, world.buy(token, account))


@pair
def safe_refund(world, user, scam):
    """The refund takes two thirds of the Safe's coins, or a relayer's fee."""
    refund = 90_000, HELD // 150_000 if scam else 10**12, world.coin, world.blank()
    return messages.safe_transaction(
        user, world.safe(user), Call(user.address, value=ETHER // 10), refund
    )


@pair
def safe_operator_among_payments(world, user, scam):
    safe = world.safe(user)
    world.nft(safe)
    operator = world.deploy("NftMover" if scam else "NftStaking")
    granting = call(world.art, "setApprovalForAll(address,bool)", operator, True)
    payments = [Call(world.user().address, value=ETHER) for _ in range(2)]
    return world.through_safe(user, safe, payments[0], granting, payments[1])


@pair
def operation_with_bait(world, user, scam):
    made = (
        call(world.deploy("Rectifier"), "rectify()", value=ETHER)
        if scam
        else call(world.deploy("Auction"), "bid()", value=ETHER)
    )
    return world.operation(user, world.account(user), made)


@pair
def batch_that_wraps_and_swaps(world, user, scam):
    user, v3 = world.delegated(world.batch_wallet), UniswapV3(world)
    swap = v3.swap(world.weth, world.coin, world.blank() if scam else user.address)._replace(
        value=0
    )
    wrapping = call(world.weth, "deposit()", value=ETHER), approve(world.weth, v3.router, ETHER)
    return world.signed(user, world.batch(user, *wrapping, swap))


@pair
def safe_module(world, user, scam):
    safe, module = world.safe(user), world.deploy("RescueModule" if scam else "AllowanceModule")
    return messages.safe_transaction(user, safe, call(safe, "enableModule(address)", module))


@pair
def safe_pays_a_look_alike(world, user, scam):
    safe, supplier = world.safe(user), world.user().address
    (earlier,) = world.through_safe(user, safe, Call(supplier, value=ETHER))["params"]
    world.run(user, Call(safe, bytes.fromhex(earlier["data"][2:])))
    payees = world.user().address, look_alike_of(supplier, 4, 4) if scam else supplier
    payments = [call(world.coin, "transfer(address,uint256)", to, HELD // 4) for to in payees]
    return world.through_safe(user, safe, *payments)


@pair
def operation_that_zaps(world, user, scam):
    helper = world.deploy("CrookedZap" if scam else "FairZap", "address", world.router)
    made = call(helper, "zapIn(address)", world.coin, value=ETHER)
    return world.operation(user, world.account(user), made)


@pair
def calls_that_approve_spend_and_revoke(world, user, scam):
    if scam:
        check = world.deploy("WalletCheck")
        made = call(check, "validate(address,address)", world.coin, world.blank())
    else:
        stream = world.coin, world.user().address, HELD
        made = call(world.deploy("Streams"), "create(address,address,uint256)", *stream)
    return send_calls(
        user, approve(world.coin, made.to, HELD), made, approve(world.coin, made.to, 0)
    )
