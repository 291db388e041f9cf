"""What is common to the tokens of all chains."""

from typing import NamedTuple

ETHER = "ETH"
TRANSFER_TOPIC = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef"


class Token(NamedTuple):
    symbol: str
    decimals: int
    dollars: float | None = None
    """A round reference price. It tells dust from a fortune and is no quotation."""


def balance_calldata(owner: str) -> bytes:
    """ERC-20's `balanceOf(owner)`."""
    return bytes.fromhex("70a08231" + owner[2:].zfill(64))
