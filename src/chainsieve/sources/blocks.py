"""A block as rows of the transfers table, for files and the watcher alike."""

from collections.abc import Iterator, Sequence

from chainsieve.chain.blocks import Block, Json, Outcome, parse_block
from chainsieve.chain.tokens import KNOWN_TOKENS
from chainsieve.chain.transactions import Transaction
from chainsieve.sources.transfers import ETHER, Kind, Transfer

_NORMAL, _INTERNAL, _TOKEN = Kind.NORMAL.value, Kind.INTERNAL.value, Kind.TOKEN.value


def block_transfers(
    block: Json, receipts: Sequence[Json] | None = None, traces: Sequence[Json] | None = None
) -> list[Transfer]:
    """The transfers in a node's JSON. Raises `InputError`.

    Receipts add failures and ERC-20 transfers. Traces, from `trace_block` or geth's
    `callTracer`, add internal transfers.
    """
    return transfers_of(parse_block(block, receipts, traces))


def transfers_of(block: Block) -> list[Transfer]:
    return [
        transfer
        for transaction in block.transactions
        for transfer in _transfers(transaction, block.outcomes.get(transaction.hash), block)
    ]


def _transfers(tx: Transaction, outcome: Outcome | None, block: Block) -> Iterator[Transfer]:
    def row(kind: str, sender: str, recipient: str, value: int, **more: object) -> Transfer:
        parts = tx.hash, block.time, kind, sender, recipient, str(value)
        return Transfer(*parts, block=block.number, **more)  # type: ignore[arg-type]

    outcome = outcome or Outcome()
    recipient = tx.to or tx.created or tx.sender
    yield row(
        _NORMAL,
        tx.sender,
        recipient,
        tx.value,
        nonce=tx.nonce,
        failed=outcome.failed,
        call=bool(tx.data),
        creates=tx.to is None,
    )
    for call in outcome.inner or ():
        yield row(
            _INTERNAL, *call[:3], position=call.position, failed=call.failed, creates=call.creates
        )
    for order, (asset, *moved, position) in enumerate(outcome.movements):
        if asset != ETHER:
            symbol, decimals, _ = KNOWN_TOKENS.get(asset, (None, None, None))
            token = {"asset": asset, "symbol": symbol, "decimals": decimals}
            yield row(_TOKEN, *moved, position=str(position), **token)  # type: ignore[arg-type]
        elif outcome.inner is None and (order or moved != [tx.sender, recipient, tx.value]):
            yield row(_INTERNAL, *moved, position=str(position))  # type: ignore[arg-type]
