from contextlib import ExitStack

import pytest

from chainsieve.service.options import Options
from chainsieve.service.server import running
from tests.console.browser import PATIENCE_MS, browser  # noqa: F401
from tests.console.support import Web
from tests.service.fixtures import chain, location, postgres, postgres_server, relay  # noqa: F401


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a service in this process. It has no node unless one is given."""
    monkeypatch.delenv("CHAINSIEVE_EXPLORER_URL", raising=False)
    with ExitStack() as stack:

        def started(**options):
            options = {"port": 0, "poll_seconds": 0.05, "store": tmp_path / "store.db"} | options
            return stack.enter_context(Web(stack.enter_context(running(Options(**options)))))

        started.stop_all = stack.close
        yield started


@pytest.fixture
def web(serve):
    return serve()


@pytest.fixture
def visit(browser):  # noqa: F811
    """Signs in. A script error, or a request to any other host, fails the test."""
    faults = []
    with ExitStack() as stack:

        def signed_in(web, role="reviewer", **device):
            page = stack.enter_context(browser.new_context(**device)).new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.on("pageerror", faults.append)
            page.on("console", lambda said: "Content Security" in said.text and faults.append(said))
            page.on("request", lambda asked: asked.url.startswith(web.url) or faults.append(asked))
            page.on("dialog", lambda question: question.accept())
            page.goto(f"{web.url}/sign-in?token={web.tokens[role]}")
            return page

        yield signed_in
    assert faults == []
