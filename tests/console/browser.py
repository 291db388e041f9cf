"""Debian's Chromium, kept off the network."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True}

expect.set_options(timeout=PATIENCE_MS)

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "Chromium is not installed: scripts/test installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_FLAGS)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def cut_off(page):
    """The addresses whose last digits cannot be seen."""
    return page.evaluate(
        """() => [...document.querySelectorAll("main :is(a, span).mono")].filter((text) => {
            const last = [...text.getClientRects()].at(-1);
            const frame = text.closest(".flow li > div, .card, main").getBoundingClientRect();
            const overhang = Math.max(last?.right - frame.right, last?.bottom - frame.bottom);
            return text.checkVisibility() && overhang > 1;
        }).map((text) => text.textContent)"""
    )
