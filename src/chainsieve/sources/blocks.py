"""A block as rows of the transfers table, for files and the watcher alike."""

from collections.abc import Iterator, Sequence

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.blocks import Block, Json, parse_block
from chainsieve.chain.effects import Effects
from chainsieve.chain.networks import ETHEREUM, Network
from chainsieve.chain.tokens import ETHER
from chainsieve.chain.transactions import Transaction
from chainsieve.sources.transfers import Kind, Transfer

_NORMAL, _INTERNAL, _TOKEN = Kind.NORMAL.value, Kind.INTERNAL.value, Kind.TOKEN.value
_UNKNOWN_TOKEN = None, None, None


def block_transfers(
    block: Json,
    receipts: Sequence[Json] | None = None,
    traces: Sequence[Json] | None = None,
    network: Network = ETHEREUM,
) -> list[Transfer]:
    """The transfers in a node's JSON. Raises `InputError`.

    Receipts add failures and ERC-20 transfers. Traces, from `trace_block` or geth's
    `callTracer`, add internal transfers.
    """
    return transfers_of(parse_block(block, receipts, traces), network)


def transfers_of(block: Block, network: Network = ETHEREUM) -> list[Transfer]:
    """Each transaction's rows stand together, its own first."""
    signed = {tx.hash for tx in block.transactions}
    # Polygon's state sync mints bridged tokens, and has a receipt but often no transaction.
    unsigned = [(hash_, None) for hash_ in block.outcomes if hash_ not in signed]
    return [
        transfer
        for hash_, tx in [*((tx.hash, tx) for tx in block.transactions), *unsigned]
        for transfer in _transfers(hash_, tx, block, network)
    ]


def _transfers(
    hash_: str | None, tx: Transaction | None, block: Block, network: Network
) -> Iterator[Transfer]:
    def coin(kind: str, sender: str, recipient: str, value: int, *rest: object) -> Transfer:
        parts = hash_, block.time, kind, sender, recipient, str(value), decimals, ETHER, None
        return Transfer(*parts, block.number, *rest)  # type: ignore[arg-type]

    outcome = block.outcomes.get(hash_) or Effects()
    decimals, own = network.tokens[ETHER].decimals, None
    if tx is not None:
        own = tx.sender, tx.to or tx.created or tx.sender, tx.value
        yield coin(_NORMAL, *own, None, tx.nonce, outcome.failed, bool(tx.data), tx.to is None)
        if tx.mint:  # It is credited even if the transaction fails.
            yield coin(_INTERNAL, ZERO_ADDRESS, tx.sender, tx.mint, "mint")
    for call in outcome.inner or ():
        yield coin(_INTERNAL, *call[:3], call.position, None, call.failed, None, call.creates)
    for asset, sender, recipient, amount, position, *_ in outcome.movements:
        if asset != ETHER:
            symbol, places, _ = network.tokens.get(asset, _UNKNOWN_TOKEN)
            parts = hash_, block.time, _TOKEN, sender, recipient, str(amount), places, asset, symbol
            yield Transfer(*parts, block.number, str(position))
        # EIP-7708 logs the coin, the transaction's own value too. Traces show the same.
        elif (sender, recipient, amount) == own:
            own = None
        elif outcome.inner is None:
            yield coin(_INTERNAL, sender, recipient, amount, str(position))
