"""Mainnet blocks run again on anvil, each transaction screened with a node before it is sent.

`python -m benchmarks.replay [EVERY]` prints what was stopped or warned about, for every block or
for one in EVERY. No lists are used.
"""

import json
import lzma
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchmarks.harness import DATA
from chainsieve.chain.intents import Act
from chainsieve.chain.networks import ETHEREUM
from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import transaction_from_json
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.screening.case import Moment
from chainsieve.screening.codes import NewCode
from chainsieve.screening.decision import Decision
from chainsieve.screening.gathering import Gatherer
from chainsieve.screening.memory import Memory
from chainsieve.screening.node_facts import NodeFacts
from chainsieve.screening.policy import Policy
from chainsieve.screening.screener import Screener, Setting
from chainsieve.service.demo.local_chain import local_chain
from chainsieve.sources.node import Node, NodeError

_SENT_FIELDS = "from", "to", "value", "input", "authorizationList"
_GRANTS = Act.APPROVE, Act.DELEGATE


def replayed(data: Path, every: int = 1, first: int = 0) -> Iterator[Decision]:
    """The decision on each transaction, but for approvals to an address that the data lacks."""
    in_use = pl.scan_parquet(data / "contracts" / "in_use.parquet").select("addresses", "bytecode")
    codes = {at: code for copies, code in in_use.collect().iter_rows() for at in copies}
    scorer = ContractScorer()
    scorer.warm_up()
    with lzma.open(data / "replay" / "blocks.jsonl.xz") as lines:
        for order, line in enumerate(lines):
            if order % every == first:
                yield from _replay(json.loads(line), codes, scorer)


def _put_back(addresses: set[str], alloc: dict, codes: dict[str, str]) -> None:
    for address in (addresses - alloc.keys()) & codes.keys():
        alloc[address] = {"balance": "0x0", "code": "0x" + codes[address].removeprefix("0x")}


def _replay(entry: dict, codes: dict[str, str], scorer: ContractScorer) -> Iterator[Decision]:
    block = entry["block"]
    alloc = {address.lower(): account for address, account in entry["alloc"].items()}
    requests = [Request.of(transaction_from_json(fields)) for fields in block["transactions"]]
    spenders = {i.party for request in requests for i in request.intents if i.act in _GRANTS}
    _put_back(spenders, alloc, codes)
    # A relay is judged by who may call it, so the contracts that spenders name are needed too.
    named = json.dumps([alloc.get(spender) for spender in spenders]).lower()
    _put_back({address for address in codes if address[2:] in named}, alloc, codes)
    time, number = int(block["timestamp"], 16), int(block["number"], 16)
    setting = Setting(ETHEREUM, AddressLists(), Policy(lookup_seconds=60), Moment(time))
    with tempfile.TemporaryDirectory() as folder:
        genesis = Path(folder, "genesis.json")
        header = {"number": hex(number - 1), "timestamp": hex(time - 12), "gasLimit": hex(10**8)}
        genesis.write_text(json.dumps({"config": {"chainId": 1}, "alloc": alloc} | header))
        options = "--init", str(genesis), "--auto-impersonate", "--base-fee", "0", "--no-mining"
        with local_chain(*options, "--hardfork", entry["fork"]) as url, Node(url) as node:
            node.request("anvil_setBlockTimestampInterval", 0)
            sources = [NodeFacts(node, ETHEREUM, lambda: scorer), NewCode(lambda: scorer)]
            screener = Screener(Gatherer(sources), Memory())
            for fields, request in zip(block["transactions"], requests, strict=True):
                # An impersonated sender cannot sign, so its nonces may have fallen behind.
                [tx] = request.calls
                nonce = node.get_nonce(tx.sender)
                decision = screener.screen(Request.of(replace(tx, nonce=nonce)), setting)
                spenders = {i.party for i in request.intents if i.act in _GRANTS}
                spenders |= {
                    change.party for change in decision.changes or () if change.kind == "permission"
                }
                if spenders <= alloc.keys():
                    yield decision
                screener.learn(decision)
                sent = {key: fields[key] for key in _SENT_FIELDS if fields.get(key)}
                gas = {"gas": hex(int(fields["gas"], 16) + 50_000)}
                with suppress(NodeError):
                    node.request("eth_sendTransaction", sent | gas)
                    node.request("evm_mine")


if __name__ == "__main__":
    counts: Counter[str] = Counter()
    for decision in replayed(DATA, *map(int, sys.argv[1:])):
        counts["screened"] += 1
        counts["simulated"] += decision.changes is not None
        counts["reverting"] += decision.revert is not None
        if decision.action != "forward":
            counts[decision.action] += 1
            counts[f"{decision.action}: {decision.findings[0].id}"] += 1
            print(decision.action, decision.request.hash, decision.findings[0].sentence, flush=True)
    print(*(f"{count:6,} {what}" for what, count in sorted(counts.items())), sep="\n")
