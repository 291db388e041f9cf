"""Nodes, disks and processes that fail."""

import itertools
import resource
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psycopg
import pytest

from chainsieve.errors import InputError, ServiceError
from chainsieve.service.store.database import Store
from chainsieve.service.store.holds import HoldError
from chainsieve.sources.node import Node
from tests.chain.support import Wallet, address, hash_of
from tests.service.support import call, eventually, rows_of, serving

BOB, SEND = address("bob"), "eth_sendRawTransaction"
RELEASE = """
import sys
from chainsieve.service.review.holds import Node, Review, Store
review = Review(Store(sys.argv[1]), Node(sys.argv[2]))
for hash_ in sys.argv[3:]:
    review.release(hash_, "ann")
"""
RUBBISH = [
    (None, b""),
    (502, b"<html>Bad gateway</html>"),
    (200, b"\xff\xfe"),
    (200, b"[" * 100_000),
    (200, {"hello": "world"}),
    (200, []),
]


@pytest.fixture
def holding(listed, tmp_path):
    """Options with which a payment to `listed` is held."""
    (tmp_path / "policy.toml").write_text("rules.listed-address.high = 'hold'")
    return "--policy", tmp_path / "policy.toml"


def test_rubbish_from_the_node_is_an_error_and_everything_recovers(
    chain, relay, listed, start, caplog
):
    guard, alice = start(node=f"{relay.origin}/v3/SECRET?key=SECRET"), chain.wallet("alice")
    for reply in RUBBISH:
        relay.fault = lambda message, reply=reply: reply
        for message in call("eth_chainId"), call(SEND, alice.sign(BOB, 1)):
            single, [batched] = guard.post(message).json(), guard.post([message]).json()
            assert single["error"]["code"] == batched["error"]["code"] == -32002
            assert "SECRET" not in str([single, batched])
        assert guard.submit(alice.sign(listed, 1)) == "reject"
    eventually(lambda: "watcher" in guard.service.tasks.problems)
    chain.send(alice, BOB, 1)
    relay.fault = lambda message: None
    guard.catch_up(chain)
    assert len(guard.rows("transfers")) == 1
    assert "SECRET" not in caplog.text
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize(
    ("method", "result"),
    [
        ("eth_blockNumber", "many"),
        ("eth_getBlockByNumber", None),
        ("eth_getBlockByNumber", {"hash": "0x1", "transactions": 5}),
        ("eth_getBlockReceipts", [{"blockHash": "0x1", "transactionHash": "0x2", "logs": []}]),
        ("trace_block", ["nonsense"]),
    ],
)
def test_a_well_formed_lie_stores_nothing_and_skips_no_block(chain, relay, start, method, result):
    guard, lie = start(node=relay.origin), (200, {"jsonrpc": "2.0", "id": 0, "result": result})
    relay.fault = lambda message: lie if message["method"] == method else None
    chain.send(chain.wallet("alice"), BOB, 1)
    problem = eventually(lambda: guard.service.tasks.problems.get("watcher"))
    assert "node" in problem
    assert guard.rows("transfers") == []
    relay.fault = lambda message: None
    guard.catch_up(chain)
    assert len(guard.rows("transfers")) == 1


def test_a_node_that_hangs_costs_only_the_time_budget(chain, relay, listed, start):
    policy = "lookup_seconds = 0.1\nrules.not-screened.unknown = 'hold'"
    guard, alice = (
        start(policy, node=relay.origin, watch=False, node_seconds=3),
        chain.wallet("alice"),
    )
    over = threading.Event()
    relay.fault = lambda message: over.wait() and (None, b"")
    try:
        assert guard.submit(alice.sign(BOB, 1)) == "hold"
        assert guard.rows("holds")[0].verdict == "unknown"
        assert guard.submit(alice.sign(listed, 1, nonce=1)) == "reject"
        assert guard.ask("eth_chainId")["error"]["code"] == -32002
    finally:
        over.set()


def test_it_starts_before_its_node_only_once_it_knows_the_chain(relay, start):
    relay.fault = lambda message: (503, b"")
    with pytest.raises(ServiceError, match="answered HTTP 503"):
        start(node=relay.origin)
    start(watch=False)
    assert start(node=relay.origin, watch=False).ask("eth_chainId")["error"]["code"] == -32002
    relay.fault = lambda message: (200, {"jsonrpc": "2.0", "id": 0, "result": "0x1"})
    with pytest.raises(InputError, match="the store holds chain 31337, not 1"):
        start(node=relay.origin)


