"""Check and search, in a real browser."""

import json

from playwright.sync_api import expect

from chainsieve.contracts.samples import sample
from tests.console.scenes import add_list
from tests.console.support import hash_
from tests.contracts.compiled import twin
from tests.explorer.fake import address

OWNER = address(1)


def export(hashes, internal=False):
    """A synthetic download from Etherscan: a stranger pays the owner in each transaction."""
    parent = "ParentTxFrom," * internal
    head = f"Txhash,Blockno,UnixTimestamp,{parent}From,To,Value_IN(ETH),Value_OUT(ETH)\n"
    rows = (
        f"{hash_(n)},{n},{1_700_000_000 + 86_400 * n},{(OWNER + ',') * internal}"
        f"{address(2 + n % 9)},{OWNER},1.{n},0\n"
        for n in hashes
    )
    return head + "".join(rows)


def upload(page, web, text, typed="", keep=False):
    page.goto(f"{web.url}/check")
    page.get_by_label("Address", exact=True).fill(typed)
    page.get_by_label("keep it").set_checked(keep)
    dropped = page.evaluate_handle(
        "csv => { let d = new DataTransfer(); d.items.add(new File([csv], 'a.csv')); return d }",
        text,
    )
    with page.expect_navigation():
        page.dispatch_event("main", "drop", {"dataTransfer": dropped})


def screen(page, text):
    page.get_by_label("Transaction").fill(text if isinstance(text, str) else json.dumps(text))
    with page.expect_navigation():
        page.get_by_role("button", name="Screen").click()


def test_exports_are_scored_explained_merged_and_paged(web, visit):
    page, normal = visit(web), export(range(1, 61))
    blocks = f"number,hash,parent_hash,timestamp,miner\n1,{hash_(1)},{hash_(2)},1700000000,{OWNER}"
    for text, cause in ("", "is empty"), (export(()), "has no rows"), (blocks, "file of blocks"):
        upload(page, web, text)
        expect(page.get_by_role("alert")).to_contain_text(cause)
    upload(page, web, normal, typed=address(3))
    expect(page.locator(".verdict.unknown")).to_contain_text("other accounts' exports")

    upload(page, web, normal, keep=True)
    upload(page, web, export(range(61, 67), internal=True), keep=True)
    expect(page.locator(".stats b").first).to_have_text("66")
    expect(page.locator("main")).not_to_contain_text("internal transfers were not")
    page.get_by_role("link", name="3 others").click()
    expect(page.locator("details.more tbody tr").first).to_be_visible()
    page.get_by_role("button", name="Fraud").click()
    expect(page.get_by_role("status")).to_contain_text("as fraud")
    page.get_by_role("link", name="41 earlier").click()
    page.get_by_role("link", name="Older").click()
    expect(page.locator("main")).to_contain_text("51 to 66 of 66")


def test_a_request_is_read_as_it_is_and_what_is_not_understood_is_refused(serve, relay, visit):
    web = serve(node=relay.origin, watch=False)
    add_list(web, "phishing", "block", [spender := address(0xBAD)])
    page = visit(web)
    page.goto(f"{web.url}/check")
    payment = {"from": OWNER, "to": address(0xFEE), "value": "0x1"}
    for paste, cause in (
        ({}, ""),
        (payment | {"dat": "0x01"}, "dat"),
        (payment | {"chainId": 137}, "for chain 137"),
        ({"tx": payment}, "tx"),
        ('{"from": ', "not valid JSON: it is cut off"),
        ("0xzz", "hex"),
    ):
        screen(page, paste)
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(page.locator(".verdict")).to_have_count(0)
        expect(page.get_by_label("Transaction")).not_to_be_empty()

    relay.fault = lambda message: (503, b"")
    screen(page, payment)
    expect(page.locator(".verdict.retry")).to_contain_text("could not be checked")
    relay.fault = lambda message: None

    fields = ("owner", "address"), ("spender", "address"), ("value", "uint256")
    fields += ("nonce", "uint256"), ("deadline", "uint256")
    terms = {"nonce": 0, "deadline": 2**40}
    permit = {
        "types": {"Permit": [{"name": name, "type": kind} for name, kind in fields]},
        "primaryType": "Permit",
        "domain": {"verifyingContract": address(0x70C)},
        "message": {"owner": OWNER, "spender": spender, "value": str(2**256 - 1)} | terms,
    }
    paste = json.dumps({"method": "eth_signTypedData_v4", "params": [OWNER, json.dumps(permit)]})
    screen(page, paste)
    page.locator(".verdict.reject").get_by_role("link", name=spender).first.click()
    expect(page.locator("h1")).to_contain_text("blocked")
    page.go_back()
    expect(page.get_by_label("Transaction")).to_have_value(paste)


def test_bytecode_gets_its_kind_and_a_token_its_powers(web, visit):
    page = visit(web)
    page.goto(f"{web.url}/check")
    for code, where, words in (
        (sample("doubler").runtime.hex(), ".verdict.high header", "ponzi"),
        (twin("Stablecoin").hex(), ".verdict.low .powers", "mint"),
        ("0x60z0", "[role=alert]", "is not a hex digit"),
    ):
        page.get_by_label("Bytecode").fill(code)
        page.get_by_role("button", name="Scan").click()
        expect(page.locator(where)).to_contain_text(words)


def test_search_takes_what_people_paste_and_keeps_what_it_cannot(web, visit):
    page, wanted = visit(web), address(0xABCDEF)
    field = page.get_by_role("searchbox")
    for paste in (
        f"https://etherscan.io/address/{wanted.upper()}#tokentxns",
        f"https://etherscan.io/token/{OWNER}?a={wanted}",
        f' "{wanted}", ',
        f"{wanted[:20]} {wanted[20:]}\u200b",
    ):
        found = page.request.get(f"{web.url}/search", params={"q": paste}, max_redirects=0)
        assert found.headers["location"] == f"/address/{wanted}"
    for paste, cause in (wanted[:-1], "39 hex"), ("0xab…cd", "abbreviated"), (hash_(7), "not know"):
        field.fill(paste)
        field.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(field).to_have_value(paste)
