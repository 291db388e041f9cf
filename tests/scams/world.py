"""A local chain with real protocols on it, and the requests that a page can make of a wallet."""

import itertools
from functools import cached_property
from typing import NamedTuple

import eth_abi
from eth_account.messages import encode_defunct

from tests.chain.support import ETHER, GWEI, UNLIMITED, address, calldata
from tests.scams.builds import creation_code
from tests.simulation.support import FOREVER, Market
from tests.solidity import artifact

ZERO = "0x" + "00" * 20
PERMIT2 = "0x000000000022d473030f116ddee9f6b43ac78ba3"
ENTRY_POINT = "0x0000000071727de22e5e9d8baf0edac6f37da032"
MULTI_SEND = "0x9641d764fc13c8b624c04430c7356c1c7c8102e2"
HELD = 1000 * ETHER
"""How much of the coin each user has."""

_SAFE = "@safe-global/safe-contracts/build/artifacts/contracts/"
_ZEPPELIN = "@openzeppelin/contracts/build/contracts/"
_ACCOUNTS = "@account-abstraction/contracts/artifacts/"


class Call(NamedTuple):
    to: str
    data: bytes = b""
    value: int = 0

    def json(self):
        return {"to": self.to, "data": "0x" + self.data.hex(), "value": hex(self.value)}


def call(to, signature, *arguments, value=0):
    return Call(to, calldata(signature, *arguments), value)


def approve(token, spender, amount=UNLIMITED):
    return call(token, "approve(address,uint256)", spender, amount)


def request(method, *params, origin="https://app.example"):
    return {"method": method, "params": list(params), "origin": origin}


def transaction(user, made):
    return request("eth_sendTransaction", {"from": user.address} | made.json())


def send_calls(user, *calls):
    batch = {"version": "2.0.0", "from": user.address, "chainId": "0x7a69", "atomicRequired": True}
    return request("wallet_sendCalls", batch | {"calls": [made.json() for made in calls]})


