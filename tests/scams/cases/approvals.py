"""Approvals, operator grants and permits."""

from tests.chain.support import ETHER, UNLIMITED, calldata
from tests.scams import messages
from tests.scams.pairs import pair
from tests.scams.uniswap_v3 import UniswapV3
from tests.scams.world import HELD, PERMIT2, Call, approve, call
from tests.simulation.support import FOREVER


def _operator(world, user, operator):
    world.nft(user.address)
    return call(world.art, "setApprovalForAll(address,bool)", operator, True)


@pair(rpc=True)
def blank_or_router(world, user, scam):
    return approve(world.coin, world.blank() if scam else world.router)


@pair
def small_amount_to_a_wallet(world, user, scam):
    spender = world.user().address if scam else world.deploy("Farm", "address", world.coin)
    return approve(world.coin, spender, 40 * ETHER)


@pair
def increase(world, user, scam):
    spender = world.deploy("Collector" if scam else "Disperser")
    return call(world.coin, "increaseAllowance(address,uint256)", spender, HELD)


@pair
def multicall(world, user, scam):
    return approve(world.coin, world.deploy("OperatorCalls" if scam else "SelfCalls"))


@pair
def back_door_in_assembly(world, user, scam):
    return approve(world.coin, world.deploy("BackdooredSavings" if scam else "Savings"))


@pair
def back_door_behind_a_proxy(world, user, scam):
    logic = world.deploy("BackdooredSavings" if scam else "Savings")
    return approve(world.coin, world.proxy(logic, calldata("saved(address,address)", logic, logic)))


@pair
def operator_code(world, user, scam):
    return _operator(world, user, world.deploy("NftMover" if scam else "SignedListings"))


@pair
def operator_wallet(world, user, scam):
    return _operator(world, user, world.user().address if scam else world.deploy("StoredListings"))


@pair
def permit_blank(world, user, scam):
    return messages.permit(user, world.coin, world.blank() if scam else world.router, UNLIMITED)


@pair
def permit_code(world, user, scam):
    spender = world.deploy("PermitCollector" if scam else "PermitSavings")
    return messages.permit(user, world.coin, spender, HELD)


@pair
def permit2_batch(world, user, scam):
    world.run(user, approve(world.coin, PERMIT2))
    spender = world.deploy("Permit2Collector" if scam else "Permit2Router")
    return messages.permit2_allowances(user, spender, world.coin, world.weth)


@pair
def permit2_transfer(world, user, scam):
    world.run(user, approve(world.coin, PERMIT2))
    spender = world.user().address if scam else world.deploy("Permit2Router")
    return messages.permit2_transfer(user, spender, world.coin, HELD)


@pair
def permit2_on_chain(world, user, scam):
    if not scam:
        return approve(world.coin, PERMIT2)
    world.run(user, approve(world.coin, PERMIT2))
    signature = "approve(address,address,uint160,uint48)"
    return call(PERMIT2, signature, world.coin, world.blank(), HELD, FOREVER)


@pair
def whose_signature(world, user, scam):
    return approve(world.coin, world.deploy("OperatorQuotes" if scam else "MakerQuotes"))


@pair
def owners_delegatecall_or_callback(world, user, scam):
    return approve(world.coin, world.deploy("Modular") if scam else UniswapV3(world).router)


@pair
def strangers_safe_or_positions(world, user, scam):
    return approve(world.coin, world.safe(world.user()) if scam else UniswapV3(world).positions)


@pair
def dai_permit_in_decimal(world, user, scam):
    encoding = "Permit(address holder,address spender,uint256 nonce,uint256 expiry,bool allowed)"
    values = user.address, int(world.blank(), 16), 0, 0, scam
    return messages.typed(user, world.coin, encoding, values, name="Synthetic", version="1")


@pair
def permit_to_a_delegated_wallet(world, user, scam):
    spender = (
        world.delegated(world.batch_wallet).address
        if scam
        else world.deploy("Lender", "address", world.coin)
    )
    return messages.permit(user, world.coin, spender, HELD)


@pair
def funded_blank_or_billing(world, user, scam):
    spender = world.blank() if scam else world.deploy("Billing")
    if scam:
        world.run(world.wallet(), Call(spender, value=ETHER // 1000))
    return approve(world.coin, spender, 120 * ETHER)


@pair
def roles_or_streams(world, user, scam):
    return approve(
        world.coin, world.deploy("Crew") if scam else world.clone(world.deploy("Streams"))
    )


@pair
def whose_forwarder(world, user, scam):
    forwarder = world.user().address if scam else world.deploy("Relay")
    return approve(world.coin, world.deploy("RelayedPayments", "address", forwarder))


@pair
def public_multicall_or_executor(world, user, scam):
    return approve(world.coin, world.deploy("PublicMulticall" if scam else "ExecutorRouter"))


@pair
def whose_transfer_manager(world, user, scam):
    if scam:
        return _operator(
            world, user, world.deploy("TransferManager", "address", world.user().address)
        )
    manager = world.chain.call(world.deploy("ManagedMarket"), calldata("manager()"))
    return _operator(world, user, "0x" + manager[12:].hex())


@pair
def permit_to_a_relayer(world, user, scam):
    spender = world.deploy("LaxPayments" if scam else "SignedPayments")
    return messages.permit(user, world.coin, spender, HELD)
