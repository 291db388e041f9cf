"""A decision is the one that the reviewer meant, or it is refused with its reason."""

import pytest

from chainsieve.contracts.samples import sample
from tests.chain.support import ETHER, GWEI, hash_of
from tests.console.support import alert, hold_a_payment


@pytest.fixture
def web(serve, chain, location):
    return serve(node=chain.url, watch=False, store=location)


def decide(web, hash_, verb, who="reviewer", **body):
    return getattr(web, who).post(f"/api/v1/holds/{hash_}/{verb}", json=body)


def refusal(reply):
    return reply.status_code, reply.json().get("reason")


def test_a_payee_blocked_since_is_shown_refused_and_stays_blocked(web, chain):
    _, copy, hold = hold_a_payment(web, chain)
    web.admin.put(f"/api/v1/lists/reviewers-block/{copy}").raise_for_status()
    assert web.get(f"/holds/{hold['hash']}")["blocked"][0]["evidence"]["address"] == copy
    reply = decide(web, hold["hash"], "release", allow=[copy], despite=["listed-address"])
    assert refusal(reply) == (409, "blocked")
    assert (chain.knows(hold["hash"]), web.service.lists.is_blocked(copy)) == (False, True)
    assert web.get(f"/holds/{hold['hash']}")["state"] == "held"


def test_a_finding_that_is_newer_than_the_hold_must_be_acknowledged(web, chain):
    _, copy, hold = hold_a_payment(web, chain)
    chain.request("anvil_setCode", copy, "0x" + sample("doubler").runtime.hex())
    for _ in range(2):
        assert refusal(decide(web, hold["hash"], "release")) == (409, "new-finding")
    shown = web.get(f"/holds/{hold['hash']}")
    assert "ponzi-contract" in shown["new_rules"]
    released = decide(web, hold["hash"], "release", despite=shown["new_rules"]).json()
    assert (released["state"], released["findings"]) == ("released", shown["findings"])
    log = {entry["action"]: entry for entry in web.get("/decisions", hash=hold["hash"])["items"]}
    assert log["hold"]["findings"] == hold["findings"] != shown["findings"]
    assert log["sending"]["findings"] == shown["findings"]


def test_only_a_release_that_went_out_allow_lists(web, chain):
    wallet, copy, hold = hold_a_payment(web, chain)
    chain.request("anvil_setBalance", wallet.address, "0x0")
    failed = decide(web, hold["hash"], "release", allow=[copy]).json()
    assert (failed["state"], failed["listed"]) == ("failed", [])
    assert not web.service.lists.is_allowed(copy)
    _, copy, hold = hold_a_payment(web, chain, "another")
    assert decide(web, hold["hash"], "release", allow=[copy]).json()["listed"] == [copy]
    assert web.service.lists.is_allowed(copy)


def test_nothing_is_released_to_lie_in_the_pool(web, chain):
    wallet, copy, first = hold_a_payment(web, chain)
    assert web.submit(raw := wallet.sign(copy, ETHER, nonce=2)) == "hold"
    assert web.get(f"/holds/{hash_of(raw)}")["waits_on"] == [first["hash"]]
    assert first["hash"] in decide(web, hash_of(raw), "release").json()["detail"]
    decide(web, first["hash"], "reject").raise_for_status()
    assert refusal(decide(web, hash_of(raw), "release")) == (409, "waits-on-nonce")
    chain.request("anvil_setNextBlockBaseFeePerGas", hex(50 * GWEI))
    chain.send(wallet, wallet.address, gasPrice=60 * GWEI)
    assert refusal(decide(web, hash_of(raw), "release")) == (409, "fee-too-low")
    assert (chain.knows(hash_of(raw)), chain.get_balance(copy)) == (False, 0)


def test_a_rejection_can_block_settles_its_alerts_and_wins_the_race(web, chain):
    _, copy, hold = hold_a_payment(web, chain)
    rejected = decide(web, hold["hash"], "reject", note="a copy", block=[copy]).json()
    assert (rejected["listed"], web.service.lists.is_blocked(copy)) == ([copy], True)
    lost = decide(web, hold["hash"], "release", "admin")
    assert refusal(lost) == (409, "decided")
    assert f"rejected, by {rejected['reviewer']} at" in lost.json()["detail"]
    assert web.submit(raw := chain.wallet("other").sign(copy, 1)) == "reject"
    web.service.audit.flush()
    states = {(found["hash"], found["state"]) for found in web.get("/alerts")["items"]}
    assert states == {(hold["hash"], "stopped"), (hash_of(raw), "stopped")}


def test_once_its_payee_is_allowed_a_rejected_payment_can_be_sent_again(web, chain):
    _, copy, hold = hold_a_payment(web, chain)
    decide(web, hold["hash"], "reject").raise_for_status()
    assert web.submit(hold["raw"]) == "reject"
    web.reviewer.put(f"/api/v1/lists/reviewers-allow/{copy}").raise_for_status()
    assert (web.submit(hold["raw"]), chain.get_balance(copy)) == ("forward", ETHER)
    assert web.get(f"/holds/{hold['hash']}")["state"] == "released"


def test_each_review_of_an_alert_is_on_record_once(serve, location):
    web = serve(store=location)
    alert(web.store, 1)

    def review(client, judgement, **more):
        return client.put("/api/v1/alerts/1/review", json={"review": judgement, **more})

    for _ in range(2):
        assert review(web.reviewer, "confirmed", note="seen", seen="open").status_code == 200
    lost = review(web.admin, "overturned", seen="open")
    assert (lost.status_code, "confirmed by reviewer" in lost.text) == (409, True)
    assert review(web.admin, "overturned", seen="confirmed").json()["review"] == "overturned"
    second, first = web.get("/decisions")["items"]
    assert (first["action"], first["note"]) == ("alert-confirmed", "seen")
    assert second["findings"][0]["evidence"]["replaces"]["by"] == first["actor"]
