"""The few mainnet tokens whose worth the rules can estimate without a price feed."""

from typing import NamedTuple

ETHER = "ETH"
WRAPPED_ETHER = "0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2"
TRANSFER_TOPIC = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef"


class Token(NamedTuple):
    symbol: str
    decimals: int
    dollars: float | None = None
    """A round reference price. It tells dust from a fortune and is no quotation."""


KNOWN_TOKENS = {
    ETHER: Token("ETH", 18, 2500),
    WRAPPED_ETHER: Token("WETH", 18, 2500),
    "0xae7ab96520de3a18e5e111b5eaab095312d7fe84": Token("stETH", 18, 2500),
    "0x7f39c581f595b53c5cb19bd0b3f8da6c935e2ca0": Token("wstETH", 18, 3000),
    "0x2260fac5e5542a773aa44fbcfedf7c193bc2c599": Token("WBTC", 8, 75_000),
    "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48": Token("USDC", 6, 1),
    "0xdac17f958d2ee523a2206206994597c13d831ec7": Token("USDT", 6, 1),
    "0x6b175474e89094c44da98b954eedeac495271d0f": Token("DAI", 18, 1),
}


def balance_calldata(owner: str) -> bytes:
    """ERC-20's `balanceOf(owner)`."""
    return bytes.fromhex("70a08231" + owner[2:].zfill(64))