class World:
    """Each contract has a deployer of its own, so that no case is known by another's."""

    def __init__(self, chain, guard):
        self.chain, self.guard, self.market = chain, guard, Market(chain)
        self._names, self.owners, self._code = itertools.count(), {}, creation_code()
        chain.request("anvil_setCoinbase", address("builder"))
        self.router, self.weth = self.market.router, self.market.weth
        self.coin, self.art = self.deploy("Coin"), self.deploy("Art")
        self.mint(self.market.owner.address, 10**6 * ETHER)
        self.pair = self.market.pool(self.coin)
        self.place(PERMIT2, self.deploy("Allowances"))
        self.place(ENTRY_POINT, self.deploy(artifact(_ACCOUNTS + "EntryPoint.json")))

    def wallet(self):
        return self.chain.wallet(f"scams {next(self._names)}", 1000)

    def user(self):
        """Has ether and coins, and has sent a transaction."""
        user = self.wallet()
        self.mint(user.address)
        self.run(user, Call(user.address))
        return user

    def blank(self):
        return address(f"blank {next(self._names)}")

    def mint(self, holder, amount=HELD):
        self.run(self.owners[self.coin], call(self.coin, "mint(address,uint256)", holder, amount))

    def nft(self, holder):
        number = next(self._names)
        self.run(self.owners[self.art], call(self.art, "mint(address,uint256)", holder, number))
        return number

    def run(self, sender, *calls, **fields):
        for to, data, value in calls:
            receipt = self.chain.send(sender, to, value, data, gas=12_000_000, **fields)
            assert receipt["status"] == "0x1"
        return receipt

    def deploy(self, code, types="", *arguments, value=0):
        """`code` is creation code, or the name of a contract in `contracts/`."""
        owner = self.wallet()
        data = self._code.get(code, code) + eth_abi.encode(types.split(), arguments)
        contract = self.run(owner, Call(None, data, value))["contractAddress"]
        self.owners[contract] = owner
        return contract

    def place(self, where, contract):
        """Copies code to the address at which it is known on real chains."""
        self.chain.request(
            "anvil_setCode", where, self.chain.request("eth_getCode", contract, "latest")
        )
        return where

    def proxy(self, logic, setup):
        return self.deploy(artifact(_ZEPPELIN + "ERC1967Proxy.json"), "address bytes", logic, setup)

    def beacon_proxy(self, logic):
        code = artifact(_ZEPPELIN + "UpgradeableBeacon.json")
        beacon = self.deploy(code, "address address", logic, self.owners[logic].address)
        return self.deploy(artifact(_ZEPPELIN + "BeaconProxy.json"), "address bytes", beacon, b"")

    def clone(self, logic):
        """EIP-1167."""
        start, end = "3d602d80600a3d3981f3363d3d373d3d3d363d73", "5af43d82803e903d91602b57fd5bf3"
        return self.deploy(bytes.fromhex(start + logic[2:] + end))

    def listed(self, *contract):
        """Deploys a token, and opens its Uniswap pool."""
        token = self.deploy(*contract)
        owner = self.owners[token]
        signature = "addLiquidityETH(address,uint256,uint256,uint256,address,uint256)"
        arguments = token, 10**5 * ETHER, 0, 0, owner.address, FOREVER
        adding = call(self.router, signature, *arguments, value=100 * ETHER)
        self.run(owner, approve(token, self.router), adding)
        getting = calldata("getPair(address,address)", token, self.weth)
        pair = self.chain.call(self.market.factory, getting)[12:]
        self.run(owner, call(token, "open(address)", pair))
        return token

    def buy(self, token, recipient):
        return Call(self.router, self.market.purchase(token, recipient), ETHER)

    def sell(self, recipient):
        return Call(self.router, self.market.sale(self.coin, HELD, recipient))

    def signed(self, user, made, **fields):
        raw = self.chain.sign(user, made.to, made.value, made.data, **{"gas": 900_000} | fields)
        return request("eth_sendRawTransaction", raw)

    def delegating(self, user, delegate, made=None):
        grant = user.authorise(delegate, self.chain.get_nonce(user.address) + 1)
        return self.signed(user, made or Call(user.address), authorizationList=[grant])

    def delegated(self, delegate):
        user = self.user()
        grant = user.authorise(delegate, self.chain.get_nonce(user.address))
        self.run(self.wallet(), Call(self.blank()), authorizationList=[grant])
        return user

    @cached_property
    def batch_wallet(self):
        return self.deploy("BatchWallet")

    def batch(self, user, *calls):
        """What an EIP-7702 wallet sends to itself."""
        rows = [(to, value, data) for to, data, value in calls]
        encoded = eth_abi.encode(["(address,uint256,bytes)[]"], [rows])
        return call(user.address, "execute(bytes32,bytes)", b"\x01", encoded)

    @cached_property
    def _safe_code(self):
        self.place(
            MULTI_SEND,
            self.deploy(artifact(_SAFE + "libraries/MultiSendCallOnly.sol/MultiSendCallOnly.json")),
        )
        return self.deploy(artifact(_SAFE + "Safe.sol/Safe.json"))

    def safe(self, owner):
        code = artifact(_SAFE + "proxies/SafeProxy.sol/SafeProxy.json")
        safe = self.deploy(code, "address", self._safe_code)
        signature = "setup(address[],uint256,address,bytes,address,address,uint256,address)"
        setup = call(safe, signature, [owner.address], 1, ZERO, b"", ZERO, ZERO, 0, ZERO)
        self.run(owner, setup, Call(safe, value=10 * ETHER))
        self.mint(safe)
        return safe

    def through_safe(self, owner, safe, *calls, operation=0):
        made = calls[0]
        if len(calls) > 1:
            packed = b"".join(
                b"\0" + bytes.fromhex(to[2:]) + value.to_bytes(32) + len(data).to_bytes(32) + data
                for to, data, value in calls
            )
            made, operation = call(MULTI_SEND, "multiSend(bytes)", packed), 1
        by_sender = eth_abi.encode(["address", "uint256"], [owner.address, 0]) + b"\x01"
        signature = (
            "execTransaction(address,uint256,bytes,uint8,"
            "uint256,uint256,uint256,address,address,bytes)"
        )
        arguments = made.to, made.value, made.data, operation, 0, 0, 0, ZERO, ZERO, by_sender
        return transaction(owner, call(safe, signature, *arguments))

    @cached_property
    def _account_factory(self):
        return self.deploy(
            artifact(_ACCOUNTS + "SimpleAccountFactory.json"), "address", ENTRY_POINT
        )

    def account(self, owner):
        """A SimpleAccount of ERC-4337."""
        creating = call(self._account_factory, "createAccount(address,uint256)", owner.address, 0)
        account = "0x" + self.chain.call(creating.to, creating.data)[12:].hex()
        self.run(owner, creating, Call(account, value=10 * ETHER))
        self.mint(account)
        return account

    def operation(self, owner, account, *calls):
        targets, data, values = zip(*calls, strict=True)
        batch = calldata("executeBatch(address[],uint256[],bytes[])", targets, values, data)
        gas, fee = 900_000, 2 * GWEI
        packed = account, 0, b"", batch, gas.to_bytes(16) * 2, gas, fee.to_bytes(16) * 2, b"", b""
        hashing = "getUserOpHash((address,uint256,bytes,bytes,bytes32,uint256,bytes32,bytes,bytes))"
        digest = self.chain.call(ENTRY_POINT, calldata(hashing, packed))
        fields = {
            "sender": account,
            "nonce": "0x0",
            "callData": "0x" + batch.hex(),
            "signature": owner.account.sign_message(encode_defunct(digest)).signature.to_0x_hex(),
            **dict.fromkeys(
                ["callGasLimit", "verificationGasLimit", "preVerificationGas"], hex(gas)
            ),
            **dict.fromkeys(["maxFeePerGas", "maxPriorityFeePerGas"], hex(fee)),
        }
        return request("eth_sendUserOperation", fields, ENTRY_POINT)
