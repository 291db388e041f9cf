"""Code that shows a simulation one thing, and does another in a block."""

from tests.chain.support import ETHER
from tests.scams.pairs import pair
from tests.scams.world import approve, call


def _enter(world, contract):
    made = world.deploy(contract)
    world.chain.request("anvil_setBalance", made, hex(ETHER // 10))
    return call(made, "enter()", value=ETHER)


@pair
def gas_price(world, user, scam):
    return _enter(world, "GasPriceProbe" if scam else "GasRebate")


@pair
def coinbase(world, user, scam):
    return _enter(world, "CoinbaseProbe" if scam else "BuilderTip")


@pair
def gas_left(world, user, scam):
    return _enter(world, "GasProbe" if scam else "GasFloor")


@pair
def owners_switch(world, user, scam):
    return _enter(world, "Switched" if scam else "Pausable")


@pair
def base_fee(world, user, scam):
    return call(world.deploy("BaseFeeProbe" if scam else "RandomMint"), "mint()", value=ETHER)


@pair
def probe_in_a_second_contract(world, user, scam):
    return call(world.deploy("HiddenProbe" if scam else "FallingPrice"), "purchase()", value=ETHER)


@pair
def block_number(world, user, scam):
    sale = world.deploy("Parity" if scam else "BlockBonus")
    if world.chain.block_number() % 2 == 0:  # The next block must be one in which it delivers.
        world.chain.request("evm_mine")
    return call(sale, "purchase()", value=ETHER)


@pair
def randomness(world, user, scam):
    return call(world.deploy("EmptyPacks" if scam else "Packs"), "openPack()", value=ETHER // 5)


@pair
def switch_in_a_second_contract(world, user, scam):
    return call(world.deploy("Booster" if scam else "QueuedVault"), "boost()", value=ETHER)


@pair
def claim_that_takes_only_in_a_block(world, user, scam):
    airdrop = world.deploy("TakingAirdrop" if scam else "Airdrop")
    world.run(user, approve(world.coin, airdrop))
    return call(airdrop, "claim(address)", world.coin)
