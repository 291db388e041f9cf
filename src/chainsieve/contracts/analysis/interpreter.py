"""Kernels: abstract interpretation of EVM code, behind `flow.analyse`.

A node is a basic block in one calling context, told apart by the public function and by the return
addresses on the stack. Stacks are joined where paths meet.
"""

import numpy as np

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.arithmetic import binary, digest, literal, unary
from chainsieve.contracts.analysis.effects import effect, report
from chainsieve.contracts.analysis.machine import (
    CELLS,
    CONTEXT,
    CUT_OFF,
    EDGES,
    ENTRY,
    FAILS,
    HEAP,
    HEIGHT,
    INCOMPLETE,
    LOST,
    MAX_HEIGHT,
    NODES,
    NOT_TAKEN,
    PANICS,
    QUEUED,
    RESERVED,
    RUNS,
    SAVED,
    START,
    STEPS_LEFT,
    TAKEN,
    VISITS,
    WAITING,
    Ints,
    Machine,
    get,
    mix,
    put,
    varying,
)
from chainsieve.contracts.analysis.opcodes import (
    HALTS,
    INPUTS,
    JUMP,
    JUMPDEST,
    JUMPI,
    OUTPUTS,
    PUSH0,
    PUSH32,
    bytes_of,
)
from chainsieve.contracts.analysis.words import BIG, VARYING, Word
from chainsieve.kernels import kernel

ADD, ISZERO, CLZ, POP, REVERT, INVALID = bytes_of("ADD ISZERO CLZ POP REVERT INVALID")
DUP1, DUP16, SWAP1, SWAP16 = bytes_of("DUP1 DUP16 SWAP1 SWAP16")

_SUCCEEDS = np.isin(np.arange(256), bytes_of("STOP RETURN SELFDESTRUCT")).astype(int)
_PROOFS = np.zeros(w.MESSAGE + 1, np.int64)
for _tag in range(w.NO_VALUE, w.DECIDED):
    _PROOFS[_tag] = w.proof(_tag) | w.CHECKED * (_tag >= w.IS_OWNER)
_PROOFS[[w.IS_OWNER, w.IS_FIXED, w.IS_SELF]] |= w.OWNER_ONLY

_MAX_RECURSION = 3
_TALLEST_FOLLOWED = 200  # Compiled code stays far below this between blocks, unless it was misread.
_LONGEST_LOOP_TEST = 96
_PANIC_SELECTOR = 0x4E487B71


@kernel(_nrt=False)
def _join(saved: Ints, first: int, stack: Ints, height: int) -> bool:
    """Widen a node's saved stack to cover this one too. True if that changed it."""
    changed = False
    for row in range(height):
        cell = first + row
        if saved[cell, 0] not in (stack[row, 0], VARYING):
            saved[cell, 0] = VARYING
            changed = True
        for field in range(1, 4):
            if stack[row, field] & ~saved[cell, field]:
                if field == 1 and saved[cell, 1] == 0:  # A placeholder meets the real value.
                    saved[cell, 4], saved[cell, 6] = stack[row, 4], stack[row, 6]
                saved[cell, field] |= stack[row, field]
                changed = True
        tags = saved[cell, 5], stack[row, 5]
        either_test = (min(tags) >= w.IS_OWNER and max(tags) <= w.IS_EXPECTED) or (
            max(tags) <= -w.IS_OWNER and min(tags) >= -w.IS_EXPECTED
        )
        if saved[cell, 5] not in (stack[row, 5], 0) and not either_test:
            saved[cell, 5] = 0
            changed = True
    return changed


