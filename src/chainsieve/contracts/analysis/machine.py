"""The state of the abstract interpreter, as arrays that Numba's kernels can share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainsieve.contracts.analysis.words import VARYING, Word
from chainsieve.kernels import kernel

Ints = NDArray[np.int64]

FIELDS = len(Word._fields)
HEAP = 2
"""The stack's cells 0 and 1 are the scratch words of memory, where mapping keys are hashed. This
cell's `base` is the free memory pointer. While a call is being encoded, its `constant` is the
selector and its `gain` says where. Its `keys` say whether interest was written to memory."""
RESERVED = 3
MAX_HEIGHT = 1024 + RESERVED
MESSAGE_WORDS = 7
"""Target, ether, four arguments, and the next four merged."""

# Columns of `nodes`, and cells of `used`.
START, ENTRY, CONTEXT, HEIGHT, SAVED, QUEUED, VISITS, PANICS, FAILS, TAKEN, NOT_TAKEN = range(11)
NODES, CELLS, EDGES, EVENTS, MESSAGES, VARIABLES, WAITING, STEPS_LEFT = range(8)
INCOMPLETE, LOST, CUT_OFF, RUNS, READS_CALLDATA, ALLOCATES = range(8, 14)

_HASH_MASK = (1 << 40) - 1


class Machine(NamedTuple):
    """The code, and all the room that its analysis may use. Running out marks it incomplete."""

    code: Ints
    """One byte a cell, followed by 33 zeros."""
    is_target: NDArray[np.bool_]
    table_targets: Ints
    """Jump destinations that no instruction pushes, so that only a jump table can lead there."""
    list_starts: Ints
    """Sorted rows of (the digest of keccak(slot) without its last 16 bits, slot)."""
    stack: Ints
    saved: Ints
    nodes: Ints
    node_index: Ints
    waiting: Ints
    edges: Ints
    """Rows of (from, to, what taking it proves)."""
    events: Ints
    """Rows of (node, visit, kind, offset) and two words."""
    messages: Ints
    """Rows of (node, visit, opcode, offset, selector) and `MESSAGE_WORDS` words."""
    variables: Ints
    """Twice the slot, plus one for the elements of the list or mapping there."""
    memory: Ints
    """A hash table whose rows are a word and then its key."""
    used: Ints


@kernel(_nrt=False)
def get(cells: Ints, row: int) -> Word:
    c = cells
    return Word(c[row, 0], c[row, 1], c[row, 2], c[row, 3], c[row, 4], c[row, 5], c[row, 6])


@kernel(_nrt=False)
def put_at(cells: Ints, row: int, column: int, word: Word) -> None:
    for field in range(FIELDS):
        cells[row, column + field] = word[field]


@kernel(_nrt=False)
def put(cells: Ints, row: int, word: Word) -> None:
    put_at(cells, row, 0, word)


@kernel(_nrt=False)
def varying(origin: int) -> Word:
    return Word(VARYING, origin, 0, 0, 0, 0, 0)


@kernel(_nrt=False)
def merged(a: Word, b: Word) -> Word:
    """A word that was computed from both."""
    return Word(VARYING, a.origin | b.origin, a.variables | b.variables, a.keys | b.keys, 0, 0, 0)


@kernel(_nrt=False)
def mix(seed: int, number: int) -> int:
    mixed = (seed * 1_000_003 + (number & _HASH_MASK) * 8191 + (number >> 40) + 1) & _HASH_MASK
    return mixed ^ (mixed >> 19)
