"""Bounded data-flow analysis: what code stores, whom it pays, and on which paths."""

import functools
import itertools
import struct

import numpy as np

from chainsieve.chain.encoding import keccak
from chainsieve.contracts.analysis import machine as vm
from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.arithmetic import digest_of
from chainsieve.contracts.analysis.events import Branch, Event, Flow, Message
from chainsieve.contracts.analysis.interpreter import begin, interpret
from chainsieve.contracts.analysis.machine import Ints, Machine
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

MAX_STEPS = 2_500_000
"""Instructions run plus stack cells joined. With the room below, it bounds time and memory."""
_MAX_NODES = 50_000
_MAX_EVENTS = 40_000
_MAX_MESSAGES = 8_000
_MAX_DISTINCT = 2_000
_CELLS_A_NODE = 24
_FOUND_IN_STORAGE = w.STORED | w.BY_CALLER | w.BY_INPUT | w.KEY_ARGUMENTS
_LIST_SLOTS = 512
_INTERPRETED_MICROSECONDS_A_BYTE = 30


def padded(code: bytes) -> Ints:
    """The code as the kernels read it. Past its end the EVM sees zeros."""
    return np.frombuffer(code + bytes(34), np.uint8).astype(np.int64)


@functools.cache
def _list_starts() -> Ints:
    hashes = [keccak(slot.to_bytes(32)) for slot in range(_LIST_SLOTS)]
    rows = sorted((digest_of(h) >> 16, slot) for slot, h in enumerate(hashes))
    return np.array(rows, np.int64)


def _table_targets(cells: Ints, offsets: Ints) -> Ints:
    ops = cells[offsets]
    after_a_stop = HALTS[ops[:-1]] | (ops[:-1] == JUMP)
    candidates = offsets[1:][after_a_stop & (ops[1:] == JUMPDEST)]
    short, long = offsets[ops == PUSH0 + 1], offsets[ops == PUSH0 + 2]
    is_pushed = np.zeros(max(len(cells), 1 << 16), np.bool_)
    is_pushed[cells[short + 1]] = is_pushed[cells[long + 1] << 8 | cells[long + 2]] = True
    return np.asarray(candidates[~is_pushed[candidates]])


def _interpreted(code: bytes) -> Machine:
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
    m = Machine(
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
        messages=rows(min(nodes, _MAX_MESSAGES), 5 + vm.MESSAGE_WORDS * vm.FIELDS),
        variables=np.empty(256, np.int64),
        memory=np.zeros((4093, vm.FIELDS + 1), np.int64),
        used=used,
    )
    begin(m)
    interpret.sized(_INTERPRETED_MICROSECONDS_A_BYTE * len(code))(m)
    return m


def _compiler_checks(nodes: Ints, edges: Ints) -> Ints:
    """The nodes that test for overflow and the like: they describe the compiler, not the code."""
    panics = nodes[:, vm.PANICS] != 0
    only_jumps = nodes[:, vm.NOT_TAKEN] < 0
    panics[edges[panics[edges[:, 1]] & only_jumps[edges[:, 0]], 0]] = True
    return np.asarray(edges[panics[edges[:, 1]], 0])


def control_flow(code: bytes) -> Ints:
    """The jumps and fall-throughs that some path takes, as pairs of offsets where blocks start."""
    m = _interpreted(code)
    return np.unique(m.nodes[m.edges[: m.used[vm.EDGES], :2], vm.START], axis=0)


def _last_visits(rows: Ints, nodes: Ints) -> Ints:
    """A node's last visit has the widest stack, and stands for the earlier ones."""
    return np.asarray(rows[rows[:, 1] == nodes[rows[:, 0], vm.VISITS]])


def _distinct(*columns: Ints) -> list[tuple[int, ...]]:
    """One more than `_MAX_DISTINCT` rows at most, in their order."""
    table = np.column_stack(columns)
    rows = table.view(f"V{table.shape[1] * table.itemsize}").ravel().tolist()
    kept = b"".join(itertools.islice(dict.fromkeys(rows), _MAX_DISTINCT + 1))
    return list(struct.iter_unpack(f"{table.shape[1]}q", kept))


