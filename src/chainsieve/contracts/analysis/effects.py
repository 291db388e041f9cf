"""Kernels: the instructions that touch memory, storage or other contracts."""

import numpy as np

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.arithmetic import literal
from chainsieve.contracts.analysis.machine import (
    ALLOCATES,
    CONTEXT,
    ENTRY,
    EVENTS,
    FIELDS,
    HEAP,
    INCOMPLETE,
    MESSAGES,
    READS_CALLDATA,
    VISITS,
    Ints,
    Machine,
    get,
    merged,
    mix,
    put_at,
    varying,
)
from chainsieve.contracts.analysis.memory import (
    hash_of,
    load,
    load_all,
    place_of,
    store,
    stored_at,
    written,
)
from chainsieve.contracts.analysis.opcodes import INPUTS, bytes_of
from chainsieve.contracts.analysis.signatures import ALLOWANCE, BALANCE_OF, IS_VALID_SIGNATURE
from chainsieve.contracts.analysis.words import VARYING, Word
from chainsieve.kernels import kernel

MLOAD, MSTORE, MSTORE8, MCOPY, KECCAK256 = bytes_of("MLOAD MSTORE MSTORE8 MCOPY KECCAK256")
SLOAD, SSTORE, LOG0, LOG4, BALANCE = bytes_of("SLOAD SSTORE LOG0 LOG4 BALANCE")
CALLVALUE, CALLDATALOAD = bytes_of("CALLVALUE CALLDATALOAD")
CALLDATASIZE, CALLDATACOPY = bytes_of("CALLDATASIZE CALLDATACOPY")
CODECOPY, EXTCODECOPY, RETURNDATACOPY = bytes_of("CODECOPY EXTCODECOPY RETURNDATACOPY")
CALL, CALLCODE, DELEGATECALL, STATICCALL = bytes_of("CALL CALLCODE DELEGATECALL STATICCALL")
RETURN, CREATE, CREATE2, SELFDESTRUCT = bytes_of("RETURN CREATE CREATE2 SELFDESTRUCT")

_ORIGINS = np.zeros(256, np.int64)
for _names, _origin in {
    "CALLER ORIGIN": w.CALLER,
    "SELFBALANCE": w.BALANCE,
    "TIMESTAMP NUMBER": w.TIME,
    "BLOCKHASH": w.CHANCE,
    "COINBASE PREVRANDAO GASLIMIT": w.CHANCE | w.ENVIRONMENT,
    "GASPRICE BASEFEE": w.ENVIRONMENT,
    "GAS": w.GAS_LEFT,
    "ADDRESS": w.SELF,
    "CODESIZE": w.CODE_SIZE,
    "CREATE CREATE2": w.EXTERNAL,
    "TLOAD": w.EXTERNAL | w.TRANSIENT,
}.items():
    _ORIGINS[bytes_of(_names)] = _origin

_FREE_MEMORY_POINTER = 0x40
_ECRECOVER = 1


@kernel(_nrt=False)
def report(m: Machine, node: int, kind: int, at: int, first: Word, second: Word) -> None:
    row = m.used[EVENTS]
    if row == len(m.events):
        m.used[INCOMPLETE] = 1
        return
    m.used[EVENTS] += 1
    for column, number in enumerate((node, m.nodes[node, VISITS], kind, at)):
        m.events[row, column] = number
    put_at(m.events, row, 4, first)
    put_at(m.events, row, 4 + FIELDS, second)


@kernel(_nrt=False)
def _find_message(memory: Ints, stack: Ints, entry: int, place: int, size: Word) -> tuple[int, int]:
    """A call's selector, and the place where its data was encoded.

    SafeERC20 and its like copy the data before they call, in loops that are hard to follow. So the
    selector that was last written on this path counts, with the arguments that lie behind it.
    """
    selector, home = stack[HEAP, 0], stack[HEAP, 6]
    stack[HEAP, 0] = 0
    if size.constant == 0:
        stack[HEAP, 0] = selector
        return w.NO_DATA, -1
    if selector > 0:
        return selector, home
    # Vyper and assembly write the selector as a number, and start the data 28 bytes into it.
    before = written(memory, stack, entry, place - 28)
    if w.SMALLEST_SELECTOR <= before.constant < 1 << 32:
        return before.constant, place
    data = written(memory, stack, entry, place)
    if data.tag == w.MESSAGE and (size.constant > 0 or size.origin & w.INPUT):
        return data.base, place
    given = w.INPUT | w.INPUT_SIZE | w.STORED
    if size.origin & given or (size.constant > 0 and data.origin & w.INPUT):
        return w.GIVEN_DATA, place - 4
    return w.NO_DATA, -1


