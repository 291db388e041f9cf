"""Abstract interpretation of EVM code: the kernels behind `flow.analyse`.

A node is a basic block in one calling context, told apart by the public function and by the return
addresses on the stack. Stacks are joined where paths meet. The two scratch words of memory, where
mapping keys are hashed, are the two lowest cells of that stack. Other memory is one table in which
the latest write wins, which is near enough in depth-first order.

These kernels call each other, so they share a file (see `Kernel`).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.opcodes import (
    HALTS,
    INPUTS,
    JUMP,
    JUMPDEST,
    JUMPI,
    OPCODES,
    OUTPUTS,
    PUSH0,
    PUSH32,
)
from chainsieve.contracts.analysis.words import BIG, VARYING, Word
from chainsieve.kernels import kernel

Ints = NDArray[np.int64]


def _bytes_of(names: str) -> list[int]:
    return [OPCODES[name] for name in names.split()]


ADD, MUL, SUB, DIV, MOD, EXP, SHL, SHR = _bytes_of("ADD MUL SUB DIV MOD EXP SHL SHR")
LT, GT, EQ, ISZERO, AND, OR, XOR, CLZ = _bytes_of("LT GT EQ ISZERO AND OR XOR CLZ")
POP, DUP1, DUP16, SWAP1, SWAP16 = _bytes_of("POP DUP1 DUP16 SWAP1 SWAP16")
MLOAD, MSTORE, SLOAD, SSTORE, KECCAK256 = _bytes_of("MLOAD MSTORE SLOAD SSTORE KECCAK256")
CALLVALUE, CALLDATALOAD, BALANCE, CODECOPY = _bytes_of("CALLVALUE CALLDATALOAD BALANCE CODECOPY")
CALL, CALLCODE, DELEGATECALL, RETURN = _bytes_of("CALL CALLCODE DELEGATECALL RETURN")
MCOPY, INVALID = _bytes_of("MCOPY INVALID")

_ORIGINS = np.zeros(256, np.int64)
for _names, _origin in {
    "CALLER ORIGIN": w.CALLER,
    "SELFBALANCE": w.BALANCE,
    "TIMESTAMP NUMBER": w.TIME,
    "BLOCKHASH COINBASE PREVRANDAO GASLIMIT": w.CHANCE,
    "ADDRESS": w.SELF,
    "CODESIZE": w.CODE_SIZE,
    "CALLDATASIZE": w.INPUT_SIZE,
    "CREATE CREATE2 TLOAD": w.EXTERNAL,
}.items():
    _ORIGINS[_bytes_of(_names)] = _origin

# For each instruction that fills memory with unknown bytes, which of its inputs says where.
_OVERWRITES = np.zeros(256, np.int64)
for _names, _input in {
    "CALLDATACOPY CODECOPY RETURNDATACOPY MCOPY MSTORE8": 1,
    "EXTCODECOPY": 2,
    "DELEGATECALL STATICCALL": 5,
    "CALL CALLCODE": 6,
}.items():
    _OVERWRITES[_bytes_of(_names)] = _input

_IS_PROPER_END = np.isin(np.arange(256), _bytes_of("STOP RETURN REVERT SELFDESTRUCT")).astype(int)

FIELDS = len(Word._fields)
SCRATCH = 2
MAX_HEIGHT = 1024 + SCRATCH
_MAX_RECURSION = 3
_FREE_MEMORY_POINTER = 0x40
_PANIC_SELECTOR = 0x4E487B71
_EXACT = 1 << 56
_HASH_MASK = (1 << 40) - 1
_INTO = w.INTO_LIST | w.INTO_MAP

# Columns of `nodes`, and cells of `used`.
START, ENTRY, CONTEXT, HEIGHT, SAVED, QUEUED, VISITS, PANICS, TAKEN, NOT_TAKEN = range(10)
NODES, CELLS, EDGES, EVENTS, VARIABLES, WAITING, PUT_OFF, STEPS_LEFT = range(8)
INCOMPLETE, DEPOSITS_INCOMPLETE, RUNS, READS_CALLDATA, ALLOCATES = range(8, 13)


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
    """Rows of (from, to, the fact that taking it proves)."""
    events: Ints
    """Rows of (node, visit, kind, offset) and two words."""
    variables: Ints
    """Twice the slot, plus one for the elements of the list or mapping there."""
    memory_keys: Ints
    memory: Ints
    used: Ints


@kernel(_nrt=False)
def _get(cells: Ints, row: int) -> Word:
    c = cells
    return Word(c[row, 0], c[row, 1], c[row, 2], c[row, 3], c[row, 4], c[row, 5], c[row, 6])


@kernel(_nrt=False)
def _put(cells: Ints, row: int, word: Word) -> None:
    for field in range(FIELDS):
        cells[row, field] = word[field]


@kernel(_nrt=False)
def _varying(origin: int) -> Word:
    return Word(VARYING, origin, 0, 0, 0, 0, 0)


@kernel(_nrt=False)
def _mix(seed: int, number: int) -> int:
    mixed = (seed * 1_000_003 + (number & _HASH_MASK) * 8191 + (number >> 40) + 1) & _HASH_MASK
    return mixed ^ (mixed >> 19)


@kernel(_nrt=False)
def digest(code: Ints, start: int, width: int) -> int:
    """A number as `Word.constant` holds it. Adding a little to it adds that to its digest."""
    high = low = 0
    for k in range(start, start + width):
        if low >> 48:  # The top byte is about to be shifted out.
            high = (high * 257 + (low >> 48)) % 16_777_213 + 1
        low = (low & ((1 << 48) - 1)) << 8 | code[k]
    return BIG | high << 32 | low & 0xFFFFFFFF if high else low


@kernel(_nrt=False)
def _literal(code: Ints, list_starts: Ints, start: int, width: int) -> Word:
    if width == 32 and code[start] == 0:
        # An immutable: zero in creation code and filled in later. Both must read the same.
        return _varying(0)
    constant = digest(code, start, width)
    if width >= 31:
        low, high = 0, len(list_starts) - 1
        while low < high:
            middle = (low + high) // 2
            if list_starts[middle, 0] < constant >> 16:
                low = middle + 1
            else:
                high = middle
        if list_starts[low, 0] == constant >> 16:  # The optimiser hashed a list's slot for us.
            return Word(VARYING, w.INTO_LIST, 0, 0, list_starts[low, 1], 0, 0)
    return Word(constant, 0, 0, 0, constant, 0, 0)


@kernel(_nrt=False)
def _fold(op: int, a: int, b: int) -> int:
    if op == ADD and min(a, b) < 1 << 32:
        return a + b
    if max(a, b) >= BIG:
        return min(a, b) if op == AND and min(a, b) < 1 << 32 else VARYING
    if op == SUB and a >= b:
        return a - b
    if op == MUL and a < _EXACT // max(b, 1):
        return a * b
    if op == DIV and b > 0:
        return a // b
    if op == SHL and a < 56 and b < _EXACT >> a:
        return b << a
    if op == SHR:
        return b >> min(a, 63)
    if op == EXP and b == 0:
        return 1
    if op == AND:
        return a & b
    if op == OR:
        return a | b
    if op == EQ:
        return int(a == b)
    if op in (LT, GT):
        return int(a < b if op == LT else a > b)
    return VARYING


@kernel(_nrt=False)
def _is_plain(word: Word) -> bool:
    return word.origin == 0 and word.tag != w.POINTER


@kernel(_nrt=False)
def _scale(factor: Word) -> tuple[bool, int]:
    """Whether this factor changes an amount, unlike one that packs a slot, and its gain."""
    if not _is_plain(factor):
        return True, 0
    if factor.constant <= 1 or factor.constant >= BIG:
        return False, 0
    if factor.constant >= 256 and factor.constant & (factor.constant - 1) == 0:
        return False, 0
    return True, int(w.GAIN_UNIT * math.log(factor.constant))


@kernel(_nrt=False)
def _summed_gain(a: Word, b: Word, sign: int) -> int:
    same_source = a.origin & b.origin & w.VALUE or (a.variables and a.variables == b.variables)
    if same_source and abs(a.gain - b.gain) < 20 * w.GAIN_UNIT:
        ratio = 1 + sign * math.exp((b.gain - a.gain) / w.GAIN_UNIT)
        return a.gain + int(w.GAIN_UNIT * math.log(ratio)) if ratio > 0 else 0
    if sign > 0 and not a.origin & w.VALUE and (b.origin & w.VALUE or a.gain == 0):
        return b.gain
    return a.gain


@kernel(_nrt=False)
def _equality_proves(a: Word, b: Word) -> int:
    if a.origin & w.SELECTOR and 0 <= b.constant < 1 << 32:
        return w.SELECTOR_MATCH
    if a.tag == -w.NO_VALUE and b.constant == 0:
        return w.NO_VALUE
    if a.origin == w.CALLER and b.constant != 0 and b.origin & ~(w.SCALAR | w.SELF) == 0:
        return w.OWNER_ONLY
    return 0


@kernel(_nrt=False)
def _binary(op: int, a: Word, b: Word) -> Word:
    """The result of an arithmetic, comparing or bitwise instruction; `a` was on top."""
    if a.constant >= 0 and b.constant >= 0:
        constant = _fold(op, a.constant, b.constant)
        # Pointers to internal functions are masked before the jump.
        tag = w.LABEL if op == AND and w.LABEL in (a.tag, b.tag) else 0
        return Word(constant, 0, 0, 0, max(constant, 0), tag, 0)
    if op == AND and a.tag == w.LABEL and a.constant > 0xFF and _is_plain(b):
        return a  # The same, with a mask too wide to be computed here.
    origin = (a.origin | b.origin) & ~_INTO
    base = tag = gain = 0
    if op == ADD:
        if b.origin & _INTO or b.tag == w.POINTER:
            a, b = b, a
        if a.origin & _INTO:
            origin, base = origin | a.origin, a.base
        elif a.tag == w.POINTER:
            base, tag = a.base + (max(b.constant, 0) & 0xFFFF), w.POINTER
        else:
            base, gain = (a.base + b.base) & (2 * BIG - 1), _summed_gain(a, b, 1)
            origin |= w.STEPPED if a.constant == 1 or b.constant == 1 else 0
    elif op in (MUL, DIV):
        if op == MUL and _is_plain(a):
            a, b = b, a
        scales, change = _scale(b)
        gain = a.gain + (change + b.gain) * (1 if op == MUL else -1)
        if scales and not origin & w.SELECTOR:
            origin |= w.MULTIPLIED if op == MUL else w.DIVIDED
    elif op in (SHL, SHR):
        gain = b.gain
        if 0 < a.constant < 8:
            gain += int(w.GAIN_UNIT * math.log(2) * a.constant) * (1 if op == SHL else -1)
            origin |= w.MULTIPLIED if op == SHL else w.DIVIDED
    elif op in (EQ, XOR, SUB):
        tag = max(_equality_proves(a, b), _equality_proves(b, a)) * (1 if op == EQ else -1)
        if abs(tag) == w.SELECTOR_MATCH:
            base = max(a.constant, b.constant)
        elif op == SUB:
            origin, base = origin | w.SUBTRACTED | a.origin & _INTO, a.base
            gain = _summed_gain(a, b, -1)
    elif op in (GT, LT):
        larger, smaller = (a, b) if op == GT else (b, a)
        tag = larger.tag if larger.tag == -w.NO_VALUE and smaller.constant == 0 else 0
    elif op in (AND, OR):
        if _is_plain(a):
            a, b = b, a
        gain = a.gain + b.gain
        for side in (a, b):
            keeps = 0 < side.tag <= w.SELECTOR_MATCH if op == AND else side.tag < 0
            if keeps:
                base, tag = side.base, side.tag
    elif op == MOD and origin & w.HASHED:
        origin |= w.CHANCE
    if not a.origin | b.origin:
        origin = 0  # Masks and loop counters, which optimisers compute in many ways.
    return Word(VARYING, origin, a.variables | b.variables, a.keys | b.keys, base, tag, gain)


@kernel(_nrt=False)
def _unary(op: int, a: Word) -> Word:
    if op == ISZERO and a.constant >= 0:
        return Word(int(a.constant == 0), 0, 0, 0, 0, 0, 0)
    tag = -a.tag if op == ISZERO and abs(a.tag) <= w.SELECTOR_MATCH else 0
    return Word(VARYING, a.origin, a.variables, a.keys, a.base if tag else 0, tag, 0)


@kernel(_nrt=False)
def _stored_at(variables: Ints, used: Ints, address: Word) -> Word:
    """The word that a load from this storage address gives."""
    found = address.origin
    if address.constant >= 0:
        origin = w.SCALAR
    else:
        origin = w.MAPPED if found & w.INTO_MAP else w.LISTED
        origin |= found & (w.BY_CALLER | w.BY_INPUT | w.CHANCE)
        origin |= w.BY_CALLER if found & w.CALLER else 0
        origin |= w.BY_INPUT if found & (w.INPUT | w.EXTERNAL | w.HASHED) else 0
        origin |= w.BY_ELEMENT if found & w.ELEMENT else 0
        origin |= w.BY_FRACTION if found & w.DIVIDED else 0
    name = 2 * address.base + int(address.constant < 0)
    index = 0
    while index < used[VARIABLES] and variables[index] != name:
        index += 1
    if index == used[VARIABLES] < len(variables):
        variables[index] = name
        used[VARIABLES] += 1
    bit = 1 << index % w.VARIABLE_BITS
    return Word(VARYING, origin, bit, address.variables | address.keys, 0, 0, 0)


@kernel(_nrt=False)
def _memory_key(entry: int, address: Word, offset: int) -> int:
    if address.constant < 0 and address.base == 0:
        return 0
    return _mix(_mix(1, entry), address.base + offset) + 1


@kernel(_nrt=False)
def _read_memory(m: Machine, entry: int, address: Word, offset: int) -> Word:
    if address.constant >= 0 and address.constant + offset in (0, 32):
        return _get(m.stack, (address.constant + offset) // 32)
    key = _memory_key(entry, address, offset)
    if key == 0 or m.memory_keys[key % len(m.memory_keys)] != key:
        return _varying(w.EXTERNAL)
    held = _get(m.memory, key % len(m.memory_keys))
    # This memory is not joined where paths meet, so its constants must not decide a branch.
    tag = 0 if held.tag == w.LABEL else held.tag
    return Word(VARYING, held.origin, held.variables, held.keys, held.base, tag, held.gain)


@kernel(_nrt=False)
def _write_memory(m: Machine, entry: int, address: Word, word: Word) -> None:
    if address.constant in (0, 32):
        _put(m.stack, address.constant // 32, word)
    elif 0 < address.constant < 32 * SCRATCH:
        _put(m.stack, 1, _varying(0))
        if address.constant < 32:  # Early Vyper shifts the selector into place this way.
            _put(m.stack, 0, _varying(word.origin & w.SELECTOR))
    else:
        key = _memory_key(entry, address, 0)
        m.memory_keys[key % len(m.memory_keys)] = key
        _put(m.memory, key % len(m.memory_keys), word)


@kernel(_nrt=False)
def _hash(m: Machine, entry: int, address: Word, size: int) -> Word:
    if address.constant < 0 or size not in (32, 64):
        return _varying(w.HASHED)
    slot = _read_memory(m, entry, address, size - 32)
    key = _read_memory(m, entry, address, 0)
    # Solidity hashes the key and then the slot; Vyper, the slot and then the key.
    if not slot.origin & _INTO and (key.origin & _INTO or (_is_plain(key) and slot.origin)):
        slot, key = key, slot
    origin = slot.origin | key.origin | (w.INTO_LIST if size == 32 else w.INTO_MAP)
    variables = slot.variables | key.variables
    return Word(VARYING, origin, variables, slot.keys | key.keys, slot.base, 0, 0)


@kernel(_nrt=False)
def _report(m: Machine, node: int, kind: int, at: int, first: Word, second: Word) -> None:
    row = m.used[EVENTS]
    if row == len(m.events):
        m.used[INCOMPLETE] = 1
        return
    m.used[EVENTS] += 1
    for column, number in enumerate((node, m.nodes[node, VISITS], kind, at)):
        m.events[row, column] = number
    for field in range(FIELDS):
        m.events[row, 4 + field] = first[field]
        m.events[row, 4 + FIELDS + field] = second[field]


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
        if saved[cell, 5] not in (stack[row, 5], 0):
            saved[cell, 5] = 0
            changed = True
    return changed


@kernel(_nrt=False)
def _arrive(m: Machine, start: int, entry: int, height: int) -> int:
    """The node for this block and stack, queued if it has news. -1 if the path is given up."""
    used, nodes, stack = m.used, m.nodes, m.stack
    used[STEPS_LEFT] -= height
    context = _mix(_mix(_mix(height, start), entry), height)
    innermost = repeats = 0
    for row in range(height - 1, SCRATCH - 1, -1):
        if stack[row, 5] == w.LABEL:
            context = _mix(context, stack[row, 0] * 2048 + row)
            if innermost == 0 and stack[row, 0] % 32:  # Offsets into memory can pass for labels.
                innermost = stack[row, 0]
            repeats += stack[row, 0] == innermost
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
        for column, number in enumerate((start, entry, context, height, first, 0, 0, 0, -1, -1)):
            nodes[node, column] = number
        for row in range(height):
            _put(m.saved, first + row, _get(stack, row))
    elif not _join(m.saved, nodes[node, SAVED], stack, height) or nodes[node, QUEUED]:
        return node
    nodes[node, QUEUED] = 1
    m.waiting[used[WAITING]] = node
    used[WAITING] += 1
    return node


@kernel(_nrt=False)
def _follow(
    m: Machine, node: int, way: int, start: int, entry: int, height: int, fact: int
) -> None:
    known = m.used[NODES]
    target = _arrive(m, start, entry, height)
    if target < 0:
        return
    if target == known and fact == w.NO_VALUE and m.used[PUT_OFF] >= 0:
        m.used[WAITING] -= 1
        m.used[PUT_OFF] += 1
        m.waiting[len(m.waiting) - m.used[PUT_OFF]] = target
    last = m.nodes[node, way]
    if last >= 0 and m.edges[last, 1] == target:
        m.edges[last, 2] &= fact
    elif m.used[EDGES] == len(m.edges):
        m.used[INCOMPLETE] = 1
    else:
        row = m.nodes[node, way] = m.used[EDGES]
        m.edges[row, 0], m.edges[row, 1], m.edges[row, 2] = node, target, fact
        m.used[EDGES] += 1


@kernel(_nrt=False)
def _branch(m: Machine, node: int, at: int, target: int, condition: Word, height: int) -> None:
    if condition.origin & ~(w.SELECTOR | w.INPUT_SIZE) and abs(condition.tag) != w.NO_VALUE:
        _report(m, node, w.BRANCH, at, _varying(0), condition)
    entry = m.nodes[node, ENTRY]
    dispatching = entry == w.FALLBACK or entry >= w.JUMP_TABLE
    for way in (NOT_TAKEN, TAKEN):
        if 0 <= condition.constant < BIG and (condition.constant != 0) != (way == TAKEN):
            continue
        fact = max(0, condition.tag if way == TAKEN else -condition.tag)
        into = condition.base + 1 if fact == w.SELECTOR_MATCH and dispatching else entry
        fact = fact if fact < w.SELECTOR_MATCH else 0
        start = target if way == TAKEN else at + 1
        if way == NOT_TAKEN or (0 <= target < len(m.is_target) and m.is_target[target]):
            _follow(m, node, way, start, into, height, fact)
        elif target == VARYING and entry == w.FALLBACK:
            for start in m.table_targets:
                if m.used[STEPS_LEFT] > 0:
                    _follow(m, node, way, start, w.JUMP_TABLE + start, height, fact)


@kernel(_nrt=False)
def _effect(m: Machine, node: int, at: int, height: int) -> Word:
    """Carry out an instruction that touches memory, storage or the outside. Gives its result."""
    op, entry = m.code[at], m.nodes[node, ENTRY]
    a, b = _get(m.stack, height - 1), _get(m.stack, height - 2)
    if op == MLOAD:
        site = _mix(m.nodes[node, CONTEXT], at) << 16
        fresh = a.constant == _FREE_MEMORY_POINTER and m.used[ALLOCATES]
        return Word(VARYING, 0, 0, 0, site, w.POINTER, 0) if fresh else _read_memory(m, entry, a, 0)
    if op == SLOAD:
        return _stored_at(m.variables, m.used, a)
    if op == KECCAK256:
        return _hash(m, entry, a, b.constant)
    if op == CALLVALUE:
        return Word(VARYING, w.VALUE, 0, 0, 0, -w.NO_VALUE, 0)
    if op == CALLDATALOAD:
        m.used[READS_CALLDATA] = 1
        return _varying(w.SELECTOR if a.constant == 0 else w.INPUT)
    if op == BALANCE:
        return _varying(w.BALANCE if a.origin & w.SELF else w.EXTERNAL)
    if op == MSTORE:
        # Solidity starts by setting up its allocator. To Vyper that word is an ordinary variable.
        if a.constant == _FREE_MEMORY_POINTER and entry == w.FALLBACK and b.constant >= 0x60:
            m.used[ALLOCATES] = 1
        _write_memory(m, entry, a, b)
    elif op == SSTORE:
        _report(m, node, w.STORE, at, _stored_at(m.variables, m.used, a), b)
    elif op == CALL:
        _report(m, node, w.CALL, at, b, _get(m.stack, height - 3))
    elif op in (DELEGATECALL, CALLCODE):
        _report(m, node, w.DELEGATE, at, b, _get(m.stack, height - INPUTS[op] + 2))
    elif op == RETURN and not w.FALLBACK < entry < w.JUMP_TABLE:
        _report(m, node, w.RETURN, at, a, b)
    if (
        op == MCOPY
        and min(a.constant, b.constant) >= 0
        and m.stack[height - 3, 0] in (32, 64, 96, 128)
    ):
        for offset in range(0, m.stack[height - 3, 0], 32):  # Vyper moves small structs this way.
            to = Word(a.constant + offset, 0, 0, 0, a.constant + offset, 0, 0)
            _write_memory(m, entry, to, _read_memory(m, entry, b, offset))
    elif _OVERWRITES[op]:
        filling = _varying(w.INPUT if op < CODECOPY else w.EXTERNAL)
        if op == CODECOPY and b.constant >= 0:
            size = _get(m.stack, height - 3)
            _report(m, node, w.COPY_CODE, at, b, size)
            if size.constant == 32:  # Long constants and Vyper's immutables lie behind the code.
                filling = _literal(m.code, m.list_starts, min(b.constant, len(m.is_target)), 32)
        where = _get(m.stack, height - _OVERWRITES[op])
        if op < CALL or m.stack[height - _OVERWRITES[op] - 1, 0] != 0:
            _write_memory(m, entry, where, filling)
    return _varying(_ORIGINS[op])


@kernel(_nrt=False)
def _run_block(m: Machine, node: int) -> None:
    code, stack = m.code, m.stack
    at = start = m.nodes[node, START]
    height = m.nodes[node, HEIGHT]
    for row in range(height):
        _put(stack, row, _get(m.saved, m.nodes[node, SAVED] + row))
    while True:
        op = code[at]
        after = height - INPUTS[op] + OUTPUTS[op]
        m.used[STEPS_LEFT] -= 1
        if height - INPUTS[op] < SCRATCH or after > MAX_HEIGHT:
            return
        if PUSH0 <= op <= PUSH32:
            _put(stack, height, _literal(code, m.list_starts, at + 1, op - PUSH0))
            if 0 < stack[height, 0] < len(m.is_target) and m.is_target[stack[height, 0]]:
                stack[height, 5] = w.LABEL
            if op >= PUSH0 + 4 and digest(code, at + 1, 4) == _PANIC_SELECTOR:
                m.nodes[node, PANICS] = 1
            at += op - PUSH0
        elif DUP1 <= op <= DUP16:
            _put(stack, height, _get(stack, height - INPUTS[op]))
        elif SWAP1 <= op <= SWAP16:
            top = _get(stack, height - 1)
            _put(stack, height - 1, _get(stack, height - INPUTS[op]))
            _put(stack, height - INPUTS[op], top)
        elif op == JUMPDEST:
            if at != start:
                _follow(m, node, NOT_TAKEN, at, m.nodes[node, ENTRY], height, 0)
                return
        elif op in (JUMP, JUMPI):
            condition = _get(stack, height - 2) if op == JUMPI else Word(1, 0, 0, 0, 0, 0, 0)
            _branch(m, node, at, stack[height - 1, 0], condition, after)
            return
        elif ADD <= op <= CLZ and INPUTS[op] == 1:
            _put(stack, after - 1, _unary(op, _get(stack, height - 1)))
        elif ADD <= op <= CLZ and not HALTS[op]:
            _put(stack, after - 1, _binary(op, _get(stack, height - 1), _get(stack, height - 2)))
        elif op != POP:
            result = _effect(m, node, at, height)
            if HALTS[op]:
                m.nodes[node, PANICS] |= int(op == INVALID)
                m.used[RUNS] |= _IS_PROPER_END[op]
                return
            if OUTPUTS[op]:
                _put(stack, after - 1, result)
        at += 1
        height = after


def begin(m: Machine) -> None:
    """Queue the first block. Inside `interpret`, this would have `_arrive` compiled twice."""
    for row in range(SCRATCH):
        _put(m.stack, row, _varying(0))
    _arrive(m, 0, w.FALLBACK, SCRATCH)


@kernel(_nrt=False)
def interpret(m: Machine) -> None:
    """Visit nodes until nothing new is learned or the steps run out.

    Paths that refuse ether are put off to the end, so that a limit cuts them short first.
    """
    for putting_off in (True, False):
        while m.used[WAITING] and m.used[STEPS_LEFT] > 0:
            m.used[WAITING] -= 1
            node = m.waiting[m.used[WAITING]]
            m.nodes[node, QUEUED] = 0
            m.nodes[node, VISITS] += 1
            _run_block(m, node)
        if m.used[WAITING]:
            m.used[INCOMPLETE] = 1
        if putting_off:
            m.used[DEPOSITS_INCOMPLETE] = m.used[INCOMPLETE]
            for row in range(len(m.waiting) - m.used[PUT_OFF], len(m.waiting)):
                m.waiting[m.used[WAITING]] = m.waiting[row]
                m.used[WAITING] += 1
            m.used[PUT_OFF] = -1
