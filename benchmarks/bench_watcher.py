"""The watcher's CPU time and the store's growth, for a block of 300 real transactions.

Only two real blocks come with their receipts, so every block here has the same transactions. Each
time, most wallets get new addresses and the rest return, and their histories grow. The node is in
another process, and has no traces, so that new contracts are looked for in the logs.
"""

import itertools
import json
import lzma
import multiprocessing
import os
import random
import re
import statistics
import tempfile
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.harness import DATA, Figure
from chainsieve.chain.blocks import parse_block
from chainsieve.chain.tokens import TRANSFER_TOPIC
from chainsieve.entities.lists import AddressList
from chainsieve.entities.store import save_list
from chainsieve.service.core import Service
from chainsieve.service.options import Options
from chainsieve.service.server import tune_interpreter
from chainsieve.service.store.blocks import add_block
from chainsieve.service.watcher.examining import BlockExaminer
from chainsieve.service.watcher.jobs import follower_of

TRANSACTIONS, BLOCKS, FIRST = 300, 61, 20_000_000
NEW_SHARE = 0.8


def _real():
    with lzma.open(DATA / "blocks" / "blocks_with_receipts.jsonl.xz") as lines:
        rows = [json.loads(line) for line in lines][1:]
    transactions = [tx for row in rows for tx in row["block"]["transactions"]][:TRANSACTIONS]
    receipts = [receipt for row in rows for receipt in row["receipts"]][:TRANSACTIONS]
    return rows[0]["block"] | {"transactions": transactions}, receipts


def _chain(block, receipts):
    """The node's answers by block number and hash, and the addresses that have code."""
    logs = [log for receipt in receipts for log in receipt["logs"]]
    contracts = {log["address"] for log in logs}
    contracts |= {tx["to"] for tx in block["transactions"] if tx["input"] != "0x"}
    parties = {tx[side] for tx in block["transactions"] for side in ("from", "to") if tx[side]}
    parties |= {
        "0x" + t[-40:] for log in logs for t in log["topics"] if re.match("0x0{24}[1-9a-f]", t)
    }
    chance = random.Random(0)
    passing = [a[2:] for a in sorted(parties - contracts) if chance.random() < NEW_SHARE]
    passing += [tx["hash"][2:42] for tx in block["transactions"]]
    pieces = re.split(f"({'|'.join(passing)})", json.dumps([block, receipts]))
    answers = {}
    for age in range(BLOCKS):
        mask, renamed = chance.getrandbits(160), list(pieces)
        renamed[1::2] = [f"{int(piece, 16) ^ mask:040x}" for piece in pieces[1::2]]
        copy, own = json.loads("".join(renamed))
        number, hash_ = FIRST + age, f"{FIRST + age:#066x}"
        for tx in copy["transactions"]:
            tx["nonce"] = hex(int(tx["nonce"], 16) + 10 * age * (tx["from"] in parties))
        place = {"number": hex(number), "hash": hash_, "parentHash": f"{number - 1:#066x}"}
        place["timestamp"] = hex(int(block["timestamp"], 16) + 12 * age)
        answers[hex(number), True] = json.dumps(copy | place)
        answers[hex(number), False] = json.dumps(place)
        answers[hash_,] = json.dumps([receipt | {"blockHash": hash_} for receipt in own])
    return answers, contracts


