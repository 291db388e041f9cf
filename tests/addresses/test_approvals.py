import polars as pl
import pytest
from eth_abi import encode

from chainsieve.addresses.approvals import open_approvals
from chainsieve.chain.encoding import keccak
from chainsieve.chain.forms.permit2 import PERMIT2
from chainsieve.chain.networks import ETHEREUM
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList
from chainsieve.errors import ServiceError
from chainsieve.sources.node import Node, Reverted, RpcError, Unavailable
from tests import synthetic as s

ME, THIEF, STRANGER, NFT, SPAM = map(s.address, ("me", "thief", "stranger", "nft", "spam"))
ROUTER = "0x7a250d5630b4cf539739df2c5dacb4c659f2488d"
LISTS = AddressLists([AddressList.of("scams", "block", [THIEF])])
APPROVAL, OPERATOR = "Approval(address,address,uint256)", "ApprovalForAll(address,address,bool)"


def calldata(signature, *arguments):
    types = signature[signature.index("(") + 1 : -1].split(",")
    return keccak(signature.encode())[:4] + encode(types, arguments)


def log(contract, event, *indexed, block=1):
    topics = [f"0x{keccak(event.encode()).hex()}", *(f"0x{each[2:]:0>64}" for each in indexed)]
    hashes = {"blockNumber": hex(block), "transactionHash": s.transaction_hash(topics)}
    return {"address": contract, "topics": topics, "data": "0x", "logIndex": "0x0", **hashes}


def test_approvals_on_a_real_node_are_ranked_and_their_calls_revoke_them(chain, data):
    deployed = pl.read_parquet(data / "contracts/in_use.parquet", columns=["address", "bytecode"])
    weth, wallet = ETHEREUM.wrapped, chain.wallet("owner")
    for contract in (weth, PERMIT2):
        code = deployed.filter(address=contract)["bytecode"].item()
        chain.request("anvil_setCode", contract, "0x" + code.removeprefix("0x"))
    chain.send(wallet, weth, 3 * 10**18, gas=200_000)
    permit = "approve(address,address,uint160,uint48)"
    for contract, call in [
        (weth, calldata("approve(address,uint256)", PERMIT2, 2**256 - 1)),
        (weth, calldata("approve(address,uint256)", STRANGER, 10**18)),
        (weth, calldata("approve(address,uint256)", ROUTER, 5)),
        (weth, calldata("approve(address,uint256)", ROUTER, 0)),
        (PERMIT2, calldata(permit, weth, THIEF, 2**160 - 1, 2**48 - 1)),
        (PERMIT2, calldata(permit, weth, ROUTER, 2**160 - 1, 1)),
    ]:
        assert chain.send(wallet, contract, 0, call, gas=200_000)["status"] == "0x1"
    found = open_approvals(wallet.address, chain, ETHEREUM, LISTS).open
    ether = ETHEREUM.dollars(10**18, weth)
    assert [(each.grant.spender, each.dollars) for each in found] == [
        (THIEF, 3 * ether),
        (STRANGER, ether),
        (PERMIT2, 3 * ether),
    ]
    for to, call, _ in (each.revocation for each in found):
        chain.send(wallet, to, 0, bytes.fromhex(call[2:]), gas=200_000)
    (none,) = open_approvals(wallet.address, chain, ETHEREUM, LISTS).findings(ETHEREUM)
    assert none.sentence == "no approval is open"


class LimitedNode(Node):
    """Serves the logs of 300 blocks at a time, and the answers that it is given."""

    def __init__(self, logs, answers, blocks=1_000):
        self.logs, self.answers, self.blocks = logs, answers, blocks

    def block_number(self):
        return self.blocks

    def request(self, method, query):
        first, last = int(query["fromBlock"], 16), int(query["toBlock"], 16)
        if last - first > 300:
            raise RpcError("block range too large", -32602)
        return [each for each in self.logs if first <= int(each["blockNumber"], 16) <= last]

    def get_code(self, address):
        return b"\x00"

    def call(self, address, data):
        answer = self.answers.get((address, data), Reverted("no such function"))
        if isinstance(answer, Exception):
            raise answer
        return answer.to_bytes(32)


def test_operators_nfts_and_what_could_not_be_read():
    logs = [
        log(NFT, OPERATOR, ME, THIEF, block=900),
        log(NFT, APPROVAL, ME, STRANGER, "0x7"),
        log(NFT, APPROVAL, ME, STRANGER, "0x8"),
        log(SPAM, APPROVAL, ME, THIEF),
        log(SPAM, "Permit(address,address,address,uint160,uint48,uint48)", ME, s.USDT, THIEF),
        log(s.USDT, APPROVAL, ME, ROUTER),
    ]
    answers = {
        (NFT, calldata("isApprovedForAll(address,address)", ME, THIEF)): 1,
        (NFT, calldata("getApproved(uint256)", 7)): int(STRANGER, 16),
        (NFT, calldata("ownerOf(uint256)", 7)): int(ME, 16),
        (NFT, calldata("getApproved(uint256)", 8)): 0,
        (s.USDT, calldata("allowance(address,address)", ME, ROUTER)): Unavailable("rate limit"),
    }
    found = open_approvals(ME, LimitedNode(logs, answers), ETHEREUM, LISTS).findings(ETHEREUM)
    operator, single, unread = found
    revocation = calldata("setApprovalForAll(address,bool)", THIEF, False)
    assert operator.evidence["revoke"] == {"to": NFT, "data": f"0x{revocation.hex()}"}
    assert "its NFT 7" in single.sentence
    assert "could not be read" in unread.sentence
    with pytest.raises(ServiceError, match="too few blocks"):
        open_approvals(ME, LimitedNode(logs, answers, 20_000_000), ETHEREUM, LISTS)


def test_check_lists_approvals_from_an_explorer_and_says_when_it_cannot(server, cli):
    server.logs = [log(NFT, OPERATOR, ME, THIEF)]
    state = server._state
    server._state = lambda method, account: (
        (200, {"result": f"0x{1:064x}"}) if method == "eth_call" else state(method, account)
    )
    (row,) = cli("check", ME, "--approvals", "--format", "json").rows
    assert f"setApprovalForAll({THIEF}, false) on {NFT}" in row["reasons"]
    assert row["verdict"] == "unknown"
    server.script += [None] * 4 + [(500, b"")] * 6
    (row,) = cli("check", ME, "--approvals", "--no-cache", "--format", "json").rows
    assert "approvals could not be listed" in row["reasons"]
    assert "approvals" in row["checked"]["unavailable"][0]
