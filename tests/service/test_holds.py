"""The life of a held transaction."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from chainsieve.entities.store import AddressList, remove_list, save_list
from chainsieve.errors import ServiceError
from chainsieve.service.store import holds, tables
from chainsieve.service.store.holds import HoldError
from tests.chain.support import ETHER, GWEI, UNLIMITED, address, calldata, hash_of
from tests.service.support import HOLD_LISTED, eventually

SEND = "eth_sendRawTransaction"


@pytest.fixture
def alice(chain):
    return chain.wallet("alice")


@pytest.fixture
def guard(relay, listed, start):
    return start(HOLD_LISTED, node=relay.origin, watch=False)


def state(guard, raw):
    return guard.rows("holds", hash=hash_of(raw))[0].state


def test_held_once_then_released_once_and_mined(chain, relay, listed, alice, start, location):
    guard, raw = start(HOLD_LISTED, node=relay.origin, store=location), alice.sign(listed, 5)
    error = guard.ask(SEND, raw)["error"]
    assert "may still be sent" in error["message"]
    assert "send 0 ETH to your own address with nonce 0" in error["message"]
    assert (error["code"], error["data"]["action"], error["data"]["hash"]) == (
        -32003,
        "hold",
        hash_of(raw),
    )
    assert guard.ask(SEND, raw.upper().replace("X", "x"))["error"] == error
    [hold] = guard.rows("holds")
    assert (hold.raw, hold.state, relay.submitted()) == (raw, "held", [])

    assert guard.service.review.release(hold.hash, "ann", "known to us") == "released"
    eventually(lambda: chain.get_balance(listed) == 5)
    with pytest.raises(HoldError, match="its state is released"):
        guard.service.review.release(hold.hash, "ann")
    assert guard.ask(SEND, raw)["result"] == hold.hash
    assert len(relay.submitted()) == 1
    steps = [(e.action, e.actor, e.note) for e in guard.rows("decisions") if e.action != "repeated"]
    assert steps == [
        ("hold", "guard", None),
        ("sending", "ann", "known to us"),
        ("released", "ann", None),
    ]
    guard.catch_up(chain)
    assert [(alert.origin, alert.state) for alert in guard.rows("alerts")] == [
        ("guard", "included")
    ]


def test_guards_on_one_postgres_hold_and_release_each_at_most_once(
    chain, relay, listed, start, postgres
):
    guards = [start(HOLD_LISTED, node=relay.origin, store=postgres, watch=False) for _ in range(3)]
    raws = [chain.wallet(n).sign(listed, 1) for n in range(12)]
    rivals = [(guard, raw) for raw in raws for guard in guards * 2]

    def release(guard, raw):
        with suppress(HoldError):
            return guard.service.review.release(hash_of(raw), "ann")

    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(lambda rival: rival[0].submit(rival[1], SEND), rivals)) == {"hold"}
        assert len(guards[0].rows("holds")) == len(raws)
        outcomes = list(threads.map(lambda rival: release(*rival), rivals))
    assert outcomes.count("released") == len(raws)
    assert sorted(message["params"][0] for message in relay.submitted()) == sorted(raws)


def test_a_hold_of_an_earlier_release_can_be_released(chain, listed, guard):
    guard.submit(raw := chain.wallet("alice").sign(listed, 1))
    with guard.service.store.writing() as connection:
        connection.execute(tables.holds.update().values(screening=None))
    assert guard.service.review.release(hash_of(raw), "ann") == "released"


def test_a_private_transaction_is_released_privately(relay, listed, alice, guard):
    params = {"tx": alice.sign(listed, 1), "preferences": {"fast": True}}
    assert guard.submit(params, "eth_sendPrivateTransaction") == "hold"
    guard.service.review.release(hash_of(params["tx"]), "ann")
    assert [(m["method"], m["params"]) for m in relay.submitted()] == [
        ("eth_sendPrivateTransaction", [params])
    ]


def test_a_bundle_cannot_wait_and_cannot_smuggle_a_held_transaction(relay, listed, alice, guard):
    raw = alice.sign(listed, 1)
    assert guard.submit({"txs": [raw]}, "eth_sendBundle") == "reject"
    assert guard.rows("holds") == []
    guard.submit(raw)
    guard.service.review.reject(hash_of(raw), "ann")
    remove_list("bad"), guard.service.refresh_lists()
    assert guard.submit({"txs": [raw]}, "eth_sendBundle") == guard.submit(raw) == "reject"
    assert relay.submitted() == []


def test_cancelling_as_the_reply_says_works_before_anything_is_mined(relay, listed, alice, guard):
    raw = alice.sign(listed, 1, nonce=4)  # Behind a gap, so the node's nonce will not show it.
    guard.submit(raw)
    assert guard.submit(alice.sign(alice.address, nonce=4), SEND) == "forward"
    with pytest.raises(HoldError, match="replaced"):
        guard.service.review.release(hash_of(raw), "ann")
    assert len(relay.submitted()) == 1


def test_a_newer_hold_takes_the_place_of_one_with_its_nonce(listed, alice, guard):
    raws = [alice.sign(listed, 1, gasPrice=price * GWEI) for price in (2, 3)]
    assert [guard.submit(raw) for raw in raws] == ["hold", "hold"]
    assert [state(guard, raw) for raw in raws] == ["replaced", "held"]


def test_a_nonce_used_elsewhere_ends_the_hold(chain, relay, listed, alice, guard):
    mined, pooled = alice.sign(listed, 1), alice.sign(listed, 1, nonce=1)
    guard.submit(mined), guard.submit(pooled)
    chain.send(alice, alice.address)
    eventually(lambda: state(guard, mined) == "replaced")
    chain.request("evm_setAutomine", False)
    chain.request(SEND, alice.sign(alice.address, nonce=1))
    with pytest.raises(HoldError, match=r"replaced.*nonce is used"):
        guard.service.review.release(hash_of(pooled), "ann")
    assert relay.submitted() == []


def test_it_expires_even_before_the_sweep_notices(relay, listed, alice, start):
    guard = start(
        HOLD_LISTED + "hold_minutes = 0.0001", node=relay.origin, watch=False, poll_seconds=600
    )
    guard.submit(raw := alice.sign(listed, 1))
    eventually(lambda: guard.submit(raw) == "reject")
    with pytest.raises(HoldError, match="expired"):
        guard.service.review.release(hash_of(raw), "ann")
    guard.service.review.sweep()
    assert ([hold.state for hold in guard.rows("holds")], relay.submitted()) == (["expired"], [])


def test_sent_again_it_passes_once_allow_listed_but_not_because_a_look_up_fails(
    relay, alice, guard
):
    blank = address("blank")
    raw = alice.sign(address("token"), 0, calldata("approve(address,uint256)", blank, UNLIMITED))
    assert guard.submit(raw) == "hold"
    relay.refused.add("eth_getTransactionCount")
    assert guard.submit(raw) == "hold"
    relay.refused.clear()
    save_list(AddressList.of("good", "allow", [blank])), guard.service.refresh_lists()
    assert (guard.submit(raw), len(relay.submitted())) == ("forward", 1)
    eventually(lambda: state(guard, raw) == "released")


def test_a_passing_failure_of_the_node_leaves_it_held(chain, relay, listed, alice, guard):
    guard.submit(raw := alice.sign(listed, 1))
    limited = {"jsonrpc": "2.0", "id": 0, "error": {"code": -32005, "message": "limit exceeded"}}
    proxys = limited | {"error": {"code": -32000, "message": "no healthy upstream"}}
    for fault in (
        lambda message: (503, b"down"),
        *(
            lambda message, reply=reply: message["method"] == SEND and reply
            for reply in ((200, limited), (200, proxys), (429, b""), (403, b""), (503, b""))
        ),
    ):
        relay.fault = fault
        with pytest.raises(ServiceError):
            guard.service.review.release(hash_of(raw), "ann")
        assert state(guard, raw) == "held"
    relay.fault = lambda message: None
    assert guard.service.review.release(hash_of(raw), "ann") == "released"


def test_after_a_release_without_an_answer_the_node_is_asked(chain, relay, listed, guard):
    review = guard.service.review
    lost, late, taken = (chain.wallet(n).sign(listed, 1) for n in range(3))
    assert [guard.submit(raw) for raw in (lost, late, taken)] == ["hold"] * 3

    def hang_up(message):
        if message["params"] == [taken]:
            chain.request(SEND, taken)
        return message["method"] == SEND and (None, b"")

    relay.fault = hang_up
    outcomes = [review.release(hash_of(raw), "ann") for raw in (lost, late, taken)]
    assert outcomes == ["sending", "sending", "released"]
    with pytest.raises(HoldError, match="sending, by ann"):
        review.reject(hash_of(late), "bob")
    chain.request(SEND, late)
    eventually(lambda: state(guard, late) == "released")
    review._seconds_to_send = 0
    eventually(lambda: state(guard, lost) == "held")
    assert len(relay.submitted()) == 3


def test_what_the_node_would_refuse_is_not_held(chain, listed, alice, guard):
    chain.send(alice, alice.address)
    for raw, words in (
        (chain.wallet("broke", 0).sign(listed, 1), "insufficient funds"),
        (alice.sign(listed, 100 * ETHER, nonce=1), "insufficient funds"),
        (alice.sign(listed, 1), "nonce too low"),
        (alice.sign(listed, 1, nonce=10**6), "nonce too high"),
        (alice.sign(listed, 1, nonce=1, chainId=1), "signed for chain 1"),
        (alice.sign(listed, 1, nonce=1, gasPrice=1), "less than block base fee"),
        (alice.sign(listed, 1, nonce=1, gas=1), "intrinsic gas too low"),
    ):
        error = guard.ask(SEND, raw)["error"]
        assert (error["data"]["action"], words in error["message"]) == ("reject", True), error
    assert guard.rows("holds") == guard.rows("alerts") == []


def test_a_sender_has_no_more_holds_than_it_can_pay_for(chain, listed, alice, guard, monkeypatch):
    monkeypatch.setattr(holds, "MOST_PER_SENDER", 3)
    poor = chain.wallet("poor", 1)
    for wallet, price, held in (alice, 2 * GWEI, 3), (poor, 200 * GWEI, 2):
        raws = [wallet.sign(listed, 1, nonce=n, gasPrice=price) for n in range(4)]
        assert list(map(guard.submit, raws)) == ["hold"] * held + ["reject"] * (4 - held)


def test_each_hold_rejection_and_release_has_a_log_line(chain, listed, guard, caplog):
    raws = [chain.wallet(n, ether).sign(listed, 1) for n, ether in enumerate([1, 1, 0])]
    with caplog.at_level("INFO", "chainsieve"):
        list(map(guard.submit, raws))
        guard.service.review.release(hash_of(raws[0]), "ann")
        guard.service.review.reject(hash_of(raws[1]), "ann", "a\nscam")
    steps = ("Held", 0), ("Held", 1), ("Rejected", 2), ("Released", 0), ("Rejected", 1)
    assert [m.split()[:2] for m in caplog.messages] == [[v, hash_of(raws[n])] for v, n in steps]
    assert "listed-address" in caplog.messages[0]
    assert caplog.messages[-1].endswith("by ann: a scam")
