"""Whether the transfers that the watcher saw are an account's whole history.

They are if they explain its present state: every nonce that it used, and all that it holds.
That needs no archive node.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import polars as pl

from chainsieve.chain.encoding import to_hex
from chainsieve.chain.tokens import ETHER, KNOWN_TOKENS, balance_calldata
from chainsieve.sources.node import Call, Node, RpcError, as_bytes, as_number
from chainsieve.sources.transfers import Kind


def complete_accounts(
    node: Node, transfers: pl.DataFrame, addresses: Sequence[str], block: int
) -> set[str]:
    """Those of the accounts whose nonce and balances at this block the transfers account for."""
    nonces: defaultdict[str, list[int]] = defaultdict(list)
    held: dict[str, Counter[str]] = {address: Counter({ETHER: 0}) for address in addresses}
    seen = transfers.filter(pl.col("block") <= block, pl.col("asset").is_in(list(KNOWN_TOKENS)))
    columns = "kind", "from", "to", "asset", "value", "nonce", "failed"
    for kind, sender, recipient, asset, value, nonce, failed in seen.select(columns).iter_rows():
        if kind == Kind.NORMAL:
            nonces[sender].append(nonce)
        for party, sign in (sender, -1), (recipient, 1):
            if party in held and not failed:
                held[party][asset] += sign * int(value)

    # Fees only lower a balance. More than was seen to arrive means unseen income.
    ceilings: list[tuple[str, Call, int]] = []
    tag = hex(block)
    for address, balances in held.items():
        sent = len(nonces[address])
        if max(nonces[address], default=-1) != sent - 1 or min(balances.values()) < 0:
            continue
        ceilings.append((address, ("eth_getTransactionCount", [address, tag]), sent))
        for asset, amount in balances.items():
            token_call = {"to": asset, "data": to_hex(balance_calldata(address))}
            call: Call = (
                ("eth_getBalance", [address, tag])
                if asset == ETHER
                else ("eth_call", [token_call, tag])
            )
            ceilings.append((address, call, amount))
    answers = node.batch([call for _, call, _ in ceilings])
    partial = {
        address
        for (address, (method, _), ceiling), answer in zip(ceilings, answers, strict=True)
        if isinstance(answer, RpcError)
        or ceiling
        < (int.from_bytes(as_bytes(answer)) if method == "eth_call" else as_number(answer))
    }
    return {address for address, _, _ in ceilings} - partial