def _serve(server, head, answers, contracts):
    def reply(call):
        method, params = call["method"], call["params"]
        if "trace" in method:
            return json.dumps({"id": call["id"], "error": {"code": -32601, "message": "no"}})
        if method in ("eth_getBlockByNumber", "eth_getBlockReceipts"):
            result = answers.get(tuple(params), "null")
        elif method in ("eth_getCode", "eth_getTransactionCount") and params[0] in contracts:
            result = '"0x01"'
        else:
            known = {"eth_blockNumber": hex(head.value), "eth_chainId": "0x1", "eth_getCode": "0x"}
            result = json.dumps(known.get(method, "0x00"))
        return f'{{"id": {call["id"]}, "result": {result}}}'

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            body = f"[{','.join(map(reply, asked))}]" if isinstance(asked, list) else reply(asked)
            self.send_response_only(200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

    server.RequestHandlerClass = Handler
    server.serve_forever()


@contextmanager
def _node(answers, contracts):
    context = multiprocessing.get_context("fork")
    head = context.Value("q", FIRST)
    with ThreadingHTTPServer(("127.0.0.1", 0), None) as server:
        process = context.Process(target=_serve, args=(server, head, answers, contracts))
        process.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", head
        finally:
            process.kill()


def _bytes_used(store):
    if not store.is_local:
        return store.look_up("SELECT pg_database_size(current_database())")[0][0]
    pages, free, size = (
        store.look_up(f"PRAGMA {name}")[0][0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


def _rebuilt(receipt, nonce):
    """A transaction to fit the receipt: a payment, a token's `transfer`, or some other call."""
    logs, is_payment = receipt["logs"], receipt["gasUsed"] == "0x5208"
    data = "0x" if is_payment else "0x12345678"
    own = [TRANSFER_TOPIC, "0x" + receipt["from"][2:].zfill(64)]
    if len(logs) == 1 and (logs[0]["address"], logs[0]["topics"][:2]) == (receipt["to"], own):
        data = "0xa9059cbb" + logs[0]["topics"][2][2:] + logs[0]["data"][2:]
    given = {"hash": receipt["transactionHash"], "gasPrice": receipt["effectiveGasPrice"]}
    made_up = {"value": hex(123456789012345678 * is_payment), "nonce": hex(nonce), "input": data}
    return {"from": receipt["from"], "to": receipt["to"]} | given | made_up


def _recent_bytes_a_transaction(path):
    """Of six blocks in a row, from which only the receipts are public."""
    with lzma.open(DATA / "blocks" / "receipts_only.jsonl.xz") as lines:
        blocks = [json.loads(line)["receipts"] for line in lines][-6:]
    with Service(Options(store=path, chain_id=1)) as service:
        store, nonces = service.store, itertools.count()
        examiner = BlockExaminer(
            store, service.lookups.for_blocks, service.setting, service.reports
        )
        empty = _bytes_used(store)
        for age, receipts in enumerate(blocks):
            hash_ = receipts[0]["blockHash"]
            block = {"number": receipts[0]["blockNumber"], "hash": hash_, "parentHash": hash_}
            block["timestamp"] = hex(1_763_600_000 + 12 * age)
            block["transactions"] = [_rebuilt(receipt, next(nonces)) for receipt in receipts]
            record = examiner.examine(parse_block(block, receipts))
            add_block(store, record, service.lists, following=False)
            service.accounts.rescore_stale()
        return (_bytes_used(store) - empty) / next(nonces)


def run():
    """`CHAINSIEVE_STORE` can name an empty PostgreSQL database to use."""
    with tempfile.TemporaryDirectory() as home, _node(*_chain(*_real())) as (url, head):
        os.environ["CHAINSIEVE_HOME"] = home
        listed = json.loads((DATA / "lists" / "scamsniffer_address.json").read_text())
        save_list(AddressList.of("scams", "block", listed))
        location = os.environ.get("CHAINSIEVE_STORE") or Path(home) / "store.db"
        with Service(Options(node=url, store=location)) as service:
            service.warm_up()
            tune_interpreter()
            follower, head.value = follower_of(service, service.node), FIRST
            empty = _bytes_used(service.store)
            follower.step()
            seconds = {1: [], 3: []}
            while head.value + 4 < FIRST + BLOCKS:
                for blocks, spent in seconds.items():
                    head.value += blocks
                    start = time.process_time()
                    follower.step()
                    spent.append((time.process_time() - start) / blocks)
                    assert service.progress().block == head.value
            grown = (_bytes_used(service.store) - empty) / (head.value - FIRST + 1)
        recent = _recent_bytes_a_transaction(Path(home) / "recent.db") * TRANSACTIONS
    what = f"a block of {TRANSACTIONS} transactions"
    for blocks, pace in (1, "one block a poll"), (3, "three a poll, as on BNB Chain"):
        milliseconds = statistics.mean(seconds[blocks][1:]) * 1e3
        yield Figure(f"Watcher's CPU time for {what}, {pace}", milliseconds, "ms")
    yield Figure(f"Store's growth for {what}", grown / 1e3, "kB")
    yield Figure("The same for blocks of late 2025, on an empty SQLite store", recent / 1e3, "kB")
