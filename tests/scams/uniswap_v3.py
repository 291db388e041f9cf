"""Uniswap V3, from its published artifacts."""

from functools import cache

from tests.chain.support import ETHER
from tests.scams.world import ZERO, approve, call
from tests.simulation.support import FOREVER
from tests.solidity import artifact

_FEE, _LAST_TICK = 3000, 887_220


def _code(package, name):
    return artifact(f"@uniswap/v3-{package}/artifacts/contracts/{name}.sol/{name}.json")


@cache
class UniswapV3:
    """One for each world, with a pool of its coin."""

    def __init__(self, world):
        self.world = world
        common = world.deploy(_code("core", "UniswapV3Factory")), world.weth
        self.router = world.deploy(_code("periphery", "SwapRouter"), "address address", *common)
        manager = _code("periphery", "NonfungiblePositionManager")
        self.positions = world.deploy(manager, "address address address", *common, ZERO)
        self._pool(world.coin, world.user())

    def _pool(self, token, provider):
        world, tokens = self.world, sorted([token, self.world.weth])
        signature = "createAndInitializePoolIfNecessary(address,address,uint24,uint160)"
        creating = call(self.positions, signature, *tokens, _FEE, 2**96)
        pool = world.chain.call(creating.to, creating.data)[12:]
        signature = (
            "mint((address,address,uint24,int24,int24," + "uint256," * 4 + "address,uint256))"
        )
        amounts = 500 * ETHER, 500 * ETHER, 0, 0
        position = *tokens, _FEE, -_LAST_TICK, _LAST_TICK, *amounts, provider.address, FOREVER
        minting = call(self.positions, signature, position, value=500 * ETHER)
        world.run(provider, creating, approve(token, self.positions), minting)
        return pool

    def listed(self, contract):
        token = self.world.deploy(contract)
        owner = self.world.owners[token]
        self.world.run(owner, call(token, "open(address)", self._pool(token, owner)))
        return token

    def swap(self, sold, bought, recipient):
        signature = (
            "exactInputSingle((address,address,uint24,address,uint256,uint256,uint256,uint160))"
        )
        order = sold, bought, _FEE, recipient, FOREVER, ETHER, 0, 0
        return call(self.router, signature, order, value=ETHER if sold == self.world.weth else 0)