@kernel(_nrt=False)
def _answer(op: int, target: Word, selector: int, first: Word, arguments: Word) -> Word:
    """What is known of the first word that a call returns."""
    origin, tag = w.EXTERNAL | w.ANSWER, 0
    if target.constant == _ECRECOVER or selector == IS_VALID_SIGNATURE:
        origin |= w.SIGNER
    elif selector in (BALANCE_OF, ALLOWANCE):
        origin |= w.OWN_TOKENS if first.origin == w.SELF else w.THEIR_TOKENS
    elif op == DELEGATECALL and selector > 0:  # A library computes its result from its arguments.
        return merged(varying(origin | w.MULTIPLIED), arguments)
    elif op == STATICCALL or first.origin == w.CALLER == arguments.origin:  # Old solc has none.
        origin |= w.BY_INPUT if (first.origin | target.origin) & w.INPUT else 0
        if arguments.origin & w.CALLER:
            tag = w.IS_CONCERNED if origin & w.BY_INPUT else w.IS_VOUCHED_FOR
    return Word(VARYING, origin, 0, 0, 0, tag, 0)


@kernel(_nrt=False)
def _call(m: Machine, node: int, at: int, height: int) -> Word:
    op, entry, stack, memory = m.code[at], m.nodes[node, ENTRY], m.stack, m.memory
    lowest = height - INPUTS[op]
    target, size = get(stack, height - 2), get(stack, lowest + 2)
    ether = get(stack, height - 3) if INPUTS[op] == 7 else Word(0, 0, 0, 0, 0, 0, 0)
    if op != STATICCALL:
        report(
            m, node, w.CALL if op == CALL else w.DELEGATE, at, target, ether if op == CALL else size
        )
    selector, home = _find_message(memory, stack, entry, place_of(get(stack, lowest + 3)), size)
    arguments = -1 if selector == w.NO_DATA else home + 4
    row = m.used[MESSAGES]
    if row == len(m.messages):
        m.used[INCOMPLETE] = 1
        return varying(0)
    m.used[MESSAGES] += 1
    for column, number in enumerate((node, m.nodes[node, VISITS], op, at, selector)):
        m.messages[row, column] = number
    put_at(m.messages, row, 5, target)
    put_at(m.messages, row, 5 + FIELDS, ether)
    for number in range(5):
        place = arguments + 32 * number if arguments >= 0 else -1
        if number < 4:
            word = written(memory, stack, entry, place)
        else:
            word = load_all(memory, stack, entry, place, 4)
        put_at(m.messages, row, 5 + (2 + number) * FIELDS, word)
    first = written(memory, stack, entry, arguments)
    answer = _answer(op, target, selector, first, load_all(memory, stack, entry, arguments, 3))
    if stack[lowest, 0] != 0:
        store(memory, stack, entry, place_of(get(stack, lowest + 1)), answer)
    return varying(answer.origin & w.SIGNER)


@kernel(_nrt=False)
def _store_word(m: Machine, node: int, at: int, address: Word, word: Word) -> None:
    stack, entry, place = m.stack, m.nodes[node, ENTRY], place_of(address)
    if address.constant == _FREE_MEMORY_POINTER:
        # Solidity starts by setting up its allocator. To Vyper that word is an ordinary variable.
        starts = 0x60 <= word.constant < 1 << 16
        m.used[ALLOCATES] |= int(starts and entry == w.FALLBACK)
        stack[HEAP, 4] = word.constant if starts else mix(m.nodes[node, CONTEXT], at) << 16
    elif word.tag == w.MESSAGE and place >= 0:
        is_argument = stack[HEAP, 0] > 0 and 0 < place - stack[HEAP, 6] < 1024 and place > 64
        if not is_argument:
            stack[HEAP, 0], stack[HEAP, 6] = word.base, place + word.gain
    elif word.constant == 0 and address.tag == w.POINTER and address.origin:
        return  # Padding, at the end of bytes whose length is not known.
    # Memory is not joined, so the blocks that will read interest from it must be run again.
    stack[HEAP, 3] |= word.origin & w.ACCRUED
    store(m.memory, stack, entry, place, word)