@kernel(_nrt=False)
def _arrive(m: Machine, start: int, entry: int, height: int) -> int:
    """The node for this block and stack, queued if it has news. -1 if the path is given up."""
    used, nodes, stack = m.used, m.nodes, m.stack
    if height > _TALLEST_FOLLOWED:
        used[INCOMPLETE] = 1
        return -1
    used[STEPS_LEFT] -= height
    context = mix(mix(mix(mix(height, start), entry), height), stack[HEAP, 0])
    innermost = repeats = 0
    for row in range(height - 1, RESERVED - 1, -1):
        if stack[row, 5] == w.LABEL:
            context = mix(context, stack[row, 0] * 2048 + row)
            if innermost == 0 and stack[row, 0] % 32:  # Offsets into memory can pass for labels.
                innermost = stack[row, 0]
            repeats += stack[row, 0] == innermost
        elif abs(stack[row, 5]) == w.DECIDED:
            if row < height - 2:
                stack[row, 5] = 0
            else:
                context = mix(context, 2 * row + int(stack[row, 5] > 0))
    if repeats > _MAX_RECURSION:
        return -1
    place = context % len(m.node_index)
    node: int = m.node_index[place] - 1
    while node >= 0 and (nodes[node, CONTEXT] != context or nodes[node, HEIGHT] != height):
        used[STEPS_LEFT] -= 1
        place = (place + 1) % len(m.node_index)
        node = m.node_index[place] - 1
    if node < 0:
        node, first = used[NODES], used[CELLS]
        if node == len(nodes) or first + height > len(m.saved):
            used[INCOMPLETE] = 1
            return -1
        used[NODES] += 1
        used[CELLS] += height
        m.node_index[place] = node + 1
        for column, number in enumerate((start, entry, context, height, first, 0, 0, 0, 0, -1, -1)):
            nodes[node, column] = number
        for row in range(height):
            put(m.saved, first + row, get(stack, row))
    elif not _join(m.saved, nodes[node, SAVED], stack, height) or nodes[node, QUEUED]:
        if not nodes[node, VISITS]:  # As after a loop, whose allocations must not be reused.
            m.saved[nodes[node, SAVED] + HEAP, 4] = context << 16
        return node
    nodes[node, QUEUED] = 1
    m.waiting[used[WAITING]] = node
    used[WAITING] += 1
    return node


@kernel(_nrt=False)
def _follow(
    m: Machine, node: int, way: int, start: int, entry: int, height: int, proved: int
) -> None:
    target = _arrive(m, start, entry, height)
    if target < 0:
        return
    last = m.nodes[node, way]
    if last >= 0 and m.edges[last, 1] == target:
        m.edges[last, 2] &= proved
    elif m.used[EDGES] == len(m.edges):
        m.used[INCOMPLETE] = 1
    else:
        row = m.nodes[node, way] = m.used[EDGES]
        m.edges[row, 0], m.edges[row, 1], m.edges[row, 2] = node, target, proved
        m.used[EDGES] += 1


@kernel(_nrt=False)
def _leaves_loop(code: Ints, at: int, target: int) -> bool:
    """Whether this branch skips code that ends by jumping back."""
    if code[at] != JUMPI or not at + 4 < target < len(code) or code[target - 1] != JUMP:
        return False
    back = code[target - 2] if code[target - 3] == PUSH0 + 1 else -1
    if code[target - 4] == PUSH0 + 2:
        back = code[target - 3] * 256 + code[target - 2]
    # A call to a function that fails, such as a panic, is a jump back too.
    return bool(0 <= back <= at and at - back < _LONGEST_LOOP_TEST and target - at > 12)


@kernel(_nrt=False)
def _branch(m: Machine, node: int, at: int, condition: Word, height: int, copy: int) -> None:
    """`copy` is the row of a word that is true when the condition is, or minus one that is not."""
    target = m.stack[height + INPUTS[m.code[at]] - 1, 0]
    truth = int(condition.constant != 0) if 0 <= condition.constant < BIG else -1
    if abs(condition.tag) == w.DECIDED:
        truth = int(condition.tag > 0)
    elif condition.origin & ~(w.SELECTOR | w.INPUT_SIZE) and abs(condition.tag) != w.NO_VALUE:
        report(m, node, w.BRANCH, at, varying(0), condition)
    entry = m.nodes[node, ENTRY]
    dispatching = entry == w.FALLBACK or entry >= w.JUMP_TABLE
    decides = abs(copy) == height - 1 and abs(condition.tag) not in (w.NO_VALUE, w.NO_INPUT)
    # The way queued last is followed first. A loop fills the memory that is read after it.
    leaves_loop, heap = _leaves_loop(m.code, at, target), m.stack[HEAP, 4]
    for way in (TAKEN, NOT_TAKEN) if leaves_loop else (NOT_TAKEN, TAKEN):
        m.stack[HEAP, 4] = m.nodes[node, CONTEXT] << 16 if leaves_loop and way == TAKEN else heap
        if truth == int(way != TAKEN):
            continue
        if decides and m.stack[height - 1, 5] < w.SELECTOR_MATCH:
            m.stack[height - 1, 5] = w.DECIDED if (copy > 0) == (way == TAKEN) else -w.DECIDED
        tag = max(0, condition.tag if way == TAKEN else -condition.tag)
        into = condition.base + 1 if tag == w.SELECTOR_MATCH and dispatching else entry
        start = target if way == TAKEN else at + 1
        known = way == NOT_TAKEN or (0 <= target < len(m.is_target) and m.is_target[target])
        tabled = not known and target == VARYING and entry == w.FALLBACK and len(m.table_targets)
        for number in range(len(m.table_targets) if tabled else int(known)):
            if tabled:
                start = m.table_targets[number]
                into = w.JUMP_TABLE + start
            if m.used[STEPS_LEFT] > 0:
                _follow(m, node, way, start, into, height, _PROOFS[tag])
        if not known and not tabled:
            m.nodes[node, FAILS] = 1
            m.used[LOST] |= int(target == VARYING)
            m.used[CUT_OFF] |= int(len(m.is_target) <= target < 1 << 16)


