"""Anvil with contracts on it, and a screener that asks it through a relay."""

import time
from pathlib import Path

import eth_abi

from chainsieve.chain.networks import network_of
from chainsieve.chain.requests import Request, read_request
from chainsieve.chain.transactions import decode_transaction
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList
from chainsieve.screening.case import Moment
from chainsieve.screening.codes import NewCode
from chainsieve.screening.earlier_payees import EarlierPayments
from chainsieve.screening.gathering import Gatherer
from chainsieve.screening.memory import Memory
from chainsieve.screening.node_facts import NodeFacts
from chainsieve.screening.policy import Policy
from chainsieve.screening.screener import Screener, Setting
from tests.chain.support import ANVIL_CHAIN, ETHER, UNLIMITED, calldata
from tests.solidity import artifact, compiled

FOREVER = 2**40
NETWORK = network_of(ANVIL_CHAIN)


def mechanics(name):
    return compiled(Path(__file__).with_name("Mechanics.sol"))[name]


class Market:
    """Deploys contracts, Uniswap V2 among them."""

    def __init__(self, chain):
        self.chain, self.owner = chain, chain.wallet("owner", 10_000)
        self._router = None

    def deploy(self, code, types=(), *arguments, value=0):
        data = code + eth_abi.encode(types, arguments)
        receipt = self.chain.send(self.owner, None, value, data, gas=15_000_000)
        assert receipt["status"] == "0x1"
        return receipt["contractAddress"]

    def call(self, to, signature, *arguments, value=0, sender=None):
        data = calldata(signature, *arguments)
        receipt = self.chain.send(sender or self.owner, to, value, data, gas=15_000_000)
        assert receipt["status"] == "0x1", signature
        return receipt

    def token(self, symbol="LINK", decimals=18, holders=()):
        token = self.deploy(mechanics("Token"), ["string", "uint8"], symbol, decimals)
        for holder in self.owner.address, *holders:
            self.call(token, "mint(address,uint256)", holder, 10**6 * 10**decimals)
        return token

    @property
    def router(self):
        if self._router is None:
            core, periphery = "@uniswap/v2-core/build/", "@uniswap/v2-periphery/build/"
            self.weth = self.deploy(artifact(periphery + "WETH9.json"))
            factory = artifact(core + "UniswapV2Factory.json")
            self.factory = self.deploy(factory, ["address"], self.owner.address)
            router = artifact(periphery + "UniswapV2Router02.json")
            self._router = self.deploy(router, ["address"] * 2, self.factory, self.weth)
        return self._router

    def pool(self, token, amount=10**5 * ETHER):
        """Lists the token against 100 ETH, and returns its pair."""
        self.call(token, "approve(address,uint256)", self.router, UNLIMITED)
        signature = "addLiquidityETH(address,uint256,uint256,uint256,address,uint256)"
        arguments = token, amount, 0, 0, self.owner.address, FOREVER
        self.call(self.router, signature, *arguments, value=100 * ETHER)
        pair = self.chain.call(self.factory, calldata("getPair(address,address)", token, self.weth))
        return "0x" + pair[12:].hex()

    def purchase(self, token, recipient):
        signature = (
            "swapExactETHForTokensSupportingFeeOnTransferTokens(uint256,address[],address,uint256)"
        )
        return calldata(signature, 0, [self.weth, token], recipient, FOREVER)

    def sale(self, token, amount, recipient):
        signature = "swapExactTokensForETH(uint256,uint256,address[],address,uint256)"
        return calldata(signature, amount, 0, [token, self.weth], recipient, FOREVER)


class Desk:
    """Screens as `screen --node` does."""

    def __init__(self, chain, node):
        scorer = ContractScorer()
        sources = [
            NodeFacts(node, NETWORK, lambda: scorer),
            NewCode(lambda: scorer),
            EarlierPayments(node, NETWORK),
        ]
        self.chain, self.screener = chain, Screener(Gatherer(sources), Memory())
        self.blocked, self.policy = [], Policy(lookup_seconds=60)

    def judge(self, request, **more):
        lists = AddressLists([AddressList.of("bad", "block", self.blocked)])
        setting = Setting(NETWORK, lists, self.policy, Moment(int(time.time())))
        return self.screener.screen(request, setting, **more)

    def screen(self, *arguments, **fields):
        """Sign a transaction and judge it."""
        return self.judge(Request.of(decode_transaction(self.chain.sign(*arguments, **fields))))

    def ask(self, method, *params, origin=None):
        return self.judge(
            read_request({"method": method, "params": list(params), "origin": origin})
        )


def texts(decision):
    return [change.text for change in decision.changes]


def alarms(decision):
    """The rules that found something worse than `unknown`."""
    return {f.id: f.severity for f in decision.findings if f.severity in ("elevated", "high")}
