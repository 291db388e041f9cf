"""Following a real chain."""

import dataclasses
import random
import time

import pytest

from chainsieve.contracts.samples import sample
from chainsieve.errors import ServiceError
from chainsieve.models.files import shipped_model
from chainsieve.models.model import Thresholds
from chainsieve.service.models.versions import promote
from chainsieve.service.store import tables
from chainsieve.service.store.histories import stored_history
from chainsieve.service.store.retention import Retention, prune
from chainsieve.service.watcher.progress import StallDetector
from tests.chain.support import ETHER, address, calldata, hash_of, look_alike_of
from tests.explorer.fake import FakeExplorer
from tests.service.support import eventually

BOB = address("bob")
# Deploys its calldata with CREATE, and logs the new address.
FACTORY = "0x365f5f37365f5ff05f5260205fa000"
# Passes whatever it is paid on to Bob.
FORWARDER = f"0x5f5f5f5f3473{BOB[2:]}5af100"


def use_thresholds(guard, limit):
    service = guard.service
    model = dataclasses.replace(shipped_model("accounts"), thresholds=Thresholds(limit, limit))
    promote(service.store, model, "upload", "", "test")
    eventually(lambda: service.account_scorer.model.id == model.id)


def flag_everyone(guard):
    """Thresholds at which every judged account is `high`, whichever model is shipped."""
    use_thresholds(guard, 0.0)


def collect(chain, collector, payments=4):
    for number in range(payments):
        chain.send(chain.wallet(f"payer {number}"), collector, (number + 1) * ETHER)


def test_it_learns_payees_from_blocks_and_alerts_on_bait(chain, start, location):
    guard, alice, copy = start(store=location), chain.wallet("alice"), look_alike_of(BOB)
    chain.send(alice, BOB, ETHER)
    chain.request("anvil_impersonateAccount", copy)
    chain.request("anvil_setBalance", copy, hex(ETHER))
    chain.request("eth_sendTransactionSync", {"from": copy, "to": alice.address, "value": "0x1"})
    guard.catch_up(chain)
    assert [(a.rule, a.address, a.block) for a in guard.rows("alerts")] == [
        ("poisoning-transfer", copy, 2)
    ]
    assert stored_history(guard.service.store, alice.address).transfers["to"].to_list() == [
        BOB,
        alice.address,
    ]
    assert guard.submit(chain.sign(alice, copy, ETHER)) == "hold"
    assert guard.submit(chain.sign(alice, BOB, ETHER)) == "forward"


@pytest.mark.parametrize(
    "refused",
    [[], ["trace_block"], ["trace_block", "debug_traceBlockByHash", "eth_getBlockReceipts"]],
    ids=["parity traces", "geth traces", "plain node"],
)
def test_it_scans_every_new_contract_with_whatever_the_node_offers(chain, relay, start, refused):
    relay.refused = set(refused)
    factory, forwarder, alice = address("factory"), address("forwarder"), chain.wallet("alice")
    chain.request("anvil_setCode", factory, FACTORY)
    chain.request("anvil_setCode", forwarder, FORWARDER)
    chain.request("evm_mine")
    guard = start(node=relay.origin)
    honest = chain.send(alice, None, 0, sample("escrow").creation)["contractAddress"]
    scheme = (
        "0x" + chain.send(alice, factory, 0, sample("doubler").creation)["logs"][0]["data"][-40:]
    )
    chain.send(alice, None, 0, b"\xfe")
    chain.send(alice, forwarder, 5)
    guard.catch_up(chain)
    assert [(c.address, c.creator, c.by_factory, c.verdict) for c in guard.rows("contracts")] == [
        (honest, alice.address, False, "low"),
        (scheme, factory, True, "high"),
    ]
    assert [(alert.rule, alert.address) for alert in guard.rows("alerts")] == [
        ("ponzi-contract", scheme)
    ]
    assert [contract.kind for contract in guard.rows("contracts")] == ["", "ponzi"]
    inner = stored_history(guard.service.store, BOB).transfers["value"].to_list()
    assert inner == ([] if len(refused) == 3 else ["5"])


def test_a_trace_too_deep_to_read_does_not_stall_it(chain, relay, start):
    deep = b'{"id": 0, "result": [{"result": %b{}%b}]}' % (b'{"calls": [' * 600, b"]}" * 600)
    relay.refused = {"trace_block"}
    relay.fault = lambda message: message["method"] == "debug_traceBlockByHash" and (200, deep)
    guard = start(node=relay.origin)
    chain.send(chain.wallet("alice"), BOB, 5)
    guard.catch_up(chain)
    assert stored_history(guard.service.store, BOB).transfers["value"].to_list() == ["5"]


