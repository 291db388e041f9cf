"""The watcher behind a node that misbehaves."""

import os
import re
import signal

import pytest

from chainsieve.errors import ServiceError
from chainsieve.service.store.blocks import gap_count
from chainsieve.service.store.database import Store
from chainsieve.service.store.histories import stored_history
from chainsieve.service.watcher import examining, following, progress
from chainsieve.service.watcher.fetching import BlockFetcher
from chainsieve.sources.node import Node
from tests.chain.support import ETHER, address, look_alike_of
from tests.service.support import eventually, rows_of, serving

BOB = address("bob")


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(following, "_PAUSE_SECONDS", 0.01)


def answer(result=None, error=None):
    return 200, {"jsonrpc": "2.0", "id": 0} | ({"error": error} if error else {"result": result})


def asks_for(message, number):
    return message["method"] == "eth_getBlockByNumber" and message["params"][0] == hex(number)


def paid_in_blocks(guard):
    return stored_history(guard.service.store, BOB).transfers["block"].to_list()


@pytest.mark.parametrize("status", [403, 404, 429, 500])
def test_it_goes_on_without_traces_that_are_refused(chain, relay, start, status):
    relay.fault = lambda message: "trace" in message["method"] and (status, b"no")
    guard, alice = start(node=relay.origin), chain.wallet("alice")
    chain.send(alice, BOB, ETHER)
    guard.catch_up(chain)
    assert (paid_in_blocks(guard), gap_count(guard.service.store)) == ([1], 0)
    assert guard.submit(chain.sign(alice, look_alike_of(BOB), ETHER)) == "hold"


@pytest.mark.parametrize("served_singly", [True, False])
def test_receipts_that_are_one_short(chain, relay, start, served_singly):
    def fault(message):
        if message["method"] == "eth_getBlockReceipts":
            return answer(chain.request(message["method"], *message["params"])[:-1])
        return not served_singly and message["method"] == "eth_getTransactionReceipt" and answer()

    relay.refused = {"trace_block", "debug_traceBlockByHash"}
    guard, relay.fault = start(node=relay.origin), fault
    chain.request("anvil_setCode", BOB, "0xfe")
    chain.request("evm_setAutomine", False)
    for name in "alice", "carol":
        chain.request("eth_sendRawTransaction", chain.wallet(name).sign(BOB, ETHER))
    chain.request("evm_mine")
    guard.catch_up(chain)
    failed = stored_history(guard.service.store, BOB).transfers["failed"].to_list()
    assert failed == [True, served_singly]  # Only its receipt says that it failed.


def test_a_null_block_is_left_for_later_and_then_read(chain, relay, start, location, monkeypatch):
    monkeypatch.setattr(following, "_RETRY_SECONDS", 0.1)
    guard, alice = start(node=relay.origin, store=location), chain.wallet("alice")
    relay.fault = lambda message: asks_for(message, 2) and answer()
    for _ in range(3):
        chain.send(alice, BOB, ETHER)
    guard.catch_up(chain)
    assert (paid_in_blocks(guard), gap_count(guard.service.store)) == ([1, 3], 1)
    eventually(lambda: "gaps" in guard.http.get("/readyz").json()["warnings"])
    relay.fault = lambda message: None
    eventually(lambda: not gap_count(guard.service.store))
    assert paid_in_blocks(guard) == [1, 2, 3]


def test_a_block_that_cannot_be_examined_holds_up_no_other(chain, start, monkeypatch):
    transfers_of = examining.transfers_of
    monkeypatch.setattr(
        examining,
        "transfers_of",
        lambda b, network: transfers_of(b, network) if b.number != 1 else 1 / 0,
    )
    guard, alice = start(), chain.wallet("alice")
    chain.send(alice, BOB, ETHER), chain.send(alice, BOB, ETHER)
    guard.catch_up(chain)
    assert (paid_in_blocks(guard), gap_count(guard.service.store)) == ([2], 1)


def test_a_stall_is_reported_and_stops_payments_that_it_could_not_check(
    chain, relay, start, monkeypatch
):
    monkeypatch.setattr(progress, "FAILING_SECONDS", 0.2)
    guard, alice = start(node=relay.origin), chain.wallet("alice")
    relay.fault = lambda message: (asks_for(message, 1) or asks_for(message, 2)) and answer()
    chain.send(alice, BOB, ETHER), chain.send(alice, BOB, ETHER)
    eventually(lambda: guard.http.get("/readyz").json()["failing"] == ["watcher"])
    to_the_copy = chain.sign(alice, look_alike_of(BOB), ETHER)
    assert guard.submit(to_the_copy) in ("retry", "hold")
    assert guard.service.progress().block == 0  # A node that gives no block makes no gaps.
    relay.fault = lambda message: None
    eventually(lambda: guard.http.get("/readyz").is_success)
    assert guard.submit(to_the_copy) == "hold"


def test_a_watcher_far_behind_is_not_ready_though_it_moves():
    detector = progress.StallDetector(block_seconds=2)
    detector.check(1000, 1100, None)
    with pytest.raises(ServiceError, match="catching up"):
        detector.check(1001, 1200, None)


@pytest.mark.parametrize(
    ("reply", "settled"),
    [
        (answer({"number": "0x5"}), 5),
        (answer(), 1000 - 384),
        (answer(error={"code": -39001, "message": "Unknown block"}), 1000 - 384),
        (answer(error={"code": -32602, "message": "invalid argument 0"}), 1000 - 384),
        (answer(error={"code": -32005, "message": "limit exceeded"}), -1),
        (answer(error={"code": -32000, "message": "finalized block not found"}), -1),
        ((503, b""), -1),
    ],
)
def test_only_a_node_without_the_tag_has_finality_guessed(relay, reply, settled):
    relay.fault = lambda message: reply
    with Node(relay.origin) as node:
        assert BlockFetcher(node, block_seconds=2).settled("finalized", 1000) == settled


def test_under_serve_it_has_a_process_that_is_restarted_and_ends_with_the_guard(
    chain, listed, home
):
    """`serving` kills the guard, and then waits for all who share its stderr."""

    def alerts():
        with Store(upgrade=False) as store:
            return len(rows_of(store, "alerts"))

    alice = chain.wallet("alice")
    with serving("--node", chain.url, "--poll-seconds", 0.1) as guard:
        chain.send(alice, listed, 1)
        eventually(lambda: alerts() == 1, 120)
        os.kill(int(re.search(r"in process (\d+)", "".join(guard.log))[1]), signal.SIGKILL)
        chain.send(alice, listed, 1)
        eventually(lambda: alerts() == 2, 120)
        assert "the watcher's process ended" in "".join(guard.log)
