"""Kernels: memory, storage addresses, and the hashes that lead from one to the other.

Memory past the scratch words is one table in which the latest write wins, which is near enough in
depth-first order. An allocation is named after the place in the code that made it.
"""

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.arithmetic import digest_of, is_plain, message
from chainsieve.contracts.analysis.machine import (
    FIELDS,
    VARIABLES,
    Ints,
    get,
    merged,
    mix,
    put,
    varying,
)
from chainsieve.contracts.analysis.signatures import TRANSFER, TRANSFER_FROM
from chainsieve.contracts.analysis.words import VARYING, Word
from chainsieve.kernels import kernel

# Solady packs an address and a slot's seed into the scratch words by writing at these offsets.
_PACKED_FIRST, _PACKED_SECOND = 0x0C, 0x2C
# Some code hashes these signatures as it runs.
_TRANSFER_TEXT, _TRANSFER_FROM_TEXT = (
    digest_of(text[:32].ljust(32, b"\0"))
    for text in (b"transfer(address,uint256)", b"transferFrom(address,address,uint256)")
)


@kernel(_nrt=False)
def place_of(address: Word) -> int:
    """Where in memory this word points, or -1 if that is not known."""
    if address.constant >= 0:
        return address.constant
    return address.base if address.base else -1


@kernel(_nrt=False)
def written(memory: Ints, stack: Ints, entry: int, place: int) -> Word:
    """The word that was last written there, with its constant."""
    if place in (0, 32):
        return get(stack, place // 32)
    key = mix(mix(1, entry), place) + 1
    if place < 0 or memory[key % len(memory), FIELDS] != key:
        return varying(w.EXTERNAL)
    return get(memory, key % len(memory))


@kernel(_nrt=False)
def load(memory: Ints, stack: Ints, entry: int, place: int) -> Word:
    held = written(memory, stack, entry, place)
    if place in (0, 32):
        return held
    # This memory is not joined where paths meet, so its constants must not decide a branch.
    tag = 0 if abs(held.tag) in (w.LABEL, w.MESSAGE, w.DECIDED) else held.tag
    return Word(VARYING, held.origin, held.variables, held.keys, held.base, tag, held.gain)


@kernel(_nrt=False)
def load_all(memory: Ints, stack: Ints, entry: int, place: int, count: int) -> Word:
    """Whatever is known of some words in a row, merged."""
    total = varying(0)
    for number in range(count if place >= 0 else 0):
        word = written(memory, stack, entry, place + 32 * number)
        if word.origin != w.EXTERNAL:
            total = merged(total, word)
    return total


@kernel(_nrt=False)
def store(memory: Ints, stack: Ints, entry: int, place: int, word: Word) -> None:
    if place in (0, 32, _PACKED_SECOND):
        put(stack, place // 32, word)
    elif place > 0:
        if place < 64 and place != _PACKED_FIRST:
            put(stack, 1, varying(0))
        if place < 32:  # Early Vyper shifts the selector into place this way.
            put(stack, 0, varying(word.origin & w.SELECTOR))
        key = mix(mix(1, entry), place) + 1
        memory[key % len(memory), FIELDS] = key
        put(memory, key % len(memory), word)


@kernel(_nrt=False)
def hash_of(memory: Ints, stack: Ints, entry: int, address: Word, size: int) -> Word:
    place = place_of(address)
    if address.constant == _PACKED_FIRST:
        slot, key = written(memory, stack, entry, place), get(stack, 0)
        key = merged(key, get(stack, 1)) if size > 32 else key
        size = 64
    elif address.constant < 0 or size not in (32, 64):
        text = written(memory, stack, entry, place).constant
        if text in (_TRANSFER_TEXT, _TRANSFER_FROM_TEXT):
            return message(TRANSFER if text == _TRANSFER_TEXT else TRANSFER_FROM, 0)
        inside = load_all(memory, stack, entry, place, 3).origin
        hashed = w.HASHED_CALLER if inside & w.CALLER else 0
        return varying(w.HASHED | hashed | inside & w.ENVIRONMENT)
    else:
        slot = load(memory, stack, entry, place + size - 32)
        key = load(memory, stack, entry, place)
    # Solidity hashes the key and then the slot; Vyper, the slot and then the key.
    if not slot.origin & w.INTO and (key.origin & w.INTO or (is_plain(key) and slot.origin)):
        slot, key = key, slot
    origin = slot.origin | key.origin | (w.INTO_LIST if size == 32 else w.INTO_MAP)
    variables = slot.variables | key.variables
    return Word(VARYING, origin, variables, slot.keys | key.keys, slot.base, 0, 0)


@kernel(_nrt=False)
def stored_at(variables: Ints, used: Ints, address: Word) -> Word:
    """The word that a load from this storage address gives."""
    found, tag = address.origin, 0
    if address.constant >= 0:
        origin = w.SCALAR
    else:
        origin = w.MAPPED if found & w.INTO_MAP else w.LISTED
        origin |= found & (w.BY_CALLER | w.BY_INPUT | w.CHANCE | w.HASHED_CALLER)
        origin |= w.BY_CALLER if found & w.CALLER else 0
        origin |= w.BY_INPUT if found & (w.INPUT | w.EXTERNAL | w.HASHED) else 0
        origin |= w.BY_ELEMENT if found & w.ELEMENT else 0
        origin |= w.BY_FRACTION if found & w.DIVIDED else 0
        origin |= (found & w.ARGUMENTS) << w.KEY_SHIFT - w.ARGUMENT_SHIFT
        if found & (w.CALLER | w.HASHED_CALLER):
            tag = w.IS_CONCERNED if found & (w.ARGUMENTS | w.ELEMENT) else w.HAS_ROLE
    name = 2 * address.base + int(address.constant < 0)
    index = 0
    while index < used[VARIABLES] and variables[index] != name:
        index += 1
    if index == used[VARIABLES] < len(variables):
        variables[index] = name
        used[VARIABLES] += 1
    bit = 1 << index % w.VARIABLE_BITS
    return Word(VARYING, origin, bit, address.variables | address.keys, 0, tag, 0)
