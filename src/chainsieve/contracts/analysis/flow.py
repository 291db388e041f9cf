"""Bounded data-flow analysis: what code stores, whom it pays, and on which paths."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chainsieve.chain.encoding import keccak
from chainsieve.contracts.analysis import interpreter as vm
from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.interpreter import Ints, Machine
from chainsieve.contracts.analysis.opcodes import (
    HALTS,
    JUMP,
    JUMPDEST,
    PUSH0,
    PUSH32,
    instruction_offsets,
)
from chainsieve.contracts.analysis.paths import nodes_in_loops, path_conditions
from chainsieve.contracts.analysis.words import Word

MAX_STEPS = 2_000_000
"""Instructions run plus stack cells joined. With the room below, it bounds time and memory."""
_MAX_NODES = 40_000
_MAX_EVENTS = 40_000
_MAX_DISTINCT_EVENTS = 2_000
_CELLS_A_NODE = 20
_LIST_SLOTS = 512
_INTERPRETED_MICROSECONDS_A_BYTE = 30


class Event(NamedTuple):
    """An instruction of interest, as one public function reaches it."""

    kind: int
    offset: int
    entry: int
    facts: int
    """`NO_VALUE` and `OWNER_ONLY`, if every path to here has proved them."""
    in_loop: int
    tested_origins: int
    """What the branches before it looked at."""
    tested_variables: int
    first: Word
    second: Word


@dataclass(frozen=True, slots=True)
class Flow:
    events: list[Event]
    """Everything but branches, which are summed up in the events that follow them."""
    entries: frozenset[int]
    value_tested: frozenset[int]
    """The entries that compare the ether received with something other than zero."""
    variables: list[int]
    """In the order of their bits: twice the slot, plus one for the elements of a collection."""
    runs: bool
    """False if every path ends in an invalid instruction or jump, as with random bytes."""
    reads_calldata: bool
    complete: bool
    """False if a limit was reached, so that some paths were not seen."""
    deposits_complete: bool
    """Whether at least the paths that accept ether were all seen."""

    @property
    def selectors(self) -> list[int]:
        """Of the public functions."""
        return [entry - 1 for entry in self.entries if not w.is_fallback(entry)]


def padded(code: bytes) -> Ints:
    """The code as the kernels read it. Past its end the EVM sees zeros."""
    return np.frombuffer(code + bytes(34), np.uint8).astype(np.int64)


@functools.cache
def _list_starts() -> Ints:
    hashes = [keccak(slot.to_bytes(32)) for slot in range(_LIST_SLOTS)]
    rows = sorted((vm.digest(list(h), 0, 32) >> 16, slot) for slot, h in enumerate(hashes))  # type: ignore[arg-type]
    return np.array(rows, np.int64)


def _table_targets(cells: Ints, offsets: Ints) -> Ints:
    ops = cells[offsets]
    after_a_stop = HALTS[ops[:-1]] | (ops[:-1] == JUMP)
    candidates = offsets[1:][after_a_stop & (ops[1:] == JUMPDEST)]
    short, long = offsets[ops == PUSH0 + 1], offsets[ops == PUSH0 + 2]
    is_pushed = np.zeros(max(len(cells), 1 << 16), np.bool_)
    is_pushed[cells[short + 1]] = is_pushed[cells[long + 1] << 8 | cells[long + 2]] = True
    return np.asarray(candidates[~is_pushed[candidates]])


def _machine(code: bytes) -> Machine:
    cells, offsets = padded(code), instruction_offsets(code)
    # The sweep may stop early at code that hides as data, so what follows may be jumped to too.
    is_target = cells[: len(code)] == JUMPDEST
    swept = offsets[-1] if len(offsets) else 0
    is_target[:swept] = False
    is_target[offsets] = cells[offsets] == JUMPDEST
    nodes = min(_MAX_NODES, 256 + 4 * len(code))

    def rows(count: int, width: int) -> Ints:
        return np.empty((count, width), np.int64)

    used = np.zeros(vm.ALLOCATES + 1, np.int64)
    used[vm.STEPS_LEFT] = min(MAX_STEPS, 10_000 + 400 * len(code))
    return Machine(
        code=cells,
        is_target=is_target,
        table_targets=_table_targets(cells, offsets),
        list_starts=_list_starts(),
        stack=rows(vm.MAX_HEIGHT, vm.FIELDS),
        saved=rows(nodes * _CELLS_A_NODE, vm.FIELDS),
        nodes=rows(nodes, vm.NOT_TAKEN + 1),
        node_index=np.zeros(2 * nodes + 1, np.int64),
        waiting=np.empty(nodes, np.int64),
        edges=rows(2 * nodes, 3),
        events=rows(min(nodes, _MAX_EVENTS), 4 + 2 * vm.FIELDS),
        variables=np.empty(256, np.int64),
        memory_keys=np.zeros(4093, np.int64),
        memory=rows(4093, vm.FIELDS),
        used=used,
    )


def _compiler_checks(nodes: Ints, edges: Ints) -> Ints:
    """The nodes that test for overflow and the like: they describe the compiler, not the code."""
    panics = nodes[:, vm.PANICS] != 0
    only_jumps = nodes[:, vm.NOT_TAKEN] < 0
    panics[edges[panics[edges[:, 1]] & only_jumps[edges[:, 0]], 0]] = True
    return np.asarray(edges[panics[edges[:, 1]], 0])


def analyse(code: bytes) -> Flow:
    """Follow every path through the code, within fixed limits. Any bytes are accepted."""
    m = _machine(code)
    vm.begin(m)
    vm.interpret.sized(_INTERPRETED_MICROSECONDS_A_BYTE * len(code))(m)
    nodes, edges = m.nodes[: m.used[vm.NODES]], m.edges[: m.used[vm.EDGES]]
    events = m.events[: m.used[vm.EVENTS]]
    # A node's last visit has the widest stack, and stands for the earlier ones.
    events = events[events[:, 1] == nodes[events[:, 0], vm.VISITS]]
    branches, events = events[events[:, 2] == w.BRANCH], events[events[:, 2] != w.BRANCH]

    tested = np.zeros((len(nodes), 2), np.int64)
    condition = 4 + vm.FIELDS
    tested[branches[:, 0]] = branches[:, condition + 1 : condition + 3]
    tested[_compiler_checks(nodes, edges)] = 0
    facts, guards = path_conditions(edges, tested)
    in_loop = nodes_in_loops(edges, len(nodes))

    at = events[:, 0]
    table = np.column_stack(
        [events[:, 2:4], nodes[at, vm.ENTRY], facts[at], in_loop[at], guards[at], events[:, 4:]]
    )
    distinct = list(dict.fromkeys(map(bytes, table)))
    kept = np.frombuffer(b"".join(distinct[:_MAX_DISTINCT_EVENTS]), np.int64)
    all_kept = len(distinct) <= _MAX_DISTINCT_EVENTS
    tests_value = (tested[:, 0] & w.VALUE != 0) & (facts == 0)
    return Flow(
        events=[
            Event._make([*row[:7], Word._make(row[7:14]), Word._make(row[14:])])
            for row in kept.reshape(-1, table.shape[1]).tolist()
        ],
        entries=frozenset(np.unique(nodes[:, vm.ENTRY]).tolist()),
        value_tested=frozenset(nodes[tests_value, vm.ENTRY].tolist()),
        variables=m.variables[: m.used[vm.VARIABLES]].tolist(),
        runs=bool(m.used[vm.RUNS]),
        reads_calldata=bool(m.used[vm.READS_CALLDATA]),
        complete=all_kept and not m.used[vm.INCOMPLETE],
        deposits_complete=all_kept and not m.used[vm.DEPOSITS_INCOMPLETE],
    )


def constant_with_digest(code: bytes, digest: int) -> int | None:
    """The whole number behind a `Word.constant`, which is only a digest if it is large."""
    if digest < w.BIG:
        return digest if digest >= 0 else None
    cells, offsets = padded(code), instruction_offsets(code)
    for at in offsets[(cells[offsets] >= PUSH0 + 8) & (cells[offsets] <= PUSH32)].tolist():
        operand = code[at + 1 : at + 1 + code[at] - PUSH0]
        if vm.digest(list(operand), 0, len(operand)) == digest:  # type: ignore[arg-type]
            return int.from_bytes(operand)
    return None
