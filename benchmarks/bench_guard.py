"""The guard's delay and throughput, the watcher's time for a block, and `screen`.

The node answers at once, so all the delay is the guard's. The store is warmed with the real blocks
and with 20 synthetic payments for each of the senders. No transaction is sent twice.
"""

import json
import lzma
import random
import selectors
import socket
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.guard_servers import ACCEPTED
from benchmarks.harness import CHAINSIEVE, DATA, Figure, run_process
from benchmarks.serving import server
from chainsieve.chain.blocks import Block, parse_block
from chainsieve.chain.transactions import Transaction
from chainsieve.service.core import Service
from chainsieve.service.demo.wallets import Wallet
from chainsieve.service.options import Options
from chainsieve.service.server import tune_interpreter
from chainsieve.service.store.blocks import add_block
from chainsieve.service.watcher.digesting import digest_block
from chainsieve.service.watcher.follower import Follower

SENDERS, PAST, CLIENTS, ROUNDS, EACH = 2000, 20, 32, 3, 4000
FIRST_LIVE_BLOCK, LIVE_BLOCKS = 30_000_000, 8
USDC = "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48"
PEER = "aiohttp, eth-account, XGBoost"


def _lines(name):
    with lzma.open(DATA / "blocks" / f"{name}.jsonl.xz") as lines:
        return [json.loads(line) for line in lines]


def _live_blocks():
    """A chain of blocks that each hold the same 200 real transactions, with their receipts."""
    real = _lines("blocks_with_receipts")[1:]
    transactions = [tx for row in real for tx in row["block"]["transactions"]][:200]
    receipts = [receipt for row in real for receipt in row["receipts"]][:200]
    answers = {}
    for number in range(FIRST_LIVE_BLOCK, FIRST_LIVE_BLOCK + LIVE_BLOCKS):
        place = {
            "number": hex(number),
            "hash": f"{number:#066x}",
            "parentHash": f"{number - 1:#066x}",
        }
        answers[place["number"]] = real[0]["block"] | place | {"transactions": transactions}
        answers[place["hash"]] = [receipt | {"blockHash": place["hash"]} for receipt in receipts]
    return answers


def _warm(service, wallets, chance):
    blocks = [parse_block(row["block"]) for row in _lines("blocks_no_receipts")]
    for nonce in range(PAST):
        payments = [
            Transaction(
                f"0x{chance.getrandbits(256):064x}",
                wallet.address,
                chance.choice(wallets).address,
                chance.randrange(10**17, 10**18),
                nonce=nonce,
                max_fee=2 * 10**9,
            )
            for wallet in wallets
        ]
        when = int(time.time()) - 3600 * (PAST - nonce)
        blocks.append(Block(FIRST_LIVE_BLOCK - 100 + nonce, "", "", when, 10**9, payments, {}))
    for block in blocks:
        add_block(service.store, digest_block(service, block, []), following=False)
    while service.accounts.rescore_stale():
        pass


def _seconds_a_block(service):
    follower, seconds = Follower(service, service.node), []
    for number in range(FIRST_LIVE_BLOCK, FIRST_LIVE_BLOCK + LIVE_BLOCKS):
        service.node.request("evm_mine", number)
        start = time.perf_counter()
        follower.step()
        seconds.append(time.perf_counter() - start)
        assert service.progress().block == number
    return float(np.median(seconds))


def _requests(wallets, chance, *, known_payees=True):
    """An endless mix of ether payments, token payments and contract calls."""
    for nonce in range(PAST, 10**9):
        for wallet in wallets:
            payee = (
                chance.choice(wallets).address
                if known_payees
                else f"0x{chance.getrandbits(160):040x}"
            )
            transfer = bytes.fromhex(f"a9059cbb{payee[2:]:0>64}{chance.randrange(10**9):064x}")
            kinds = (
                (payee, chance.randrange(10**18)),
                (USDC, 0, transfer),
                (USDC, 0, chance.randbytes(420)),
            )
            raw = wallet.sign(nonce, *chance.choices(kinds, (4, 3, 3 * known_payees))[0])
            call = {"jsonrpc": "2.0", "id": 1, "method": "eth_sendRawTransaction", "params": [raw]}
            body = json.dumps(call)
            head = "POST / HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\n"
            yield f"{head}content-length: {len(body)}\r\n\r\n{body}".encode()


def _load(port, requests, count, clients):
    """Each reply's delay in milliseconds, and replies a second."""
    waiting, delays = [next(requests) for _ in range(count)], []
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        open_calls, start = {}, time.perf_counter()

        def send(client):
            open_calls[client] = time.perf_counter(), bytearray()
            client.sendall(waiting.pop())

        for _ in range(clients):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            selector.register(client, selectors.EVENT_READ)
            send(client)
        while len(delays) < count:
            for key, _ in selector.select():
                sent, reply = open_calls[key.fileobj]
                reply += key.fileobj.recv(65536) or sys.exit("the server hung up")
                if reply.endswith(b"}"):
                    delays.append(1000 * (time.perf_counter() - sent))
                    assert ACCEPTED.encode() in reply and b"not-screened" not in reply, reply
                    if waiting:
                        send(key.fileobj)
        return np.array(delays), count / (time.perf_counter() - start)


def run():
    chance = random.Random(0)
    wallets = [Wallet(f"benchmark {number}", 1) for number in range(SENDERS)]
    helper = sys.executable, "-m", "benchmarks.guard_servers"
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        blocks, store = Path(folder, "blocks.json"), Path(folder, "store.db")
        blocks.write_text(json.dumps(_live_blocks()))
        node = stack.enter_context(server(*helper, "node", "PORT", blocks))
        url = f"http://127.0.0.1:{node}"
        with Service(Options(node=url, store=store)) as service:
            service.warm_up()
            tune_interpreter()  # As `serve` does.
            _warm(service, wallets, chance)
            work = "Fetch, screen, store and score a block of 200 real transactions"
            yield Figure(work, 1000 * _seconds_a_block(service), "ms")

        guard = stack.enter_context(
            server(CHAINSIEVE, "serve", "--node", url, "--store", store, "--port", "PORT")
        )
        peer = stack.enter_context(server(*helper, "peer", "PORT", url))
        requests = _requests(wallets, chance)
        for port in guard, peer:
            _load(port, requests, 500, CLIENTS)
        direct, ours, theirs = (_load(port, requests, EACH, 1)[0] for port in (node, guard, peer))
        for name, share in ("median", 50), ("p99", 99):
            added, added_by_peer = (
                np.percentile(d, share) - np.median(direct) for d in (ours, theirs)
            )
            yield Figure(f"Delay added to a transaction, {name}", added, "ms", PEER, added_by_peer)
        cold = _load(guard, _requests(wallets, chance, known_payees=False), EACH // 4, 1)[0]
        work = "Delay added if the node must be asked about the payee, median"
        yield Figure(work, np.median(cold) - np.median(direct), "ms")
        rates = [
            [_load(port, requests, EACH, CLIENTS)[1] for port in (guard, peer)]
            for _ in range(ROUNDS)
        ]
        ours, theirs = np.median(rates, axis=0)
        yield Figure(f"Transactions screened for {CLIENTS} clients", ours, "/s", PEER, theirs)

    real = DATA / "blocks" / "blocks_no_receipts.jsonl.xz"
    seconds, _ = run_process(CHAINSIEVE, "screen", real, "--no-lists", "--format", "csv", repeats=2)
    yield Figure("`screen` on 110 real blocks, 25,533 transactions", seconds, "s")
