"""The life of a held transaction."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from chainsieve.entities.lists import AddressList
from chainsieve.entities.store import remove_list, save_list
from chainsieve.errors import ServiceError
from chainsieve.service.review import holds as review
from chainsieve.service.store import holds
from chainsieve.service.store.holds import HoldError
from tests.chain.support import GWEI, UNLIMITED, address, calldata, hash_of
from tests.service.support import eventually

HOLD_LISTED = "rules.listed-address.high = 'hold'\n"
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
    with pytest.raises(HoldError, match="nonce is used"):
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


def test_a_release_is_never_tried_twice_whatever_the_node_does(
    chain, relay, listed, guard, monkeypatch
):
    release = guard.service.review.release
    broke, lost, arrived = (
        chain.wallet(n, ether).sign(listed, 1) for n, ether in enumerate([0, 1, 1])
    )
    assert [guard.submit(raw) for raw in (broke, lost, arrived)] == ["hold"] * 3

    relay.fault = lambda message: (503, b"down")
    with pytest.raises(ServiceError):
        release(hash_of(broke), "ann")
    assert state(guard, broke) == "held"
    relay.fault = lambda message: None
    assert release(hash_of(broke), "ann") == "failed"

    relay.fault = lambda message: (None, b"") if message["method"] == SEND else None
    assert release(hash_of(lost), "ann") == release(hash_of(arrived), "ann") == "sending"
    chain.request(SEND, arrived)
    eventually(lambda: state(guard, arrived) == "released")
    monkeypatch.setattr(review, "_SECONDS_TO_SEND", 0)
    eventually(lambda: state(guard, lost) == "failed")
    assert guard.submit(lost) == "reject"
    assert len(relay.submitted()) == 3


def test_what_can_never_be_sent_or_floods_the_queue_is_not_held(listed, alice, guard, monkeypatch):
    monkeypatch.setattr(holds, "MOST_PER_SENDER", 2)
    assert guard.submit(alice.sign(listed, 1, chainId=1)) == "reject"
    assert [guard.submit(alice.sign(listed, 1, nonce=n)) for n in range(3)] == [
        "hold",
        "hold",
        "reject",
    ]
    assert len(guard.rows("holds")) == 2
