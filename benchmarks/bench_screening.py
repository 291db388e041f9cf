"""Screening with a simulation on anvil: our own share of the time, and the round trips.

Our share is the time of a screening less that spent waiting for the node's answers.
"""

import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CHAINSIEVE, DATA, Figure, run_process
from chainsieve.chain.requests import Request, read_request
from chainsieve.chain.transactions import decode_transaction
from chainsieve.entities.lists import AddressList, AddressLists
from chainsieve.screening.case import Moment
from chainsieve.screening.policy import Policy
from chainsieve.screening.screener import Setting
from chainsieve.service.demo.local_chain import local_chain
from chainsieve.sources.node import Node
from tests.chain.support import ETHER, UNLIMITED, address, calldata
from tests.service.support import Chain
from tests.simulation.support import NETWORK, Desk, Market

_REPEATS = 1000


class _TimedNode(Node):
    waited, trips = 0.0, 0

    def __init__(self, url: str) -> None:
        super().__init__(url)
        post = self._poster.post

        def timed(*arguments):
            start = time.perf_counter()
            try:
                return post(*arguments)
            finally:
                self.waited += time.perf_counter() - start
                self.trips += 1

        self._poster.post = timed


def _permit(owner: str, token: str, spender: str) -> dict:
    fields = {"owner": owner, "spender": spender, "value": 10**20, "nonce": 0, "deadline": 2**40}
    kinds = ["address"] * 2 + ["uint256"] * 3
    typed = {
        "types": {
            "EIP712Domain": [{"name": "verifyingContract", "type": "address"}],
            "Permit": [{"name": n, "type": t} for n, t in zip(fields, kinds, strict=True)],
        },
        "primaryType": "Permit",
        "domain": {"verifyingContract": token},
        "message": {name: str(value) for name, value in fields.items()},
    }
    return {"method": "eth_signTypedData_v4", "params": [owner, json.dumps(typed)]}


def _requests(chain: Chain) -> dict[str, str | dict]:
    market, alice, bob = Market(chain), chain.wallet("alice"), address("bob")
    token = market.token(holders=[alice.address])
    market.pool(token)
    market.call(token, "approve(address,uint256)", market.router, UNLIMITED, sender=alice)
    market.call(token, "transfer(address,uint256)", bob, 1, sender=alice)
    transfer = calldata("transfer(address,uint256)", bob, ETHER)
    return {
        "A token transfer": chain.sign(alice, token, 0, transfer),
        "A sale on Uniswap": chain.sign(
            alice, market.router, 0, market.sale(token, ETHER, alice.address)
        ),
        "A purchase, with its trial sale": chain.sign(
            alice, market.router, ETHER, market.purchase(token, alice.address)
        ),
        "A permit": _permit(alice.address, token, market.router),
    }


def run() -> Iterator[Figure]:
    lists = AddressLists([AddressList.of("bad", "block", map(address, range(10_000)))])
    setting = Setting(NETWORK, lists, Policy(lookup_seconds=60), Moment(int(time.time())))
    with local_chain() as url, Chain(url) as chain, _TimedNode(url) as node:
        screener, requests = Desk(chain, node).screener, _requests(chain)
        for work, given in requests.items():
            own, whole = [], []
            for _ in range(_REPEATS):
                node.waited, node.trips, start = 0.0, 0, time.perf_counter()
                is_signed = isinstance(given, str)
                request = (
                    Request.of(decode_transaction(given)) if is_signed else read_request(given)
                )
                decision = screener.screen(request, setting)
                assert not decision.action.stops and decision.summary and decision.changes != []
                whole.append((time.perf_counter() - start) * 1000)
                own.append(whole[-1] - node.waited * 1000)
            yield Figure(f"{work}: our share, median", statistics.median(own), "ms")
            yield Figure(f"{work}: our share, p99", statistics.quantiles(own, n=100)[-1], "ms")
            yield Figure(f"{work}: with the node, median", statistics.median(whole), "ms")
            yield Figure(f"{work}: round trips", node.trips, "trips")
        with tempfile.TemporaryDirectory() as folder:
            for count in 1, 1000:
                path = Path(folder, "signed.txt")
                path.write_text((requests["A sale on Uniswap"] + "\n") * count)
                seconds, _ = run_process(CHAINSIEVE, "screen", path, "--node", url, repeats=2)
                yield Figure(f"`screen --node`, {count:,} swaps, whole process", seconds, "s")
    if (blocks := DATA / "blocks" / "blocks_no_receipts.jsonl.xz").exists():
        seconds, _ = run_process(CHAINSIEVE, "screen", blocks, "--format", "csv", repeats=2)
        yield Figure("`screen`, 25,533 mainnet transactions, whole process", seconds, "s")