@kernel(_nrt=False)
def _copy(m: Machine, node: int, at: int, height: int) -> None:
    op, entry, stack = m.code[at], m.nodes[node, ENTRY], m.stack
    top = height - int(op == EXTCODECOPY)
    place, source, size = place_of(get(stack, top - 1)), get(stack, top - 2), get(stack, top - 3)
    for offset in range(0, size.constant if 32 < size.constant <= 128 else 1, 32):
        word = varying(w.INPUT if op == CALLDATACOPY else w.EXTERNAL)
        if op == RETURNDATACOPY and written(m.memory, stack, entry, place).origin & w.ANSWER:
            return  # A failed call's error must not hide the answer from the other branch.
        if op == MCOPY and place_of(source) >= 0:
            word = load(m.memory, stack, entry, place_of(source) + offset)
        elif op == CODECOPY and source.constant >= 0 and offset == 0:
            report(m, node, w.COPY_CODE, at, source, size)
            if size.constant == 32:  # Long constants and Vyper's immutables lie behind the code.
                word = literal(m.code, m.list_starts, min(source.constant, len(m.is_target)), 32)
        store(m.memory, stack, entry, place + offset if place >= 0 else -1, word)


@kernel(_nrt=False)
def effect(m: Machine, node: int, at: int, height: int) -> Word:
    """Carry out an instruction that touches memory, storage or the outside. Gives its result."""
    op, entry, stack = m.code[at], m.nodes[node, ENTRY], m.stack
    a, b = get(stack, height - 1), get(stack, height - 2)
    kind = -1
    if op == MLOAD:
        if a.constant == _FREE_MEMORY_POINTER and m.used[ALLOCATES]:
            return Word(VARYING, 0, 0, 0, stack[HEAP, 4], w.POINTER, 0)
        if a.origin & w.SIGNER:  # Solady finds the signer at an offset that says if there is one.
            return varying(w.EXTERNAL | w.ANSWER | w.SIGNER)
        return load(m.memory, stack, entry, place_of(a))
    if op == MSTORE:
        _store_word(m, node, at, a, b)
    elif op == KECCAK256:
        return hash_of(m.memory, stack, entry, a, b.constant)
    elif op in (SLOAD, SSTORE):
        kind, a = w.STORE, stored_at(m.variables, m.used, a)
        if op == SLOAD:
            return a
    elif op == CALLVALUE:
        return Word(VARYING, w.VALUE, 0, 0, 0, -w.NO_VALUE, 0)
    elif op == CALLDATASIZE:
        return Word(VARYING, w.INPUT_SIZE, 0, 0, 0, -w.NO_INPUT, 0)
    elif op == CALLDATALOAD:
        m.used[READS_CALLDATA] = 1
        last = w.ARGUMENT_COUNT - 1
        argument = 1 << w.ARGUMENT_SHIFT + (min(a.constant // 32, last) if a.constant > 0 else last)
        return varying(w.SELECTOR if a.constant == 0 else w.INPUT | argument)
    elif op == BALANCE:
        return varying(w.BALANCE if a.origin & w.SELF else w.EXTERNAL)
    elif op in (CALL, CALLCODE, DELEGATECALL, STATICCALL):
        return _call(m, node, at, height)
    elif op in (CALLDATACOPY, CODECOPY, EXTCODECOPY, RETURNDATACOPY, MCOPY):
        _copy(m, node, at, height)
    elif op == MSTORE8:
        store(m.memory, stack, entry, place_of(a), varying(w.EXTERNAL))
    elif LOG0 <= op <= LOG4:
        kind, b = w.LOG, load_all(m.memory, stack, entry, place_of(a), 3)
        a = get(stack, height - 3) if op > LOG0 else varying(0)
        for row in range(height - INPUTS[op], height - 3):
            b = merged(b, get(stack, row))
    elif op == SELFDESTRUCT:
        kind, b = w.DESTROY, varying(w.BALANCE)
    elif op in (CREATE, CREATE2):
        kind, a, b = w.CREATE, varying(0), a
    elif op == RETURN and not w.FALLBACK < entry < w.JUMP_TABLE:
        kind = w.RETURN
    elif op == RETURN:
        kind, b = w.RESULT, load(m.memory, stack, entry, place_of(a))
        kind, a = kind if b.variables or b.origin & w.ANSWER else -1, varying(0)
    if kind >= 0:
        report(m, node, kind, at, a, b)
    return varying(_ORIGINS[op])
