"""The sender's transactions that will run before the one in question."""

from collections.abc import Sequence

from chainsieve.chain.transactions import Transaction, transaction_from_json
from chainsieve.sources.node import Call, RpcError
from chainsieve.sources.rounds import Lookup, result_of

_MOST_PENDING = 64


def pending_before(
    sender: str, nonces: range, known: Sequence[Transaction]
) -> Lookup[tuple[Transaction, ...]]:
    """Those with these nonces, from the known ones or else the node's pool, up to the first gap."""
    nonces = nonces[:_MOST_PENDING]
    by_nonce = {tx.nonce: tx for tx in known}
    if any(nonce not in by_nonce for nonce in nonces):
        calls: list[Call] = [("txpool_contentFrom", [sender])]
        calls += (("eth_getTransactionBySenderAndNonce", [sender, hex(n)]) for n in nonces[:8])
        pool, *single = [None if isinstance(a, RpcError) else result_of(a) for a in (yield calls)]
        listed = (pool or {}).get("pending") or {}
        for entry in filter(None, [*listed.values(), *single]):
            tx = transaction_from_json(entry)
            by_nonce.setdefault(tx.nonce, tx)
    found = []
    for nonce in nonces:
        if nonce not in by_nonce:
            break
        found.append(by_nonce[nonce])
    return tuple(found)