def test_a_whole_history_can_hold_a_payment_and_a_partial_one_cannot(chain, start, location):
    whole, richer, busier = address("whole"), address("richer"), chain.wallet("busier")
    chain.send(chain.wallet("early"), richer, ETHER)
    chain.send(busier, BOB, chain.get_balance(busier.address) - ETHER // 100)
    chain.request("evm_mine")
    guard, alice = start(store=location), chain.wallet("alice")
    flag_everyone(guard)
    for collector in whole, richer, busier.address:
        collect(chain, collector)
    guard.catch_up(chain)
    scored = [guard.service.accounts.assess(a) for a in (whole, richer, busier.address)]
    assert [assessment.verdict for assessment in scored] == ["high", "elevated", "elevated"]
    assert "only the part of its history" in scored[1].reasons
    assert [a.severity for a in guard.rows("alerts", origin="account", address=whole)] == ["high"]
    actions = [guard.submit(chain.sign(alice, a, ETHER)) for a in (whole, richer, busier.address)]
    assert actions == ["hold", "forward", "forward"]


def test_a_new_model_decides_at_once(chain, start):
    guard, alice = start(), chain.wallet("alice")
    flag_everyone(guard)
    collect(chain, BOB)
    guard.catch_up(chain)
    assert guard.submit(alice.sign(BOB, 1)) == "hold"
    use_thresholds(guard, 1.0)
    assert guard.submit(alice.sign(BOB, 2)) == "forward"


def test_an_explorer_completes_histories_and_a_slow_one_leaves_it_unknown(chain, start, location):
    alice, old = chain.wallet("alice"), address("old")
    chain.request("anvil_mine", 20)
    with FakeExplorer("blockscout") as explorer:
        explorer.add(alice.address, BOB, block=1)
        for number in range(4):
            explorer.add(address(number), old, block=number + 1)
        guard = start(
            "lookup_seconds = 30", store=location, explorer_url=explorer.url, explorer_rate=1000
        )
        flag_everyone(guard)
        assert (
            guard.submit(alice.sign(look_alike_of(BOB), 1))
            == guard.submit(alice.sign(old, 1))
            == "hold"
        )
        chain.send(alice, old, ETHER)
        guard.catch_up(chain)
        assert stored_history(guard.service.store, old).transfers.height == 5

        answer, explorer.answer = (
            explorer.answer,
            lambda *request: time.sleep(1) or answer(*request),
        )
        policy = "lookup_seconds = 0.2\nrules.not-screened.unknown = 'reject'"
        hurried = start(policy, store=location, explorer_url=explorer.url, watch=False)
        error = hurried.ask("eth_sendRawTransaction", chain.sign(alice, address("new"), 1))["error"]
        assert error["data"]["verdict"] == "unknown"
        assert "not fully screened" in error["data"]["reasons"][0]


def test_a_reorg_retracts_alerts_and_everything_that_the_blocks_taught(
    chain, listed, start, location
):
    guard, alice, events = start(store=location), chain.wallet("alice"), []
    guard.service.store.alert_hooks.append(lambda _, event, ids: events.append((event, len(ids))))
    chain.request("evm_mine")
    chain.send(alice, listed, 1)
    chain.send(alice, None, 0, sample("escrow").creation)
    guard.catch_up(chain)
    assert [alert.state for alert in guard.rows("alerts")] == ["included"]

    chain.request("anvil_reorg", 2, [])
    guard.catch_up(chain)
    assert [alert.state for alert in guard.rows("alerts")] == ["retracted"]
    assert [guard.rows(table) for table in ("transfers", "payees", "accounts", "contracts")] == [
        []
    ] * 4

    chain.send(alice, listed, 1)
    guard.catch_up(chain)
    assert [(alert.state, alert.block) for alert in guard.rows("alerts")] == [("included", 4)]
    for state in "safe", "final":
        chain.request("anvil_mine", 4)
        eventually(lambda state=state: guard.rows("alerts")[0].state == state)
    assert events == [("raised", 1), ("retracted", 1), ("raised", 1), ("final", 1)]


def test_the_guards_own_alert_follows_its_transaction_into_another_block(chain, start):
    approval = calldata("approve(address,uint256)", address("blank"), 5)
    guard = start("rules.risky-approval.high = 'warn'")
    raw = chain.wallet("alice").sign(address("token"), 0, approval)
    chain.request("evm_setAutomine", False)
    assert guard.submit(raw, "eth_sendRawTransaction") == "forward"
    assert [alert.state for alert in guard.rows("alerts")] == ["pending"]
    chain.request("anvil_mine", 2)
    guard.catch_up(chain)
    chain.request("anvil_reorg", 2, [[raw, 1]])
    guard.catch_up(chain)
    assert [(alert.state, alert.block) for alert in guard.rows("alerts")] == [("included", 2)]


def test_a_node_that_only_lags_causes_no_retraction(chain, relay, listed, start):
    guard = start(node=relay.origin)
    chain.request("evm_mine")
    chain.send(chain.wallet("alice"), listed, 1)
    guard.catch_up(chain)
    behind = 200, {"jsonrpc": "2.0", "id": 0, "result": "0x1"}
    relay.fault = lambda message: behind if message["method"] == "eth_blockNumber" else None
    eventually(lambda: guard.service.head == 1)
    asked = len(relay.calls)
    eventually(lambda: len(relay.calls) > asked + 6)
    assert (guard.service.progress().block, guard.rows("alerts")[0].state) == (2, "included")


def test_a_restart_leaves_no_gap_and_repeats_nothing(chain, listed, start, location):
    alice, guard = chain.wallet("alice"), start(store=location)
    hashes = [chain.send(alice, listed, 1)["transactionHash"]]
    guard.catch_up(chain)
    chain.send(alice, BOB, 1)
    guard.catch_up(chain)
    start.stop_all()
    chain.request("anvil_reorg", 1, [])
    hashes += [chain.send(alice, listed, 1)["transactionHash"] for _ in range(3)]
    guard = start(store=location)
    assert [block.number for block in guard.rows("blocks")] == list(range(6))
    assert (
        [t.hash for t in guard.rows("transfers")]
        == [a.hash for a in guard.rows("alerts")]
        == hashes
    )


def test_two_watchers_on_one_store_absorb_each_block_once(chain, start, location):
    guards, chance = [start(store=location) for _ in range(2)], random.Random(0)
    hashes = [
        chain.send(chain.wallet(n), address(chance.random()), ETHER)["transactionHash"]
        for n in range(10)
    ]
    guards[1].catch_up(chain)
    assert [transfer.hash for transfer in guards[1].rows("transfers")] == hashes
    assert {account.transfers for account in guards[1].rows("accounts")} == {1}


def test_backfill_reads_earlier_blocks_and_completes_a_history(chain, start):
    collect(chain, BOB)
    chain.request("evm_mine")
    guard = start(backfill=range(2, 4))
    eventually(lambda: [block.number for block in guard.rows("blocks")] == [2, 3, 5])
    start.stop_all()
    guard = start(backfill=range(10**9))
    eventually(lambda: guard.rows("accounts", address=BOB, complete=True, transfers=4))
    assert [block.number for block in guard.rows("blocks")] == list(range(6))


def test_a_pending_transaction_alerts_once_before_and_after_it_is_mined(
    chain, relay, listed, start
):
    guard, raw = start(node=relay.origin, pending=True), chain.wallet("alice").sign(listed, 1)
    eventually(lambda: any(message["method"] == "eth_getFilterChanges" for message in relay.calls))
    chain.request("evm_setAutomine", False)
    chain.request("eth_sendRawTransaction", raw)
    [alert] = eventually(lambda: guard.rows("alerts"))
    assert (alert.hash, alert.origin, alert.state) == (hash_of(raw), "pool", "pending")
    chain.request("evm_mine")
    guard.catch_up(chain)
    assert [(alert.state, alert.block) for alert in guard.rows("alerts")] == [("included", 1)]


def test_pruning_keeps_labelled_histories_and_waiting_holds(chain, listed, start, location):
    guard, alice = (
        start("rules.listed-address.high = 'hold'", store=location),
        chain.wallet("alice"),
    )
    store = guard.service.store
    (
        chain.send(alice, BOB, ETHER),
        chain.send(alice, listed, ETHER),
        chain.send(alice, address("x"), ETHER),
    )
    assert guard.submit(chain.wallet("carol").sign(listed, 1)) == "hold"
    guard.catch_up(chain)
    with store.writing() as connection:
        connection.execute(
            tables.labels.insert().values(address=BOB, label=0, reviewer="ann", time=0)
        )

    def sizes():
        names = ["transfers", "accounts", "payees", "alerts", "decisions", "holds"]
        return [len(guard.rows(name)) for name in names]

    prune(store, Retention())
    assert sizes() == [3, 4, 3, 2, 1, 1]
    prune(store, Retention(history_days=0))
    assert sizes() == [2, 3, 3, 2, 1, 1]
    prune(store, Retention(0, 0))
    assert sizes() == [1, 2, 0, 0, 0, 1]
    chain.send(alice, BOB, 1)
    guard.catch_up(chain)


def test_a_node_far_behind_the_store_is_a_stall():
    StallDetector(12).check(300, 299, None)
    with pytest.raises(ServiceError, match="far behind"):
        StallDetector(12).check(300, 2, None)
