"""Whether the transfers that the watcher saw are an account's whole history.

They are if they explain its present state: every nonce that it used, and all that it holds.
That needs no archive node.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import polars as pl

from chainsieve.chain.encoding import to_hex
from chainsieve.chain.tokens import ETHER, balance_calldata
from chainsieve.sources.node import Call, Node, NodeError, as_bytes, as_number
from chainsieve.sources.transfers import History, Kind

# Unseen income up to the larger of these does not count, since any stranger can send it.
_SLACK_DOLLARS = 5
_SLACK_SHARE = 0.01


def are_complete(
    node: Node, history: History, addresses: Sequence[str], block: int
) -> dict[str, bool]:
    """Whether the transfers account for each one's nonce and balances at this block.

    An account is left out if the node did not say.
    """
    tag, complete = hex(block), dict.fromkeys(addresses, False)
    asked: list[tuple[str, Call, float]] = []
    for address, (nonce, balances) in _ceilings(history, addresses, block).items():
        complete[address] = True
        asked.append((address, ("eth_getTransactionCount", [address, tag]), nonce))
        for asset, most in balances.items():
            token_call = {"to": asset, "data": to_hex(balance_calldata(address))}
            call: Call = (
                ("eth_getBalance", [address, tag])
                if asset == ETHER
                else ("eth_call", [token_call, tag])
            )
            asked.append((address, call, most))
    answers = node.batch([call for _, call, _ in asked])
    unanswered = set()
    for (address, (method, _), most), answer in zip(asked, answers, strict=True):
        try:
            found = (
                int.from_bytes(as_bytes(answer)[:32]) if method == "eth_call" else as_number(answer)
            )
        except NodeError:
            unanswered.add(address)
        else:
            complete[address] &= found <= most
    return {a: whole for a, whole in complete.items() if not (whole and a in unanswered)}


def _ceilings(
    history: History, addresses: Sequence[str], block: int
) -> dict[str, tuple[int, dict[str, float]]]:
    """The nonce and the most of each asset that an account can have, if nothing was missed.

    One whose own transfers show a gap is left out. Fees only lower a balance.
    """
    network, nonces = history.network, defaultdict[str, list[int]](list)
    held = {address: Counter({ETHER: 0}) for address in addresses}
    income = Counter[tuple[str, str]]()
    seen = history.transfers.filter(
        pl.col("block") <= block,
        pl.col("asset").is_in(list(network.tokens)),
        pl.any_horizontal(pl.col("from", "to").is_in(list(addresses))),
    )
    columns = "kind", "from", "to", "asset", "value", "nonce", "failed"
    for kind, sender, recipient, asset, value, nonce, failed in seen.select(columns).iter_rows():
        amount = 0 if failed else int(value)
        if kind == Kind.NORMAL and nonce is not None:
            nonces[sender].append(nonce)
        if sender in held:
            held[sender][asset] -= amount
        if recipient in held:
            held[recipient][asset] += amount
            income[recipient, asset] += amount

    def slack(address: str, asset: str) -> float:
        price = network.dollars(1, asset)
        return max(_SLACK_DOLLARS / price if price else 0, _SLACK_SHARE * income[address, asset])

    return {
        address: (sent, {asset: left + slack(address, asset) for asset, left in balances.items()})
        for address, balances in held.items()
        if (sent := len(nonces[address])) == max(nonces[address], default=-1) + 1
        and all(left >= -slack(address, asset) for asset, left in balances.items())
    }
