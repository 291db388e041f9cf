"""Finding and scanning the contracts that a block created."""

from collections.abc import Iterator
from typing import NamedTuple

from cachetools import LRUCache

from chainsieve.chain.blocks import Block
from chainsieve.chain.effects import Effects
from chainsieve.contracts.analysis.proxies import delegate_of
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.service.store.blocks import NewContract
from chainsieve.sources.node import Node, NodeError, RpcError, as_bytes

_MOST_SUSPECTS = 500


class _Creation(NamedTuple):
    creator: str
    hash: str | None
    by_factory: bool


class ContractScanner:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._old = LRUCache[str, bool](200_000)

    def scan(self, block: Block, scorer: ContractScorer) -> list[NewContract]:
        made = dict(_certain(block))
        made |= self._found_by_logs(block, made)
        codes = self._codes(list(made), block.number)
        if missing := [address for address, code in codes.items() if code is None]:
            codes |= self._codes(missing, None)  # The node no longer has that block's state.
        return [
            NewContract(
                scorer.assess_address(address, self._node, code=code),
                *made[address],
                scorer.model.id,
            )
            for address, code in codes.items()
            if code
        ]

    def _codes(self, addresses: list[str], block: int | None) -> dict[str, bytes | None]:
        """`None` where the node refused to say."""
        tag = "latest" if block is None else hex(block)
        answers = self._node.batch([("eth_getCode", [address, tag]) for address in addresses])
        # A block's state may be gone in any way. The latest can only be refused, or be retried.
        refusal = RpcError if block is None else NodeError
        return {
            address: None if isinstance(answer, refusal) else as_bytes(answer)
            for address, answer in zip(addresses, answers, strict=True)
        }

    def _found_by_logs(self, block: Block, known: dict[str, _Creation]) -> dict[str, _Creation]:
        """Without traces: addresses in the logs that have code now and had none a block ago."""
        suspects: dict[str, _Creation] = {}
        for tx in block.transactions:
            outcome = block.outcomes.get(tx.hash) or Effects()
            for address in outcome.mentioned if outcome.inner is None else ():
                if address not in self._old and address not in known:
                    suspects.setdefault(address, _Creation(tx.to or tx.sender, tx.hash, True))
        now = self._codes(list(suspects)[:_MOST_SUSPECTS], block.number)
        with_code = [address for address, code in now.items() if code and not delegate_of(code)]
        before = self._codes(with_code, block.number - 1)
        for address in (address for address, code in before.items() if code):
            self._old[address] = True
        return {address: suspects[address] for address, code in before.items() if code == b""}


def _certain(block: Block) -> Iterator[tuple[str, _Creation]]:
    for tx in block.transactions:
        outcome = block.outcomes.get(tx.hash) or Effects()
        if tx.created and not outcome.failed:
            yield tx.created, _Creation(tx.sender, tx.hash, False)
        for call in outcome.inner or ():
            if call.creates and not call.failed:
                yield call.recipient, _Creation(call.sender, tx.hash, True)
