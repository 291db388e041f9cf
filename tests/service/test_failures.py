"""Nodes, disks and processes that fail."""

import itertools
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from chainsieve.entities.store import AddressList, ListKind, save_list
from chainsieve.errors import InputError, ServiceError
from chainsieve.screening.policy import Policy
from chainsieve.service.refusals import ConflictError
from chainsieve.service.store.audit import NewAuditEntry
from chainsieve.service.store.database import Store
from chainsieve.service.store.holds import HoldError
from chainsieve.service.watcher import progress
from chainsieve.service.web import monitoring
from chainsieve.sources.node import Node
from tests.chain.support import ETHER, UNLIMITED, address, calldata, hash_of
from tests.service.fixtures import database_away
from tests.service.support import HOLD_LISTED, call, eventually, rows_of, serving

BOB, SEND = address("bob"), "eth_sendRawTransaction"
RELEASE = """
import sys
from pathlib import Path
from chainsieve.service.core import Options, Service
review = Service(Options(store=sys.argv[1], node=sys.argv[2], policy=Path(sys.argv[3]))).review
for hash_ in sys.argv[4:]:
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


@pytest.fixture(autouse=True)
def _no_patience_with_the_watcher(monkeypatch):
    monkeypatch.setattr(progress, "FAILING_SECONDS", 0)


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
    eventually(lambda: "watcher" in guard.http.get("/readyz").json()["failing"])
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


def test_without_postgres_only_revocations_and_cancellations_go_out(
    chain, relay, listed, start, postgres
):
    options = {"node": relay.origin, "store": postgres, "watch": False}
    guard, other = start(HOLD_LISTED, **options), start(HOLD_LISTED, **options)
    held, rejected = (chain.wallet(name).sign(listed, 1) for name in ("held", "rejected"))
    assert [guard.submit(raw) for raw in (held, rejected)] == ["hold", "hold"]
    guard.service.review.reject(hash_of(rejected), "ann")
    save_list(AddressList.of("bad", "block", [address("another")]))
    eventually(lambda: not any(g.service.lists.is_blocked(listed) for g in (guard, other)))
    alice = chain.wallet("alice")
    revoke = calldata("approve(address,uint256)", BOB, 0)
    harmless = [alice.sign(alice.address), alice.sign(address("token"), 0, revoke, nonce=1)]
    payment = alice.sign(BOB, 1, nonce=2)
    with database_away(postgres):
        for raw in held, rejected, payment:
            assert guard.submit(raw) == other.submit(raw) == "retry"
            assert other.submit({"txs": [raw]}, "eth_sendBundle") == "retry"
        assert postgres.rpartition("/")[2] not in str(guard.ask(SEND, alice.sign(BOB, 2)))
        assert [guard.submit(raw) for raw in harmless] == ["forward"] * 2
        assert "store" in guard.http.get("/readyz").json()["failing"]

        guard.service.tasks.stopping.set()
        guard.service.screener.policy = Policy(rules={"not-screened": {"unknown": "warn"}})
        assert [guard.submit(raw) for raw in (rejected, payment)] == ["retry", "forward"]
    assert [message["params"][0] for message in relay.submitted()] == [*harmless, payment]
    assert guard.submit(rejected) == "reject"
    assert [entry.action for entry in guard.rows("decisions", hash=hash_of(payment))] == [
        "retry",
        "warn",
    ]


def test_what_could_not_be_checked_is_not_sent_alone_or_in_a_bundle(chain, relay, start):
    guard, alice = start(node=relay.origin, watch=False), chain.wallet("alice")
    raw = alice.sign(address("token"), 0, calldata("approve(address,uint256)", BOB, UNLIMITED))
    relay.fault = lambda message: message["method"] == "eth_getCode" and (429, b"")
    error = guard.ask(SEND, raw)["error"]
    assert (error["code"], error["data"]["retryable"]) == (-32002, True)
    assert "the code of" in str(error["data"]["unchecked"])
    assert guard.submit({"txs": [alice.sign(alice.address), raw]}, "eth_sendBundle") == "retry"
    assert guard.submit(cancel := alice.sign(alice.address)) == "forward"
    assert [message["params"] for message in relay.submitted()] == [[cancel]]


def test_no_entry_blocks_the_audit_log(start, location):
    guard = start(node=None, store=location)
    odd = {"note": "a\0b"}, {"findings": [object()]}, {"hash": None}, {}
    for number, fields in enumerate(odd):
        guard.service.audit.record(
            NewAuditEntry(time.time(), "0x1", str(number), "forward")._replace(**fields)
        )
    assert [entry.sender for entry in guard.rows("decisions")] == list("0123")


def test_an_accident_to_the_policy_or_a_list_weakens_nothing(chain, listed, start, home):
    guard, alice = start(HOLD_LISTED, watch=False), chain.wallet("alice")
    policy, problems = guard.service.options.policy, guard.service.tasks.problems
    policy.write_text("\n", "utf-8-sig")
    eventually(lambda: "empty" in problems.get("policy", ""))
    policy.unlink()
    (home / "lists/bad.json").write_text("{")
    save_list(AddressList.of("newer", "block", [BOB]))
    eventually(lambda: guard.service.lists.is_blocked(BOB) and "empty" not in problems["policy"])
    assert guard.submit(alice.sign(listed, 1)) == guard.submit(alice.sign(BOB, 1)) == "hold"
    report = {"ready": False, "failing": ["lists"], "warnings": ["policy"]}
    assert guard.http.get("/readyz").json() == report
    shutil.rmtree(home / "lists")
    guard.service.refresh_lists()
    assert guard.service.lists.is_blocked(BOB)
    assert guard.http.get("/readyz").json() == report


def test_a_reviewers_edit_does_not_replace_a_vanished_list(start, home):
    service = start(node=None).service
    service.reviewers_lists.add(BOB, ListKind.BLOCK, "ann", "")
    shutil.rmtree(home / "lists")
    with pytest.raises(ConflictError, match="vanished"):
        service.reviewers_lists.add(address("carol"), ListKind.BLOCK, "ann", "")
    service.refresh_lists()
    assert service.lists.is_blocked(BOB)


def test_a_stalled_watcher_is_not_ready_and_no_payment_passes_unchecked(chain, relay, start):
    guard, alice = start(node=relay.origin), chain.wallet("alice")
    relay.fault = lambda message: message["method"] == "eth_getBlockByNumber" and (503, b"")
    chain.send(alice, BOB, ETHER)
    eventually(lambda: guard.http.get("/readyz").json()["failing"] == ["watcher"])
    assert guard.submit(raw := chain.sign(alice, address("carol"), ETHER)) == "retry"
    relay.fault = lambda message: None
    eventually(lambda: guard.http.get("/readyz").status_code == 200)
    assert guard.submit(raw) == "forward"


def test_a_slow_store_is_not_blamed_on_the_node(start, monkeypatch):
    guard = start(watch=False)
    monkeypatch.setattr(monitoring, "_SECONDS_FOR_NODE", 1)
    monkeypatch.setattr(guard.service.store, "get", lambda *_: time.sleep(1))
    assert "node" not in guard.http.get("/readyz").json()["failing"]


def test_sigterm_ends_it_cleanly_while_the_node_hangs(relay):
    over, asked = threading.Event(), threading.Event()

    def hang(message):
        if message["method"] == "eth_gasPrice":
            asked.set()
        return over.wait() and (None, b"")

    with serving("--node", relay.origin, "--node-seconds", 600) as guard:
        try:
            guard.ask("eth_chainId")
            relay.fault = hang
            with ThreadPoolExecutor(1) as threads:
                waiting = threads.submit(guard.ask, "eth_gasPrice")
                asked.wait(60)
                guard.process.send_signal(signal.SIGTERM)
                assert waiting.result()["error"]["code"] == -32002
            guard.process.wait(60)
        finally:
            over.set()
    assert "Traceback" not in "".join(guard.log)
    assert "no block list is installed" in "".join(guard.log)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_on_a_full_disk_no_hold_is_promised_and_no_audit_entry_is_lost(chain, listed, holding):
    alice = chain.wallet("alice")
    with serving("--node", chain.url, "--poll-seconds", 0.05, *holding) as guard:
        assert guard.submit(before := alice.sign(listed, 1, nonce=5)) == "hold"
        _, most = resource.prlimit(guard.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(guard.process.pid, resource.RLIMIT_FSIZE, (0, most))  # Every write fails.
        error = guard.ask(SEND, during := alice.sign(listed, 1, nonce=6))["error"]
        assert (error["data"]["retryable"], chain.knows(hash_of(during))) == (True, False)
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
    chain, relay, listed, holding, location, start
):
    method, names, acknowledged = "eth_sendPrivateRawTransaction", itertools.count(), []
    options = "--node", relay.origin, "--store", location, "--no-watch", *holding

    def load(guard):
        with suppress(httpx.TransportError):
            while True:
                raw = chain.wallet(next(names)).sign(listed, 1)
                assert guard.submit(raw, method) == "hold"
                acknowledged.append(raw)

    with serving(*options) as guard, ThreadPoolExecutor(4) as threads:
        clients = [threads.submit(load, guard) for _ in range(4)]
        try:
            eventually(lambda: len(acknowledged) >= 16)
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
    releaser = subprocess.Popen(
        [sys.executable, "-c", RELEASE, location, relay.origin, holding[1], *hashes]
    )
    assert releaser.wait(120) == -signal.SIGKILL
    relay.fault = lambda message: None
    assert len(guard.rows("holds", state="sending")) == 1
    for hash_ in hashes:
        with suppress(HoldError):
            guard.service.review.release(hash_, "ann")
    assert {guard.submit(raw, method) for raw in acknowledged} == {"forward"}
    assert sorted(message["params"][0] for message in relay.submitted()) == sorted(acknowledged)
