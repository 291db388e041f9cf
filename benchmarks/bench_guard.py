"""The delay that the guard adds to a plain payment, and how many it screens in a second.

The node answers at once, so all the delay is the proxy's. The guard's watcher has stored 20
synthetic payments of each sender. Every proxy gets the same payments, each once. They take turns,
so that each meets the same noise.
"""

import http.client
import itertools
import json
import lzma
import random
import selectors
import shutil
import socket
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx
import numpy as np

from benchmarks.guard_servers import ACCEPTED
from benchmarks.harness import CHAINSIEVE, DATA, Figure
from benchmarks.serving import free_port, server
from chainsieve.service.demo.wallets import Wallet
from chainsieve.service.store.database import Store
from chainsieve.service.web.access.tokens import Role, add_token
from chainsieve.sources.node import Node

SENDERS, PAST, CLIENTS, ROUNDS, EACH = 300, 20, 32, 3, 1000
FIRST_BLOCK, REAL_BLOCKS, BLOCK_SECONDS, UPLOADED_ROWS = 30_000_000, 40, 0.45, 50_000
PEERS = {
    "peer": "an aiohttp proxy that decodes with eth-account and calls XGBoost once",
    "asking-peer": "the same, asking the node for the payee's code as the guard does",
}
ON_AIOHTTP = "the guard with aiohttp as its client"
SERVERS = sys.executable, "-m", "benchmarks.guard_servers"
NGINX = """daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
http {{ access_log off; keepalive_requests 1000000;
client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
uwsgi_temp_path {folder}; scgi_temp_path {folder};
upstream node {{ server 127.0.0.1:{node}; keepalive 32; }}
server {{ listen 127.0.0.1:{port}; location / {{
proxy_pass http://node; proxy_http_version 1.1; proxy_set_header Connection ""; }} }} }}"""


def _blocks(wallets, chance):
    """By number and by hash: the senders' past, and then real blocks, with their receipts."""
    with lzma.open(DATA / "blocks" / "blocks_with_receipts.jsonl.xz") as lines:
        real = [json.loads(line) for line in lines][1:]
    mixed = [pair for row in real for pair in zip(row["block"]["transactions"], row["receipts"])]  # noqa: B905
    answers = {}
    for age in range(-1, PAST + REAL_BLOCKS):
        pairs = mixed[:300] if age >= PAST else []
        for wallet in wallets if 0 <= age < PAST else ():
            tx = {"from": wallet.address, "to": chance.choice(wallets).address, "input": "0x"}
            tx |= {"value": hex(chance.randrange(10**17, 10**18)), "nonce": hex(age)}
            pairs.append((tx | {"gasPrice": hex(2 * 10**9)}, {"status": "0x1", "logs": []}))
        number = FIRST_BLOCK + age
        hash_, hashes = f"{number:#066x}", [f"{chance.getrandbits(256):#066x}" for _ in pairs]
        answers[hex(number)] = real[0]["block"] | {
            "number": hex(number),
            "hash": hash_,
            "parentHash": f"{number - 1:#066x}",
            "timestamp": hex(int(time.time()) - 3600 * max(PAST - age, 0)),
            "transactions": [tx | {"hash": h} for (tx, _), h in zip(pairs, hashes, strict=True)],
        }
        answers[hash_] = [
            receipt | {"blockHash": hash_, "transactionHash": h}
            for (_, receipt), h in zip(pairs, hashes, strict=True)
        ]
    return answers


def _request(method, *params):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    head = "POST / HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\n"
    return f"{head}content-length: {len(body)}\r\n\r\n{body}".encode()


def _payments(wallets, chance):
    for nonce in itertools.count(PAST):
        for wallet in wallets:
            raw = wallet.sign(
                nonce, chance.choice(wallets).address, chance.randrange(10**17, 10**18)
            )
            yield _request("eth_sendRawTransaction", raw)


def _load(port, requests, count, clients=1):
    """Each reply's delay in milliseconds, and replies a second."""
    waiting, delays = [next(requests) for _ in range(count)][::-1], []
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


@contextmanager
def _repeating(work):
    """Do the work over and over in the background."""
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _export(chance):
    owner, lines = f"0x{1:040x}", ["blockNumber,hash,timeStamp,from,to,value,isError"]
    for row in range(UPLOADED_ROWS):
        parties = owner, f"0x{chance.getrandbits(160):040x}"
        moved = ",".join(parties[:: chance.choice((1, -1))])
        lines.append(
            f"{row},{row:#066x},{1_700_000_000 + 60 * row},{moved},{chance.randrange(10**18)},0"
        )
    return "\n".join(lines).encode()


def _await_block(api, node, number):
    node.request("evm_mine", number)
    while api.get("/overview").json()["block"] != number:
        time.sleep(0.2)


