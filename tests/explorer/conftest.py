from dataclasses import replace

import pytest

from chainsieve.sources.explorer_settings import ExplorerSettings
from tests.explorer.fake import FakeExplorer

KEY = "SYNTHETICKEY0123456789"


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in ("ETHERSCAN_API_KEY", "BLOCKSCOUT_API_KEY", "CHAINSIEVE_EXPLORER_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(params=["etherscan", "blockscout"])
def server(request, monkeypatch):
    """Each explorer in turn, as the default one, with short waits."""
    choose = ExplorerSettings.choose

    def quick(service=None, url=None, chain_id=1, rate=None):
        settings = choose(service or request.param, url, chain_id, rate or 5000)
        return replace(settings, retry_seconds=0.001)

    with FakeExplorer(request.param, KEY) as fake:
        monkeypatch.setenv(f"{request.param.upper()}_API_KEY", KEY)
        monkeypatch.setenv("CHAINSIEVE_EXPLORER_URL", fake.url)
        monkeypatch.setattr(ExplorerSettings, "choose", quick)
        yield fake
