import pytest
from playwright.sync_api import expect

from chainsieve.contracts.samples import sample
from chainsieve.service.store import tables
from chainsieve.sources.transfers import Transfer
from tests.console.browser import chromium
from tests.console.support import ETHER, MARKUP, alert, hash_, hold_a_payment
from tests.console.test_access import PAGES
from tests.explorer.fake import address
from tests.service.support import eventually

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Signs in. A script error, or a request to any other host, fails the test."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(60_000)

        def signed_in(web, role="reviewer"):
            page = context.new_page()
            page.on("pageerror", faults.append)
            page.on("console", lambda said: "Content Security" in said.text and faults.append(said))
            page.on("request", lambda asked: asked.url.startswith(web.url) or faults.append(asked))
            page.goto(f"{web.url}/sign-in?token={web.tokens[role]}")
            return page

        yield signed_in
    assert faults == []


def test_a_transaction_is_held_reviewed_released_and_mined(serve, chain, visit):
    web = serve(node=chain.url)
    page = visit(web)
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    wallet, copy, hold = hold_a_payment(web, chain)
    expect(page.locator(".waiting h2")).to_contain_text(f"pays 1 ETH to {copy}")
    expect(page.locator(".clock")).to_contain_text("left")

    for key in "jen":
        page.keyboard.press(key)
    expect(page.locator(".waiting .facts").first).to_be_visible()
    page.keyboard.type("their new wallet\n")
    assert web.get(f"/holds/{hold['hash']}")["state"] == "held"
    for key in "Tab", "Space", "Tab", "Enter":
        page.keyboard.press(key)

    expect(page.get_by_role("status")).to_contain_text("Released")
    receipt = eventually(lambda: chain.request("eth_getTransactionReceipt", hold["hash"]))
    assert (receipt["status"], chain.get_balance(copy)) == ("0x1", ETHER)
    assert web.get(f"/holds/{hold['hash']}")["note"] == "their new wallet"
    assert web.get(f"/addresses/{copy}")["reasons"].startswith("on the allow list")

    eventually(lambda: web.service.progress().block == int(receipt["blockNumber"], 16))
    page.keyboard.press("/")
    page.keyboard.type(hold["hash"].upper() + "\n")
    expect(page.get_by_role("heading", name="Money flow")).to_have_count(2)
    expect(page.locator("main")).to_contain_text(wallet.address)


def test_a_colleagues_decision_moves_nothing_in_the_queue(serve, chain, visit):
    web = serve(node=chain.url)
    first, second = (hold_a_payment(web, chain, name)[2] for name in "ab")
    page = visit(web)
    card = page.locator(f"#hold-{second['id']}")
    card.get_by_label("Note").fill("half a thou")
    before = card.bounding_box()
    web.admin.post(f"/api/v1/holds/{first['hash']}/reject").raise_for_status()
    expect(page.locator(".waiting.gone")).to_have_count(1)
    assert card.bounding_box() == before
    expect(card.get_by_label("Note")).to_have_value("half a thou")


def test_checking_and_labelling_without_a_node(web, visit, pytestconfig):
    page = visit(web)
    page.get_by_role("link", name="Check", exact=True).click()
    page.get_by_label("Bytecode").fill(sample("doubler").runtime.hex())
    page.get_by_role("button", name="Scan").click()
    expect(page.locator(".verdict")).to_contain_text("Ponzi")

    export = next((pytestconfig.rootpath / "examples").glob("*phish*.csv"))
    page.get_by_label("keep it").check()
    page.wait_for_load_state()
    dropped = page.evaluate_handle(
        "csv => { let d = new DataTransfer(); d.items.add(new File([csv], 'a.csv')); return d }",
        export.read_text(),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.get_by_role("heading", name="Timeline")).to_be_visible()
    page.get_by_role("button", name="Fraud").click()
    expect(page.get_by_role("status")).to_contain_text("as fraud")
    assert web.get("/labels")["items"][0]["label"] == "fraud"


def test_outside_text_stays_text_and_every_page_fits_a_phone(web, visit):
    owner = address(1)
    alert(web.store, 1, sentence=MARKUP)
    paid = Transfer(hash_(1), 1_700_000_000, "normal", address(2), owner, str(ETHER), block=5)
    token = paid._replace(kind="token", asset=address(3), symbol=MARKUP)
    with web.store.writing() as connection:
        web.store.insert_rows(connection, tables.transfers, Transfer._fields, [paid, token])
    web.reviewer.put(f"/api/v1/labels/{owner}", json={"label": "fraud", "note": MARKUP})
    web.reviewer.put(f"/api/v1/lists/reviewers-block/{owner}", json={"note": MARKUP})
    page = visit(web, "admin")
    page.set_viewport_size({"width": 375, "height": 700})
    quoting = ["/alerts", "/labels", "/lists/reviewers-block"]
    quoting += [f"/address/{owner}", f"/transaction/{hash_(1)}"]
    for path in dict.fromkeys([*PAGES, *quoting]):
        assert page.goto(web.url + path).status == 200
        assert page.locator("main img").count() == 0
        assert (MARKUP in page.locator("main").inner_text()) == (path in quoting), path
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
