"""What is common to the tokens of all chains."""

from typing import NamedTuple

from chainsieve.chain.abi_encoding import encode_call, event_topic

ETHER = "ETH"
TRANSFER_TOPIC = event_topic("Transfer(address,address,uint256)")


class Token(NamedTuple):
    symbol: str
    decimals: int
    dollars: float | None = None
    """A round reference price. It tells dust from a fortune and is no quotation."""


def balance_calldata(owner: str) -> bytes:
    return encode_call("balanceOf(address)", owner)
