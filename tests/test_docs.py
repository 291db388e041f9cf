"""The manual's links lead somewhere, and the README's examples give what it shows."""

import re

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.is_file(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if page.name not in readme] == []


@pytest.mark.parametrize(
    ("command", "example"),
    [
        ("screen", "wallet-requests.jsonl"),
        ("score", "synthetic-phishing.csv"),
        ("contract", "synthetic-doubler.hex"),
    ],
)
def test_the_readme_shows_real_output(cli, monkeypatch, command, example):
    monkeypatch.chdir(ROOT)
    printed = cli(command, f"examples/{example}").out.splitlines()
    assert "high" in printed[1]
    assert "\n".join(printed[:4]) in (ROOT / "README.md").read_text()