def test_batches_shrink_to_what_the_node_takes(chain, relay):
    answer = relay.answer
    too_many = 200, {"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": "too many"}}
    relay.answer = lambda *request: (
        too_many if request[2].count(b"method") > 3 else answer(*request)
    )
    wallets = [chain.wallet(ether, ether) for ether in range(1, 10)]
    with Node(relay.origin) as node:
        balances = node.batch(
            [("eth_getBalance", [wallet.address, "latest"]) for wallet in wallets]
        )
    assert balances == [hex(ether * 10**18) for ether in range(1, 10)]


def test_losing_postgres_stops_holds_and_nothing_else(chain, listed, start, postgres):
    guard, alice = (
        start("rules.listed-address.high = 'hold'", store=postgres),
        chain.wallet("alice"),
    )
    server, _, name = postgres.rpartition("/")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        assert guard.submit(alice.sign(BOB, 1)) == "forward"
        assert guard.submit(raw := alice.sign(listed, 1, nonce=1)) == "reject"
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert guard.submit(raw) == "hold"
    assert sorted(entry.action for entry in guard.rows("decisions")) == ["hold", "reject", "warn"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_on_a_full_disk_no_hold_is_promised_and_no_audit_entry_is_lost(chain, listed, holding):
    alice = chain.wallet("alice")
    with serving("--node", chain.url, "--poll-seconds", 0.05, *holding) as guard:
        assert guard.submit(before := alice.sign(listed, 1, nonce=5)) == "hold"
        _, most = resource.prlimit(guard.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(guard.process.pid, resource.RLIMIT_FSIZE, (0, most))  # Every write fails.
        error = guard.ask(SEND, during := alice.sign(listed, 1, nonce=6))["error"]
        assert (error["data"]["action"], chain.knows(hash_of(during))) == ("reject", False)
        assert "could not be stored" in error["message"]
        assert guard.submit(ordinary := alice.sign(BOB, 1)) == "forward"
        eventually(lambda: any("audit log" in line for line in guard.log))

        resource.prlimit(guard.process.pid, resource.RLIMIT_FSIZE, (most, most))
        assert guard.submit(during) == "hold"
        with Store() as store:
            eventually(lambda: rows_of(store, "transfers"))
            guard.process.send_signal(signal.SIGTERM)
            guard.process.wait(60)
            assert [hold.raw for hold in rows_of(store, "holds")] == [before, during]
            assert [
                entry.action for entry in rows_of(store, "decisions", hash=hash_of(ordinary))
            ] == ["forward"]
        assert "Traceback" not in "".join(guard.log)


def test_after_kill_9_under_load_no_hold_is_lost_or_sent_twice(
    relay, listed, holding, location, start
):
    method, names, acknowledged = "eth_sendPrivateRawTransaction", itertools.count(), []
    options = "--node", relay.origin, "--store", location, "--no-watch", *holding

    def load(guard):
        with suppress(httpx.TransportError):
            while True:
                raw = Wallet(next(names)).sign(listed, 1)
                assert guard.submit(raw, method) == "hold"
                acknowledged.append(raw)

    with serving(*options) as guard, ThreadPoolExecutor(4) as threads:
        clients = [threads.submit(load, guard) for _ in range(4)]
        try:
            eventually(lambda: len(acknowledged) >= 40)
        finally:
            guard.process.kill()
        [client.result() for client in clients]

    guard = start(node=relay.origin, store=location, watch=False, policy=holding[1].read_text())
    assert set(acknowledged) <= {hold.raw for hold in guard.rows("holds", state="held")}
    assert {guard.submit(raw, method) for raw in acknowledged} == {"hold"}

    # A releaser dies at the worst moment: the node has the transaction, and has not answered.
    hashes = list(map(hash_of, acknowledged))
    relay.fault = lambda m: (
        m["method"] == method and len(relay.submitted()) == 10 and (releaser.kill(), b"")
    )
    releaser = subprocess.Popen([sys.executable, "-c", RELEASE, location, relay.origin, *hashes])
    assert releaser.wait(120) == -signal.SIGKILL
    relay.fault = lambda message: None
    assert len(guard.rows("holds", state="sending")) == 1
    for hash_ in hashes:
        with suppress(HoldError):
            guard.service.review.release(hash_, "ann")
    assert {guard.submit(raw, method) for raw in acknowledged} == {"forward"}
    assert sorted(message["params"][0] for message in relay.submitted()) == sorted(acknowledged)
