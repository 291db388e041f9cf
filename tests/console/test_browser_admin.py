"""Models, webhooks and the watch list, in a real browser."""

from dataclasses import replace

from playwright.sync_api import expect

from chainsieve.models.files import shipped_model
from chainsieve.models.model import Thresholds
from chainsieve.service.models.versions import promote
from tests.explorer.fake import address


def test_of_two_tabs_only_one_rolls_back_and_the_version_can_be_restored(web, visit):
    for elevated in 0.5, 0.99991:
        model = replace(shipped_model("accounts"), thresholds=Thresholds(elevated, 0.99998))
        promote(web.store, model, "upload", "", "test")
    tabs = [visit(web, "admin") for _ in range(2)]
    for tab in tabs:
        tab.goto(f"{web.url}/models")
    expect(tabs[0].locator(".facts").first).to_contain_text("0.99991")
    for tab in tabs:
        tab.get_by_role("button", name="Roll back version 2").click()
        tab.locator("[role=status], [role=alert]").wait_for()
    expect(tabs[0].get_by_role("status")).to_contain_text("Rolled back version 2")
    expect(tabs[1].get_by_role("alert")).to_contain_text("version 2 is not the one in use")
    assert web.service.account_scorer.model.thresholds.elevated == 0.5
    tabs[0].get_by_role("button", name="Restore").click()
    expect(tabs[0].get_by_role("status")).to_contain_text("Restored version 2")
    assert web.service.account_scorer.model.id == model.id


def test_a_reload_adds_no_second_webhook(web, visit):
    page = visit(web, "admin")
    page.goto(f"{web.url}/settings")
    page.get_by_label("URL", exact=True).fill(f"{web.url}/receiver")
    page.get_by_role("button", name="Add webhook").click()
    expect(page.locator(".secret")).to_contain_text("whsec_")
    expect(page).to_have_url(f"{web.url}/settings")
    assert page.reload().request.method == "GET"
    expect(page.get_by_role("button", name="Remove")).to_have_count(1)
    expect(page.locator(".secret")).to_have_count(0)


def test_the_watch_list_takes_a_paste_and_keeps_one_that_it_refuses(web, visit):
    page = visit(web, "admin")
    page.goto(f"{web.url}/watched")
    field, paste = page.get_by_label("Addresses"), f"{address(1)}, Hot wallet\n\n{address(2)}"
    field.fill(paste + "\n0x12")
    page.get_by_role("button", name="Watch").click()
    expect(page.get_by_role("alert")).to_contain_text("line 4")
    page.get_by_role("link", name="Back").click()
    expect(field).to_have_value(paste + "\n0x12")
    field.fill(paste)
    page.get_by_role("button", name="Watch").click()
    expect(field).to_have_value("")
    page.get_by_role("button", name="Remove").first.click()
    page.get_by_role("link", name=address(1)).click()
    expect(page.locator(".heading")).to_contain_text("watched: Hot wallet")
    assert [own["address"] for own in web.get("/watched")["items"]] == [address(1)]