def analyse(code: bytes) -> Flow:
    """Follow every path through the code, within fixed limits. Any bytes are accepted."""
    m = _interpreted(code)
    nodes, edges = m.nodes[: m.used[vm.NODES]], m.edges[: m.used[vm.EDGES]]
    entries = nodes[:, vm.ENTRY]
    events = _last_visits(m.events[: m.used[vm.EVENTS]], nodes)
    messages = _last_visits(m.messages[: m.used[vm.MESSAGES]], nodes)
    is_branch = events[:, 2] == w.BRANCH
    branches, events = events[is_branch], events[~is_branch]
    conditions = branches[:, 4 + vm.FIELDS :]

    tested = np.zeros((len(nodes), 2), np.int64)
    tested[branches[:, 0]] = conditions[:, 1:3]
    # An allowance in transient storage may be enforced by nothing but the check for underflow.
    tested[_compiler_checks(nodes, edges)] &= (w.TRANSIENT, 0)
    paths, succeeds = path_conditions(edges, tested, nodes[:, vm.FAILS] != 0)
    ways_on = np.bincount(edges[succeeds[edges[:, 1]], 0], minlength=len(nodes))
    setting = np.column_stack([entries, paths, nodes_in_loops(edges, len(nodes))])
    open_to_ether = paths[:, 0] & w.NO_DEPOSIT == 0

    # An `assert` of a stored flag fails as an overflow does, but is the author's.
    is_flag = conditions[:, 1] & ~_FOUND_IN_STORAGE == 0
    meant = ((tested[branches[:, 0], 0] != 0) | is_flag) & succeeds[branches[:, 0]]
    at, conditions = branches[meant, 0], conditions[meant]
    branch_rows = _distinct(entries[at], paths[at, 0], ways_on[at] < 2, conditions[:, 1:6])
    events, messages = events[succeeds[events[:, 0]]], messages[succeeds[messages[:, 0]]]
    event_rows = _distinct(setting[events[:, 0]], events[:, 2:])
    message_rows = _distinct(setting[messages[:, 0]], messages[:, 2:])
    ends = succeeds & (ways_on == 0)
    new = tuple.__new__  # Several times faster than `_make`.
    return Flow(
        events=[
            new(Event, (*row[:8], new(Word, row[8:15]), new(Word, row[15:]))) for row in event_rows
        ],
        messages=[
            new(Message, (*row[:9], new(Word, row[9:16]), new(Word, row[16:23]), row[23:]))
            for row in message_rows
        ],
        branches=[new(Branch, row) for row in branch_rows],
        entries=frozenset(entries.tolist()),
        endings=frozenset(map(tuple, setting[ends, :3].tolist())),
        value_tested=frozenset(entries[(tested[:, 0] & w.VALUE != 0) & open_to_ether].tolist()),
        variables=m.variables[: m.used[vm.VARIABLES]].tolist(),
        runs=bool(m.used[vm.RUNS]),
        reads_calldata=bool(m.used[vm.READS_CALLDATA]),
        complete=not m.used[vm.INCOMPLETE]
        and max(map(len, (event_rows, message_rows, branch_rows))) <= _MAX_DISTINCT,
        loses_track=bool(m.used[vm.LOST]),
        jumps_past_end=bool(m.used[vm.CUT_OFF]),
    )


def constant_with_digest(code: bytes, wanted: int) -> int | None:
    """The whole number behind a `Word.constant`, which is only a digest if it is large."""
    if wanted < w.BIG:
        return wanted if wanted >= 0 else None
    cells, offsets = padded(code), instruction_offsets(code)
    for at in offsets[(cells[offsets] >= PUSH0 + 8) & (cells[offsets] <= PUSH32)].tolist():
        operand = code[at + 1 : at + 1 + code[at] - PUSH0]
        if digest_of(operand) == wanted:
            return int.from_bytes(operand)
    return None
