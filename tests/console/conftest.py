from contextlib import ExitStack

import pytest

from chainsieve.service.options import Options
from chainsieve.service.server import running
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
