"""The reports that the commands write, as their recipient sees them on a phone."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from chainsieve.reports.contract import payment_graph
from chainsieve.sources.transfers import History, Kind, Transfer, transfers_frame
from tests.console.browser import PHONE, browser, cut_off, fits  # noqa: F401
from tests.explorer.fake import address

SANCTIONED = "0x098b716b8aaf21512996dc57eb0615e2383e2f96"
THEFT = "0xf488a1c0fdd3502d8bb0a4679687367b1709faa6"

_UNHEADED_FIGURES = """() => [...document.querySelectorAll("td.num")].filter((cell) =>
    cell.checkVisibility() && !cell.closest("table").tHead.checkVisibility()
    && getComputedStyle(cell, "::before").content === "none").length"""
_PLOT_SCALES = """() => [...document.images].map((plot) =>
    plot.getBoundingClientRect().width / plot.naturalWidth)"""


@pytest.fixture
def report(browser, cli, tmp_path, pytestconfig):  # noqa: F811
    """Runs a command on a file in a private folder, and opens its report."""
    (folder := tmp_path / "confidential client").mkdir()
    with browser.new_context(**PHONE) as context:

        def opened(command, file, *options):
            source = Path(shutil.copy(pytestconfig.rootpath / "examples" / file, folder))
            assert cli(command, source, *options, "-o", tmp_path / "report.html").code == 0
            page, text = context.new_page(), (tmp_path / "report.html").read_text()
            page.set_content(text)
            assert folder.name not in text
            expect(page.locator(".about")).to_contain_text(source.name)
            expect(page.locator(".about")).to_contain_text("UTC, by chainsieve")
            assert (fits(page), cut_off(page), page.evaluate(_UNHEADED_FIGURES)) == (True, [], 0)
            assert min(page.evaluate(_PLOT_SCALES), default=1) > 0.6
            return page

        yield opened


def test_an_account_report_names_its_sources_and_marks_a_sanctioned_payer(report, cli, tmp_path):
    (listed := tmp_path / "sdn.txt").write_text(SANCTIONED)
    assert cli("lists", "add", "ofac", listed, "--kind", "block").code == 0
    page = report("score", Path(__file__).with_name("ofac_direct.csv"))
    for words in "0xb6c45863875e34487ca3c155ed145efe12a74581", "accounts", "ofac (block, ":
        expect(page.locator(".about")).to_contain_text(words)
    expect(page.locator(".flow .blocked")).to_contain_text(["500.1 ETH", "25.5 ETH"])
    expect(page.locator(".flow .tag.high").first).to_have_text("blocked: sanctions")


def test_a_contract_report_names_its_contract_and_its_model(report):
    page = report("contract", "synthetic-doubler.hex")
    assert "synthetic-doubler.hex" in page.title()
    expect(page.locator(".about")).to_contain_text("contracts")


@pytest.mark.parametrize(
    "arguments",
    [
        ("trace", "synthetic-theft.csv", "--address", THEFT),
        ("audit", "synthetic-accounts.csv"),
        ("walk-forward", "synthetic-accounts.csv", "--time", "date", "--period", "quarter"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_the_other_reports_have_the_same_header(report, arguments):
    report(*arguments)


@pytest.mark.parametrize(("late", "pauses"), [(0, 0), (10**8, 1)])
def test_one_late_payment_does_not_squeeze_the_payment_graph(late, pauses):
    times = [*range(0, 30_000, 1_000), 30_000 + late]
    rows = [Transfer(None, t, "normal", address(2 + t), address(1), str(10**18)) for t in times]
    graph = payment_graph(History(transfers_frame(rows), frozenset(Kind)), address(1))
    assert sorted(payment["x"] for payment in graph.payments)[-2] > 0.8
    assert len(graph.pauses) == pauses
