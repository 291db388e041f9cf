"""What the pages say of a day's traffic, in a real browser."""

import re

from playwright.sync_api import expect

from chainsieve.contracts.samples import sample
from tests.chain.support import ETHER
from tests.console.browser import PHONE, cut_off, fits
from tests.console.scenes import busy_day, catch_up
from tests.console.support import MARKUP, PAGES, alert


def test_an_analyst_follows_a_theft_and_helps_a_victim(serve, chain, visit):
    web = serve(node=chain.url)
    day, page = busy_day(web, chain), visit(web)
    page.goto(f"{web.url}/address/{day.mule.address}")
    ties = page.locator("#exposure tbody tr")
    expect(ties).to_contain_text([re.compile(r"theft.*\$80,000", re.S), "Example Exchange"])
    expect(page.locator(".flow .blocked")).to_contain_text("blocked: theft")
    expect(page.locator(".flow path.high")).to_have_count(1)

    page.locator(".flow .blocked a").click()
    page.get_by_role("link", name="Trace where it went").click()
    boxes = page.locator(".trace .wide .box")
    expect(boxes.filter(has_text="Example Exchange")).to_be_visible()
    boxes.get_by_role("link", name="trace from here").first.click()
    expect(page.get_by_label("Start")).to_have_value(day.mule.address)
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download the report").click()
    assert day.exchange in saved.value.path().read_text()

    page.goto(f"{web.url}/address/{day.carol.address}")
    expect(page.locator("#harm .comparison .copy")).to_contain_text(day.copy)
    expect(page.locator("#approvals li.high")).to_contain_text(day.drainer)
    chain.request("anvil_impersonateAccount", day.carol.address)
    revocation = {"to": day.token, "data": page.locator("#approvals .secret").inner_text()}
    chain.request("eth_sendTransactionSync", revocation | {"from": day.carol.address})
    page.reload()
    expect(page.locator("#approvals")).to_contain_text("No approval is open")

    page.goto(f"{web.url}/alerts")
    page.get_by_label("Suspect, sender or victim").fill(f" {day.carol.address}. ")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".alert .meta")).to_contain_text(["look-alike", "poisoning-transfer"])
    page.goto(f"{web.url}/lists")
    expect(page.get_by_text("thefts.csv")).to_be_visible()


def test_a_contract_that_was_watched_from_its_creation_is_not_called_partial(serve, chain, visit):
    web = serve(node=chain.url)
    catch_up(web, chain)
    scheme = chain.send(chain.wallet("author"), None, 0, sample("doubler").creation)
    for name in "abcde":
        chain.send(chain.wallet(name), scheme["contractAddress"], ETHER)
    catch_up(web, chain)
    page = visit(web)
    page.goto(f"{web.url}/contracts")
    page.locator("tr", has_text="ponzi").get_by_role("link").first.click()
    expect(page.locator(".transfers")).to_contain_text("internal")
    expect(page.locator("main")).not_to_contain_text(re.compile("part of its history|not supplied"))


def test_outside_text_stays_text_and_every_page_fits_a_phone(serve, chain, visit):
    web = serve(node=chain.url)
    page = visit(web, "admin", **PHONE)

    def look_at(path, quotes=False):
        assert page.goto(web.url + path).status == 200, path
        assert page.locator("main img").count() == 0, path
        assert MARKUP in page.locator("main").inner_text() or not quotes, path
        assert (fits(page), cut_off(page)) == (True, []), path
        heights = "buttons => buttons.map(each => each.offsetHeight || 44)"
        assert min(page.locator("button").evaluate_all(heights)) >= 44, path

    for path in PAGES:
        look_at(path)
    day = busy_day(web, chain, symbol=MARKUP)
    alert(web.store, 1, sentence=MARKUP)
    victim, note = day.carol.address, {"note": MARKUP}
    web.admin.put(f"/api/v1/labels/{day.copy}", json={"label": "fraud"} | note)
    web.admin.put(f"/api/v1/lists/reviewers-block/{day.copy}", json=note)
    web.admin.post("/api/v1/watched", json={"addresses": [{"address": victim, "name": MARKUP}]})
    web.admin.post(f"/api/v1/holds/{day.holds[1]['hash']}/reject", json=note)
    quoting = ["/", "/holds", "/alerts", "/labels", "/watched", "/lists/reviewers-block"]
    quoting += [f"/address/{victim}", f"/transaction/{day.holds[1]['hash']}"]
    others = [f"/address/{day.mule.address}", f"/trace?start={day.theft}", "/contracts"]
    for path in *quoting, *others, f"/transaction/{day.theft}", "/overview", "/lists":
        look_at(path, quotes=path in quoting)