@kernel(_nrt=False)
def _run_block(m: Machine, node: int) -> None:
    code, stack = m.code, m.stack
    at = start = m.nodes[node, START]
    height = m.nodes[node, HEIGHT]
    for row in range(height):
        put(stack, row, get(m.saved, m.nodes[node, SAVED] + row))
    copy = 0
    while True:
        op = code[at]
        after = height - INPUTS[op] + OUTPUTS[op]
        m.used[STEPS_LEFT] -= 1
        if height - INPUTS[op] < RESERVED or after > MAX_HEIGHT:
            m.nodes[node, FAILS] = 1
            return
        if PUSH0 <= op <= PUSH32:
            put(stack, height, literal(code, m.list_starts, at + 1, op - PUSH0))
            if 0 < stack[height, 0] < len(m.is_target) and m.is_target[stack[height, 0]]:
                stack[height, 5] = w.LABEL
            if op >= PUSH0 + 4 and digest(code, at + 1, 4) == _PANIC_SELECTOR:
                m.nodes[node, PANICS] = 1
            at += op - PUSH0
            copy = copy if code[at + 1] == JUMPI else 0
        elif DUP1 <= op <= DUP16:
            copy = height - INPUTS[op]
            put(stack, height, get(stack, copy))
        elif op in (JUMP, JUMPI):
            condition = get(stack, height - 2) if op == JUMPI else Word(1, 0, 0, 0, 0, 0, 0)
            _branch(m, node, at, condition, after, copy)
            return
        else:
            copy = -copy if op == ISZERO else 0
            if SWAP1 <= op <= SWAP16:
                top = get(stack, height - 1)
                put(stack, height - 1, get(stack, height - INPUTS[op]))
                put(stack, height - INPUTS[op], top)
            elif op == JUMPDEST:
                if at != start:
                    _follow(m, node, NOT_TAKEN, at, m.nodes[node, ENTRY], height, 0)
                    return
            elif ADD <= op <= CLZ and INPUTS[op] == 1:
                put(stack, after - 1, unary(op, get(stack, height - 1)))
            elif ADD <= op <= CLZ and not HALTS[op]:
                put(stack, after - 1, binary(op, get(stack, height - 1), get(stack, height - 2)))
            elif op != POP:
                result = effect(m, node, at, height)
                if HALTS[op]:
                    m.nodes[node, PANICS] |= int(op == INVALID)
                    m.nodes[node, FAILS] = 1 - _SUCCEEDS[op]
                    m.used[RUNS] |= _SUCCEEDS[op] | int(op == REVERT)
                    return
                if OUTPUTS[op]:
                    put(stack, after - 1, result)
        at += 1
        height = after


def begin(m: Machine) -> None:
    """Queue the first block. Inside `interpret`, this would have `_arrive` compiled twice."""
    for row in range(RESERVED):
        put(m.stack, row, varying(0))
    m.stack[HEAP, 0] = 0
    _arrive(m, 0, w.FALLBACK, RESERVED)


@kernel(_nrt=False)
def interpret(m: Machine) -> None:
    """Visit nodes until nothing new is learned or the steps run out."""
    while m.used[WAITING] and m.used[STEPS_LEFT] > 0:
        m.used[WAITING] -= 1
        node = m.waiting[m.used[WAITING]]
        m.nodes[node, QUEUED] = 0
        m.nodes[node, VISITS] += 1
        _run_block(m, node)
    if m.used[STEPS_LEFT] <= 0:
        m.used[INCOMPLETE] = 1
