"""In a real browser, a decision is the one that was meant."""

import pytest
from playwright.sync_api import expect

from chainsieve.contracts.samples import sample
from chainsieve.service.store import tables
from chainsieve.service.store.console_tables import sessions
from tests.chain.support import ETHER, address, calldata
from tests.console.browser import PHONE
from tests.console.scenes import add_list, held
from tests.console.support import alert, hold_a_payment
from tests.service.support import HOLD_LISTED, Relay, call, eventually


@pytest.fixture
def guarded(serve, chain):
    return serve(node=chain.url, watch=False)


def card_of(page, hold):
    return page.locator(f"#hold-{hold['id']}")


def press(within, name):
    within.get_by_role("button", name=name).click()


def middle_of(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def refresh(page):
    """What the page does by itself every few seconds."""
    page.evaluate("refresh()")


def state_of(web, hold):
    return web.get(f"/holds/{hold['hash']}")["state"]


def test_a_hold_arrives_and_is_released_by_keyboard(guarded, chain, visit):
    page = visit(guarded)
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    _, copy, hold = hold_a_payment(guarded, chain)
    card = card_of(page, hold)
    expect(card.locator("h2")).to_contain_text(f"pays 1 ETH to {copy}")
    expect(card.locator(".clock")).to_contain_text("left")
    expect(card.locator(".changes .loss")).to_have_text("loses 1 ETH")
    expect(card.locator(".scam")).to_have_text("address poisoning")
    expect(card.locator(".remedy")).to_contain_text("compare every digit")
    expect(card).to_contain_text("Not available: an explorer")
    marked = "".join(card.locator(".comparison .copy mark").all_inner_texts())
    assert set(marked) == {"0"} and len(marked) > 20

    for key in "jen":
        page.keyboard.press(key)
    expect(card.locator(".facts")).to_be_visible()
    page.keyboard.type("their new wallet\n")
    assert state_of(guarded, hold) == "held"
    for key in "Tab", "Space", "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(card.get_by_role("status")).to_contain_text("Released")
    eventually(lambda: chain.get_balance(copy) == ETHER)
    assert guarded.get(f"/holds/{hold['hash']}")["note"] == "their new wallet"
    assert guarded.service.lists.is_allowed(copy)


def test_a_second_tap_on_the_same_spot_releases_nothing(guarded, chain, visit):
    _, second, third = (hold_a_payment(guarded, chain, name)[2] for name in "abc")
    page = visit(guarded, **PHONE)
    release, reject = (card_of(page, second).get_by_role("button").nth(n) for n in (0, 1))
    spot = middle_of(release)
    left, right = release.bounding_box(), reject.bounding_box()
    assert left["height"] >= 44 and right["x"] - left["x"] - left["width"] >= 24
    before = card_of(page, third).bounding_box()

    paused = []
    page.route("**/holds/0x*", lambda route: paused.append(route), times=1)
    page.touchscreen.tap(*spot)
    expect(release).to_have_attribute("aria-busy", "true")
    page.touchscreen.tap(*spot)
    paused[0].continue_()
    expect(card_of(page, second).get_by_role("status")).to_contain_text("Released")
    refresh(page)
    expect(page.locator("#queue .settling")).to_have_count(0)
    page.touchscreen.tap(*spot)
    assert card_of(page, third).bounding_box() == before
    states = [hold["state"] for hold in guarded.get("/holds")["items"]]
    assert states == ["held", "released", "held"]


def test_a_double_click_reviews_one_alert_and_each_review_is_on_record(web, visit):
    for number in 1, 2:
        alert(web.store, number)
    page = visit(web)
    page.goto(f"{web.url}/alerts?review=open")
    row = page.locator("#alert-2")
    row.get_by_label("Note").fill("a known payee")
    spot = middle_of(row.get_by_role("button", name="Overturn"))
    page.mouse.dblclick(*spot)
    expect(row).to_contain_text("Overturned by reviewer")
    refresh(page)
    page.mouse.click(*spot)
    assert [each["review"] for each in web.get("/alerts")["items"]] == ["overturned", None]

    web.admin.put("/api/v1/alerts/1/review", json={"review": "confirmed"}).raise_for_status()
    press(page.locator("#alert-1"), "Overturn")
    expect(page.locator("#alert-1 .problem")).to_contain_text("was confirmed by admin")
    press(row, "Confirm")
    expect(row).to_contain_text("Confirmed by reviewer")
    row.get_by_role("link").first.click()
    steps = page.locator("tr", has_text="alert-")
    expect(steps).to_contain_text(["a known payee", "alert-confirmed"])


def test_a_colleagues_decision_moves_nothing_and_is_skipped(guarded, chain, visit):
    first, second, third, fourth = (hold_a_payment(guarded, chain, name)[2] for name in "abcd")
    page = visit(guarded)
    for key in "jjn":
        page.keyboard.press(key)
    before = card_of(page, fourth).bounding_box()
    for hold in second, third:
        guarded.admin.post(f"/api/v1/holds/{hold['hash']}/reject", json={"note": "mine"})
    refresh(page)
    expect(card_of(page, second)).to_contain_text("Rejected by admin")
    assert card_of(page, fourth).bounding_box() == before
    page.keyboard.type("ok, join / now")
    expect(card_of(page, second).get_by_label("Note")).to_be_focused()
    for key, reached in ("Escape", second), ("j", fourth), ("k", first):
        page.keyboard.press(key)
        expect(card_of(page, reached)).to_be_focused()

    page.route(f"{guarded.url}/", lambda route: route.abort())  # It has yet to hear of the next.
    guarded.admin.post(f"/api/v1/holds/{first['hash']}/reject").raise_for_status()
    press(card_of(page, first), "Release")
    expect(card_of(page, first)).to_contain_text("Too late. Rejected by admin")


def test_a_block_is_shown_and_no_release_lifts_it(guarded, chain, visit):
    _, copy, hold = hold_a_payment(guarded, chain)
    wallet, other, failing = hold_a_payment(guarded, chain, "another")
    page = visit(guarded)
    card = card_of(page, hold)
    card.get_by_label("allow-list").check()
    guarded.admin.put(f"/api/v1/lists/reviewers-block/{copy}").raise_for_status()
    press(card, "Release")
    expect(card.locator("[data-part=refusal]")).to_contain_text("cannot be released")
    expect(card.locator("[data-part=obstacles]")).to_contain_text("on the block list")
    expect(card.get_by_role("checkbox")).to_have_count(0)
    assert guarded.service.lists.is_blocked(copy) and not chain.knows(hold["hash"])

    chain.request("anvil_setBalance", wallet.address, "0x0")
    card_of(page, failing).get_by_label("allow-list").check()
    press(card_of(page, failing), "Release")
    expect(card_of(page, failing)).to_contain_text("Nothing was allow-listed")
    assert not guarded.service.lists.is_allowed(other)


def test_a_later_nonce_says_that_it_waits(guarded, chain, visit):
    wallet, copy, first = hold_a_payment(guarded, chain)
    second = held(guarded, wallet.sign(copy, ETHER, nonce=2))
    page = visit(guarded)
    later = card_of(page, second)
    expect(later).to_contain_text("waits on an earlier nonce")
    press(later, "Release")
    expect(later.locator(".problem")).to_contain_text(f"release {first['hash']} first")
    card_of(page, first).get_by_label("on reject, block").check()
    press(card_of(page, first), "Reject")
    expect(card_of(page, first)).to_contain_text(f"Block-listed {copy}")
    assert (state_of(guarded, second), chain.knows(second["hash"])) == ("held", False)


def test_a_new_finding_must_be_acknowledged_and_the_page_keeps_what_was_decided_on(
    guarded, chain, visit
):
    _, copy, hold = hold_a_payment(guarded, chain)
    page = visit(guarded)
    chain.request("anvil_setCode", copy, "0x" + sample("doubler").runtime.hex())
    card = card_of(page, hold)
    press(card, "Release")
    card.get_by_label("release despite ponzi-contract").check()
    press(card, "Release")
    expect(card.get_by_role("status")).to_contain_text("Released")
    add_list(guarded, "later", "block", [copy])
    guarded.nobody.post("/", json=call("eth_sendRawTransaction", hold["raw"]))
    guarded.service.audit.flush()
    card.get_by_role("link", name="Details").click()
    expect(page.locator(".verdict")).to_contain_text("Ponzi scheme")
    expect(page.locator(".verdict")).not_to_contain_text("on the block list")


def test_after_signing_in_again_the_note_is_back_and_a_rejection_is_no_dead_end(
    guarded, chain, visit
):
    _, copy, hold = hold_a_payment(guarded, chain)
    page = visit(guarded)
    card = card_of(page, hold)
    card.get_by_label("Note").fill("phoned them")
    with guarded.store.writing() as connection:
        connection.execute(sessions.delete())
    press(card, "Reject")
    page.get_by_label("Token").fill(guarded.tokens["reviewer"])
    press(page, "Sign in")
    expect(card).to_be_focused()
    expect(card.get_by_label("Note")).to_have_value("phoned them")
    press(card, "Reject")
    expect(card).to_contain_text("have the wallet send it again")

    page.goto(f"{guarded.url}/overview")
    expect(page.locator(".stats")).to_contain_text("1 rejected")
    page.goto(f"{guarded.url}/address/{copy}")
    expect(page.locator(".alert .meta")).to_contain_text("stopped")
    press(page, "Allow")
    expect(page.get_by_role("status")).to_contain_text("Allow-listed")
    assert (guarded.submit(hold["raw"]), chain.get_balance(copy)) == ("forward", ETHER)


def test_without_the_script_a_decision_leads_away_from_the_queue(guarded, chain, visit):
    hold = hold_a_payment(guarded, chain)[2]
    page = visit(guarded, java_script_enabled=False)
    with guarded.store.writing() as connection:
        connection.execute(sessions.delete())
    press(page, "Reject")
    page.get_by_label("Token").fill(guarded.tokens["reviewer"])
    press(page, "Sign in")
    press(page, "Reject")
    expect(page).to_have_url(f"{guarded.url}/transaction/{hold['hash']}")
    assert state_of(guarded, hold) == "rejected"


def test_a_long_queue_keeps_its_decided_holds_and_its_way_back(guarded, chain, visit):
    hold = hold_a_payment(guarded, chain)[2]
    with guarded.store.writing() as connection:
        row = dict(connection.execute(tables.holds.select()).mappings().one())
        del row["id"]
        copies = [row | {"hash": f"0x{n:064x}", "sender": address(n)} for n in range(60)]
        connection.execute(tables.holds.insert(), copies)
    guarded.admin.post(f"/api/v1/holds/{hold['hash']}/reject").raise_for_status()
    page = visit(guarded)
    expect(page.locator("#decided tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Later holds").click()
    expect(page.locator(".waiting")).to_have_count(10)
    page.goto(f"{guarded.url}/?after=999")
    expect(page.locator(".empty")).to_contain_text("60 earlier are waiting")


def test_a_user_operation_is_shown_and_released(serve, chain, visit, tmp_path):
    (policy := tmp_path / "policy.toml").write_text(HOLD_LISTED)
    gas = "callGasLimit", "verificationGasLimit", "preVerificationGas", "maxFeePerGas"
    data = calldata("execute(address,uint256,bytes)", payee := address("payee"), ETHER, b"")
    operation = dict.fromkeys((*gas, "maxPriorityFeePerGas"), "0x186a0")
    operation |= {"sender": address("account"), "nonce": "0x0", "signature": "0x01"}
    sent = operation | {"callData": "0x" + data.hex()}, "0x0000000071727De22E5E9d8BAf0edAc6f37da032"
    with Relay(chain) as bundler:
        web = serve(node=chain.url, bundler=bundler.origin, policy=policy, watch=False)
        add_list(web, "doubtful", "block", [payee])
        web.nobody.post("/", json=call("eth_sendUserOperation", *sent))
        page = visit(web)
        page.locator(".origin a").first.click()
        expect(page.locator("h1")).to_have_text("User operation")
        expect(page.locator(".waiting h2")).to_contain_text(f"pays 1 ETH to {payee}")
        press(page, "Release")
        expect(page.get_by_role("status")).to_contain_text("Released")
        assert [message["params"] for message in bundler.submitted()] == [list(sent)]
