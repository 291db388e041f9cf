"""Which block explorer to ask, and how fast."""

import os
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import parse_qsl, urlsplit

from chainsieve.chain.networks import ETHEREUM, Network
from chainsieve.chain_settings import find_network
from chainsieve.errors import InputError

MAX_ROWS = 20_000
"""Of each list of one account, by default."""

_ETHERSCAN = "https://api.etherscan.io/v2/api"
_BLOCKSCOUT_HOSTED = "https://api.blockscout.com/v2/api"
_BLOCKSCOUT_MAINNET = "https://eth.blockscout.com/api"


class ExplorerKind(StrEnum):
    ETHERSCAN = "etherscan"
    BLOCKSCOUT = "blockscout"

    @property
    def key_variable(self) -> str:
        return f"{self.upper()}_API_KEY"


# Requests a second on each service's free plan.
_FREE_RATES = {ExplorerKind.ETHERSCAN: 3.0, ExplorerKind.BLOCKSCOUT: 5.0}
_KEYLESS_RATE = 3.0

KEY_ADVICE = (
    "Blockscout has deprecated its keyless API: set ETHERSCAN_API_KEY or BLOCKSCOUT_API_KEY. "
    "Both keys are free"
)


@dataclass(frozen=True, slots=True)
class ExplorerSettings:
    service: ExplorerKind
    url: str = field(repr=False)
    """The API's address, without a query."""
    chain_id: int
    rate: float
    key: str = field(default="", repr=False)
    retry_seconds: float = 0.5
    """The first wait after a failure. Each later one is twice as long."""

    @classmethod
    def choose(
        cls,
        service: str | None = None,
        url: str | None = None,
        chain_id: Network | str | int | None = None,
        rate: float | None = None,
    ) -> "ExplorerSettings":
        """Fill in what is not given: Etherscan if its key is set, and otherwise Blockscout."""
        chain_id = find_network(chain_id).id
        url = url or os.environ.get("CHAINSIEVE_EXPLORER_URL") or ""
        kind = _kind(service, url)
        key = os.environ.get(kind.key_variable, "").strip()
        if url:
            url, query = _split(url)
            key = query.get("apikey", key)
            named = query.get("chainid") or query.get("chain_id")
            if named not in (None, str(chain_id)):
                raise InputError("the explorer URL names another chain: give it with --chain")
        else:
            url = _public_url(kind, key, chain_id)
        if rate is not None and not rate > 0:
            raise InputError("--rate must be above 0")
        usual = _KEYLESS_RATE if url == _BLOCKSCOUT_MAINNET else _FREE_RATES[kind]
        return cls(kind, url, chain_id, rate or usual, key)

    @property
    def deprecated(self) -> bool:
        """Whether this is the keyless API that is used when no key is set."""
        return self.url == _BLOCKSCOUT_MAINNET and not self.key

    @property
    def host(self) -> str:
        """What messages call the explorer. Any other part of a URL may hold a secret."""
        return urlsplit(self.url).hostname or ""

    @property
    def common_query(self) -> dict[str, str]:
        chain = "chainid" if self.service == ExplorerKind.ETHERSCAN else "chain_id"
        return {chain: str(self.chain_id)} | ({"apikey": self.key} if self.key else {})

    @property
    def blockscout_rpc_url(self) -> str:
        """Blockscout has no `proxy` module; it takes JSON-RPC at an address of its own."""
        if self.url.endswith("/v2/api"):
            return f"{self.url.removesuffix('/v2/api')}/{self.chain_id}/json-rpc"
        return f"{self.url}/eth-rpc"


def _kind(service: str | None, url: str) -> ExplorerKind:
    if service:
        if service.lower() not in list(ExplorerKind):
            raise InputError(f"unknown explorer {service!r}: choose etherscan or blockscout")
        return ExplorerKind(service.lower())
    for kind in ExplorerKind:
        if kind in url.lower():
            return kind
    has_key = os.environ.get(ExplorerKind.ETHERSCAN.key_variable)
    return ExplorerKind.ETHERSCAN if has_key else ExplorerKind.BLOCKSCOUT


def _split(url: str) -> tuple[str, dict[str, str]]:
    problem = InputError("the explorer URL must look like https://HOST/api")
    try:
        parts = urlsplit(url.strip())
        _ = parts.port
    except ValueError:
        raise problem from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise problem
    path = parts.path.rstrip("/") or "/api"
    return f"{parts.scheme}://{parts.netloc}{path}", dict(parse_qsl(parts.query))


def _public_url(kind: ExplorerKind, key: str, chain_id: int) -> str:
    if key:
        return _ETHERSCAN if kind == ExplorerKind.ETHERSCAN else _BLOCKSCOUT_HOSTED
    if kind == ExplorerKind.ETHERSCAN:
        raise InputError("Etherscan needs a key: set ETHERSCAN_API_KEY")
    if chain_id != ETHEREUM.id:
        raise InputError(
            f"for chain {chain_id}, set ETHERSCAN_API_KEY or BLOCKSCOUT_API_KEY, "
            "or give the chain's own Blockscout with --explorer-url"
        )
    return _BLOCKSCOUT_MAINNET
