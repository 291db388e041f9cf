"""A real chain, a relay that records and misbehaves, and a guard in front of them."""

import json
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import sqlalchemy as sa
from web3 import Web3

from chainsieve.service.store import tables
from chainsieve.sources.node import Node
from chainsieve.transport import Poster
from tests.chain.support import ETHER, Wallet
from tests.explorer.fake import LocalServer

HOLD_LISTED = "rules.listed-address.high = 'hold'\n"
STUBBED = (
    "eth_sendBundle",
    "mev_sendBundle",
    "eth_sendPrivate",
    "eth_sendUserOperation",
    "eth_sendRawTransactionConditional",
)


def eventually(check, seconds=60):
    """What `check` returns, once that is true."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def call(method, *params, id=1):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    return message if id is ... else message | {"id": id}


class Chain(Node):
    """Anvil, reached directly."""

    def wallet(self, name, ether=100):
        wallet = Wallet(name)
        self.request("anvil_setBalance", wallet.address, hex(ether * ETHER))
        return wallet

    def sign(self, wallet, to, value=0, data=b"", **fields):
        return wallet.sign(to, value, data, **{"nonce": self.get_nonce(wallet.address)} | fields)

    def send(self, *arguments, **fields):
        """Mine a transaction, and return its receipt."""
        return self.request("eth_sendRawTransactionSync", self.sign(*arguments, **fields))

    def knows(self, hash_):
        return self.request("eth_getTransactionByHash", hash_) is not None


class Relay(LocalServer):
    """Passes calls on to anvil, and stands in for the methods that anvil lacks or drops."""

    def __init__(self, chain):
        self._poster = Poster(chain.endpoint)
        self.calls, self.bodies = [], []
        self.refused = set()
        self.fault = lambda message: None
        """Given each call; whatever it returns, as `(status, content)`, is the whole reply."""

    def submitted(self):
        return [message for message in self.calls if "_send" in message["method"]]

    def answer(self, path, query, body):
        request = json.loads(body)
        messages = request if isinstance(request, list) else [request]
        self.bodies.append(body)
        self.calls += messages
        for message in messages:
            if reply := self.fault(message):
                return reply
        replies = [self._reply(message) for message in messages if "id" in message]
        if not replies:
            return 204, b""
        return 200, replies[::-1] if isinstance(request, list) else replies[0]

    def _reply(self, message):
        head, method = {"jsonrpc": "2.0", "id": message["id"]}, message["method"]
        if method in self.refused:
            return head | {"error": {"code": -32601, "message": "no such method"}}
        if method.startswith(STUBBED):
            return head | {"result": "taken"}
        return json.loads(
            self._poster.post(json.dumps(message).encode(), time.monotonic() + 60).body
        )


class Client:
    """A wallet's view of a guard."""

    def __init__(self, url):
        self.url = url
        self.http = httpx.Client(base_url=url, timeout=60, verify=False)
        self.web3 = Web3(Web3.HTTPProvider(url, exception_retry_configuration=None))

    def post(self, payload):
        return self.http.post("/", json=payload)

    def ask(self, method, *params):
        return self.post(call(method, *params)).json()

    def submit(self, raw, method="eth_sendRawTransactionSync"):
        """`forward`, `retry`, or the guard's action. Any other error fails the test."""
        reply = self.ask(method, raw)
        if "result" in reply:
            return "forward"
        if reply["error"]["code"] == -32002 and reply["error"]["data"].get("retryable"):
            return "retry"
        assert reply["error"]["code"] == -32003, reply
        return reply["error"]["data"]["action"]


class Guarded(Client):
    """A guard in this process, whose store the test can see."""

    def __init__(self, running):
        super().__init__(running.url)
        self.service = running.service

    def rows(self, table, **where):
        self.service.audit.flush()
        return rows_of(self.service.store, table, **where)

    def catch_up(self, chain):
        head = chain.request("eth_getBlockByNumber", "latest", False)
        eventually(
            lambda: (
                self.service.progress().block == int(head["number"], 16)
                and self.rows("blocks", hash=head["hash"])
                and not self.rows("accounts", stale=True)
            )
        )


def rows_of(store, table, **where):
    table = getattr(tables, table)
    with store.reading() as connection:
        return connection.execute(
            sa.select(table).filter_by(**where).order_by(*table.primary_key)
        ).all()


@contextmanager
def serving(*arguments):
    """`chainsieve serve` as a process of its own: a client with `.process` and `.log`."""
    command = [sys.executable, "-m", "chainsieve", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        log = []
        reader = threading.Thread(target=lambda: [log.append(line) for line in process.stderr])
        reader.start()
        try:
            pattern = r" at (http://127\.0\.0\.1:\d+)"
            eventually(lambda: re.search(pattern, "".join(log)) or not reader.is_alive(), 180)
            assert process.poll() is None, log
            client = Client(re.search(pattern, "".join(log))[1])
            client.process, client.log = process, log
            yield client
        finally:
            process.kill()
            reader.join()
