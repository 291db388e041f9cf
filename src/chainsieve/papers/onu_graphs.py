"""Contracts as control-flow graphs: our reading of the graphs that Onu et al.'s GCN is given."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import block_diag, csr_array

from chainsieve.contracts.analysis.flow import control_flow
from chainsieve.contracts.analysis.opcodes import (
    HALTS,
    JUMP,
    JUMPDEST,
    JUMPI,
    NAMES,
    instruction_offsets,
    instructions,
)
from chainsieve.learning.data.dataset import Array
from chainsieve.learning.estimators.convolution import NodeSets
from chainsieve.models.convolution import normalised
from chainsieve.progress import progress

# PUSH1 to PUSH32 are one kind of instruction, as are the DUPs, the SWAPs and the LOGs.
_KINDS, _KIND_OF = np.unique(
    [n.rstrip("0123456789") if n.startswith(("PUSH", "DUP", "SWAP", "LOG")) else n for n in NAMES],
    return_inverse=True,
)


def flow_graphs(codes: Sequence[bytes]) -> NodeSets:
    """One subject a contract. A node is a basic block that some path reaches."""
    graphs = []
    with progress("Building control-flow graphs", len(codes)) as advance:
        for code in codes:
            graphs.append(flow_graph(code))
            advance(1)
    features, links = zip(*graphs, strict=True)
    sizes = np.array([len(blocks) for blocks in features])
    shares = np.repeat(1 / sizes, sizes).astype(np.float32)
    members = csr_array((shares, np.arange(sizes.sum()), np.append(0, sizes.cumsum())))
    return NodeSets(normalised(block_diag(links, "csr")), np.concatenate(features), members)


def flow_graph(code: bytes) -> tuple[Array, csr_array]:
    """Each block's log counts of the kinds of instruction, and the blocks' links both ways."""
    offsets, opcodes = instruction_offsets(code), instructions(code)
    ends = HALTS[opcodes] | (opcodes == JUMP) | (opcodes == JUMPI)
    block_of = np.cumsum(np.append(True, ends)[:-1] | (opcodes == JUMPDEST)) - 1
    counts = np.zeros((block_of.max(initial=0) + 1, len(_KINDS)), np.float32)
    np.add.at(counts, (block_of, _KIND_OF[opcodes]), 1)
    jumps = control_flow(code)
    jumps = jumps[np.isin(jumps, offsets).all(axis=1)]
    reached, edges = np.unique(
        np.append(block_of[np.searchsorted(offsets, jumps)], 0), return_inverse=True
    )
    marks = np.ones(len(jumps), np.float32)
    links = csr_array((marks, (edges[:-1:2], edges[1::2])), (len(reached), len(reached)))
    return np.log1p(counts[reached]), links + links.T
