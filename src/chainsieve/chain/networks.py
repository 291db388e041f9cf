"""What differs between chains: the coin, the tokens whose worth is known, and the block time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Context, Decimal

from chainsieve.chain.tokens import ETHER, Token
from chainsieve.errors import InputError

_EXACT = Context(prec=80)  # Enough for any 256-bit amount.
_DEVELOPMENT_IDS = 1337, 31337


@dataclass(frozen=True, slots=True)
class Network:
    id: int
    name: str
    block_seconds: float
    tokens: Mapping[str, Token]
    """By address. The chain's own coin stands under `ETHER`, whatever it is called."""
    wrapped: str | None = None
    """The token that wraps the coin."""

    @property
    def coin(self) -> str:
        return self.tokens[ETHER].symbol

    def dollars(self, amount: float, asset: str) -> float | None:
        """The rough worth of an amount in base units, if the asset has a reference price."""
        token = self.tokens.get(asset)
        if token is None or token.dollars is None:
            return None
        return amount / 10.0**token.decimals * token.dollars

    def with_tokens(self, tokens: Mapping[str, Token]) -> "Network":
        return replace(self, tokens={**self.tokens, **tokens}) if tokens else self

    def asset_in_words(self, asset: str) -> str:
        return self.tokens[asset].symbol if asset in self.tokens else f"token {asset}"

    def amount_in_words(self, amount: int, asset: str) -> str:
        """Such as `1,500 USDC`."""
        token = self.tokens.get(asset)
        if token is None:
            return f"{amount:,} base units of token {asset}"
        whole = Decimal(amount).scaleb(-token.decimals, _EXACT)
        if 0 < whole < Decimal("0.000001"):
            return f"less than 0.000001 {token.symbol}"
        digits = f"{whole:,.4f}" if whole >= Decimal("0.01") else f"{whole:.8f}"
        return f"{digits.rstrip('0').rstrip('.')} {token.symbol}"


_ETHER_DOLLARS = 2500
_WETH = "0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2"

ETHEREUM = Network(
    1,
    "ethereum",
    12,
    {
        ETHER: Token("ETH", 18, _ETHER_DOLLARS),
        _WETH: Token("WETH", 18, _ETHER_DOLLARS),
        "0xae7ab96520de3a18e5e111b5eaab095312d7fe84": Token("stETH", 18, _ETHER_DOLLARS),
        "0x7f39c581f595b53c5cb19bd0b3f8da6c935e2ca0": Token("wstETH", 18, 3000),
        "0x2260fac5e5542a773aa44fbcfedf7c193bc2c599": Token("WBTC", 8, 75_000),
        "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48": Token("USDC", 6, 1),
        "0xdac17f958d2ee523a2206206994597c13d831ec7": Token("USDT", 6, 1),
        "0x6b175474e89094c44da98b954eedeac495271d0f": Token("DAI", 18, 1),
    },
    _WETH,
)

NETWORKS = (ETHEREUM,)


def network_of(chain: str | int) -> Network:
    """The network with this name or id. Raises `InputError` for a name that is not known."""
    key = str(chain).strip().lower()
    for network in NETWORKS:
        if key in (network.name, str(network.id)):
            return network
    if not key.isdecimal():
        names = ", ".join(network.name for network in NETWORKS)
        raise InputError(f"no chain is named {key[:40]!r}: give its id, or one of {names}")
    if int(key) in _DEVELOPMENT_IDS:  # A local node is mostly a fork of mainnet.
        return replace(ETHEREUM, id=int(key), name=f"chain {key}")
    return Network(int(key), f"chain {key}", 12, {ETHER: ETHEREUM.tokens[ETHER]})