def run():
    chance = random.Random(0)
    wallets = [Wallet(f"benchmark {number}", 1) for number in range(SENDERS)]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        blocks, store = Path(folder, "blocks.json"), Path(folder, "store.db")
        blocks.write_text(json.dumps(_blocks(wallets, chance)))
        with Store(store) as opened:
            headers = {"authorization": f"Bearer {add_token(opened, 'benchmark', Role.READ_ONLY)}"}
        ports = {"node": stack.enter_context(server(*SERVERS, "node", "PORT", blocks))}
        node = stack.enter_context(Node(f"http://127.0.0.1:{ports['node']}"))
        node.request("evm_mine", FIRST_BLOCK - 1)
        own_home = "env", f"CHAINSIEVE_HOME={folder}"
        serve = "serve", "--node", node.url, "--store", store, "--port", "PORT"
        ports["guard"] = stack.enter_context(
            server(*own_home, CHAINSIEVE, *serve, "--poll-seconds", 0.2)
        )
        url = f"http://127.0.0.1:{ports['guard']}/api/v1"
        api = stack.enter_context(httpx.Client(base_url=url, headers=headers, timeout=120))
        for number in FIRST_BLOCK - 1, FIRST_BLOCK + PAST - 1:
            _await_block(api, node, number)
        for name in PEERS:
            ports[name] = stack.enter_context(server(*SERVERS, name, "PORT", node.url))
        ports["aiohttp"] = stack.enter_context(
            server(*own_home, *SERVERS, "guard-on-aiohttp", *serve, "--no-watch")
        )
        if nginx := shutil.which("nginx"):
            config, port = Path(folder, "nginx.conf"), free_port()
            config.write_text(NGINX.format(folder=folder, node=ports["node"], port=port))
            ports["nginx"] = stack.enter_context(
                server(nginx, "-e", "stderr", "-c", config, port=port)
            )
        copies = itertools.tee(_payments(wallets, chance), len(ports))
        payments = dict(zip(ports, copies, strict=True))

        def pay(name, clients=1):
            return _load(ports[name], payments[name], EACH, clients)

        for name in ports:
            pay(name, CLIENTS)
        yield from _delays([{name: pay(name)[0] for name in ports} for _ in range(ROUNDS)])

        names = "guard", "aiohttp", *PEERS
        rates = [[pay(name, CLIENTS)[1] for name in names] for _ in range(ROUNDS)]
        ours, *others = np.median(rates, axis=0)
        for peer, theirs in zip((ON_AIOHTTP, *PEERS.values()), others, strict=True):
            yield Figure(f"Payments screened for {CLIENTS} clients", ours, "/s", peer, theirs)
        reads = itertools.repeat(_request("eth_getBlockTransactionCountByHash", ACCEPTED))
        rates = [
            [_load(ports[n], reads, EACH, CLIENTS)[1] for n in names[:2]] for _ in range(ROUNDS)
        ]
        ours, theirs = np.median(rates, axis=0)
        yield Figure(f"Reads passed on for {CLIENTS} clients", ours, "/s", ON_AIOHTTP, theirs)
        yield from _under_load(ports["guard"], payments["guard"], api, node, _export(chance))


def _delays(rounds):
    direct = np.median([delays["node"] for delays in rounds])
    for label, share in ("median", 50), ("p99", 99):
        work = f"Delay added to a plain payment, {label}"
        added = {
            name: np.median([np.percentile(delays[name], share) for delays in rounds]) - direct
            for name in rounds[0]
        }
        for name, peer in (PEERS | {"nginx": "nginx, which reads nothing"}).items():
            if name in added:
                yield Figure(work, added["guard"], "ms", peer, added[name])


def _under_load(port, payments, api, node, export):
    heads = itertools.count(FIRST_BLOCK + PAST)

    def mine():
        node.request("evm_mine", min(next(heads), FIRST_BLOCK + PAST + REAL_BLOCKS - 1))
        time.sleep(BLOCK_SECONDS)

    request = api.build_request("POST", "/histories", files={"files": ("a.csv", export)})
    body = request.read()

    def upload():
        """httpx would copy the body, and keep this process from timing replies meanwhile."""
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("POST", request.url.path, body, request.headers)
            assert connection.getresponse().status == 200

    upload()
    for during, work in (
        (f"the watcher reads 300 real transactions every {BLOCK_SECONDS} s", mine),
        (f"exports of {UPLOADED_ROWS:,} rows are scored", upload),
    ):
        signed = iter([next(payments) for _ in range(3 * EACH)])
        with _repeating(work):
            delays = _load(port, signed, 3 * EACH)[0]
        yield Figure(f"Whole delay at p99 while {during}", np.percentile(delays, 99), "ms")
    assert api.get("/overview").json()["block"] > FIRST_BLOCK + PAST, "the watcher stood still"
