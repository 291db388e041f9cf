"""Kernels: what is known of a literal, and of the result of an instruction that only computes."""

import math

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.machine import Ints, varying
from chainsieve.contracts.analysis.opcodes import bytes_of
from chainsieve.contracts.analysis.signatures import TRANSFER, TRANSFER_FROM
from chainsieve.contracts.analysis.words import BIG, VARYING, Word
from chainsieve.kernels import kernel

ADD, MUL, SUB, DIV, MOD, EXP, SHL, SHR = bytes_of("ADD MUL SUB DIV MOD EXP SHL SHR")
LT, GT, EQ, ISZERO, AND, OR, XOR = bytes_of("LT GT EQ ISZERO AND OR XOR")

_EXACT = 1 << 56
_ALL_ONES = 0xFFFFFFFF


@kernel(_nrt=False)
def digest(code: Ints, start: int, width: int) -> int:
    """A number as `Word.constant` holds it. Adding a little to it adds that to its digest."""
    high = low = 0
    for k in range(start, start + width):
        if low >> 48:  # The top byte is about to be shifted out.
            high = (high * 257 + (low >> 48)) % 16_777_213 + 1
        low = (low & ((1 << 48) - 1)) << 8 | code[k]
    return BIG | high << 32 | low & 0xFFFFFFFF if high else low


def digest_of(number: bytes) -> int:
    """`digest`, for callers that are no kernels."""
    return digest(list(number), 0, len(number))  # type: ignore[arg-type]


_SELECTOR_UNIT = digest_of(b"\x01" + bytes(28))
_ADDRESS_MASK = digest_of(b"\xff" * 20)


@kernel(_nrt=False)
def message(selector: int, position: int) -> Word:
    """A word that holds this selector, so many bytes from its start."""
    # Masks, and short prefixes such as EIP-712's, are shifted in the same way.
    if not w.SMALLEST_SELECTOR <= selector < _ALL_ONES or selector % w.SMALLEST_SELECTOR == 0:
        return varying(0)
    return Word(VARYING, 0, 0, 0, selector, w.MESSAGE, position)


@kernel(_nrt=False)
def literal(code: Ints, list_starts: Ints, start: int, width: int) -> Word:
    constant = digest(code, start, width)
    if width < 15:
        return Word(constant, 0, 0, 0, constant, 0, 0)
    first, last = start, start + width - 1
    while first < last and code[first] == 0:
        first += 1
    while first < last and code[last] == 0:
        last -= 1
    if width == 32 and digest(code, start, 4) in (TRANSFER, TRANSFER_FROM):
        return message(digest(code, start, 4), 0)  # Perhaps a whole hash that is yet to be cut.
    if width in (16, 32) and start < last < start + 4 and code[start] != 0xFF:
        return message(digest(code, start, 4), 32 - width)
    is_address = 15 <= start + width - first <= 20 and last - first > 10
    tag = w.ADDRESS if is_address and constant != _ADDRESS_MASK else 0
    if width == 32 and code[start] == 0:
        # An immutable: zero in creation code and filled in later. Both must take the same paths.
        return Word(VARYING, 0, 0, 0, constant if tag else 0, tag, 0)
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
    return Word(constant, 0, 0, 0, constant, tag, 0)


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
    if op == EXP and a == 2 and b == 224:
        return _SELECTOR_UNIT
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
def _of_constants(op: int, a: Word, b: Word) -> Word:
    if op == SHL and b.constant <= _ALL_ONES and a.constant >= 96:
        # The optimiser moves a selector's last zero bits into the shift.
        position = 0 if a.constant >= 224 else 16
        spare = a.constant - (224 - 8 * position)
        return message(b.constant << spare if spare < 16 else 0, position)
    if op == MUL and max(a.constant, b.constant) == _SELECTOR_UNIT:
        return message(min(a.constant, b.constant), 0)
    constant = _fold(op, a.constant, b.constant)
    # Pointers to internal functions are masked before the jump.
    tag = w.LABEL if op == AND and w.LABEL in (a.tag, b.tag) else 0
    return Word(constant, 0, 0, 0, max(constant, 0), tag, 0)


@kernel(_nrt=False)
def is_plain(word: Word) -> bool:
    """Whether it was computed from the code alone."""
    return word.origin == 0 and word.tag != w.POINTER


@kernel(_nrt=False)
def _scale(factor: Word) -> tuple[bool, int]:
    """Whether this factor changes an amount, unlike one that packs a slot, and its gain."""
    if not is_plain(factor):
        return True, 0
    if factor.constant <= 1 or factor.constant >= BIG:
        return False, 0
    if factor.constant >= 256 and factor.constant & (factor.constant - 1) == 0:
        return False, 0
    return True, int(w.GAIN_UNIT * math.log(factor.constant))


@kernel(_nrt=False)
def _summed_gain(a: Word, b: Word, sign: int) -> int:
    paid = w.VALUE | w.ARGUMENTS  # An argument may be the amount of a token that is paid.
    same_source = a.origin & b.origin & paid or (a.variables and a.variables == b.variables)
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
    if b.constant == 0:
        return -a.tag if abs(a.tag) <= w.IS_EXPECTED else 0
    if b.constant == 1 and abs(a.tag) in (w.HAS_ROLE, w.IS_CONCERNED, w.IS_VOUCHED_FOR):
        return a.tag
    if not a.origin & (w.CALLER | w.HASHED_CALLER) or a.origin & (w.ELEMENT | w.SCALED):
        return 0
    if b.origin & (w.CALLER | w.SIGNER):
        return 0
    if b.origin & (w.HASHED | w.TRANSIENT):
        return w.IS_EXPECTED
    if b.origin & w.ANSWER:
        return w.IS_CONCERNED if b.origin & w.BY_INPUT else w.IS_VOUCHED_FOR
    if b.origin & (w.INPUT | w.BY_INPUT | w.EXTERNAL):
        return w.IS_CONCERNED
    if b.origin & w.STORED:
        return w.HAS_ROLE if b.origin & w.ELEMENT else w.IS_OWNER
    return w.IS_SELF if b.origin & w.SELF else w.IS_FIXED


@kernel(_nrt=False)
def binary(op: int, a: Word, b: Word) -> Word:
    """The result of an arithmetic, comparing or bitwise instruction; `a` was on top."""
    if op in (AND, OR):
        kept, other = (a, b) if a.tag in (w.ADDRESS, w.MESSAGE) else (b, a)
        masked = op == AND and is_plain(other) and other.constant != 0
        if (kept.tag == w.ADDRESS and masked) or (kept.tag == w.MESSAGE and (masked or op == OR)):
            return kept
    if a.constant >= 0 and b.constant >= 0:
        return _of_constants(op, a, b)
    if op == AND and a.tag == w.LABEL and a.constant > 0xFF and is_plain(b):
        return a  # A pointer to a function, with a mask too wide to be computed here.
    origin = (a.origin | b.origin) & ~w.INTO
    base = tag = gain = 0
    if op == ADD:
        if b.origin & w.INTO or b.tag == w.POINTER:
            a, b = b, a
        if a.origin & w.INTO:
            origin, base = origin | a.origin, a.base
        elif a.tag == w.POINTER:
            base, tag = a.base + (max(b.constant, 0) & 0xFFFF), w.POINTER
        else:
            base, gain = (a.base + b.base) & (2 * BIG - 1), _summed_gain(a, b, 1)
            origin |= w.STEPPED if a.constant == 1 or b.constant == 1 else 0
    elif op in (MUL, DIV):
        if op == MUL and is_plain(a):
            a, b = b, a
        scales, change = _scale(b)
        gain = a.gain + (change + b.gain) * (1 if op == MUL else -1)
        if scales and not origin & w.SELECTOR:
            origin |= w.MULTIPLIED if op == MUL else w.DIVIDED
            if op == DIV and b.origin & (w.STORED | w.BALANCE | w.ANSWER):
                origin |= w.BY_STATE
            if origin & w.OWN_TOKENS:
                origin |= w.PRICED
            if op == MUL and origin & w.TIME and b.origin and a.origin:
                origin |= w.ACCRUED
        elif 0 < a.tag <= w.IS_EXPECTED:  # A flag is taken out of its slot.
            tag = a.tag
    elif op in (SHL, SHR):
        gain, tag = b.gain, b.tag if 0 < b.tag <= w.IS_EXPECTED else 0
        if 0 < a.constant < 8:
            gain += int(w.GAIN_UNIT * math.log(2) * a.constant) * (1 if op == SHL else -1)
            origin |= w.MULTIPLIED if op == SHL else w.DIVIDED
    elif op in (EQ, XOR, SUB):
        tag = _equality_proves(a, b) or _equality_proves(b, a)
        tag = tag if op == EQ else -tag
        if abs(tag) == w.SELECTOR_MATCH:
            base = max(a.constant, b.constant)
        elif abs(tag) == w.IS_FIXED:
            base = a.base if a.tag == w.ADDRESS else b.base
        elif op == SUB:
            origin, base = origin | w.SUBTRACTED | a.origin & w.INTO, a.base
            gain = _summed_gain(a, b, -1)
    elif op in (GT, LT):
        larger, smaller = (a, b) if op == GT else (b, a)
        tag = larger.tag if abs(larger.tag) <= w.IS_EXPECTED and smaller.constant == 0 else 0
    elif op in (AND, OR):
        if is_plain(a):
            a, b = b, a
        gain = a.gain + b.gain
        for side in (a, b):
            keeps = 0 < side.tag <= w.SELECTOR_MATCH if op == AND else side.tag < 0
            if keeps and abs(side.tag) != w.DECIDED:
                base, tag = side.base, side.tag
        if op == OR and min(a.tag, b.tag) >= w.IS_OWNER and max(a.tag, b.tag) <= w.IS_EXPECTED:
            base, tag = a.base, a.tag  # Either of two tests of the caller, without a branch.
    elif op == MOD and origin & w.HASHED:
        origin |= w.CHANCE
    if not a.origin | b.origin:
        origin = 0  # Masks and loop counters, which optimisers compute in many ways.
    return Word(VARYING, origin, a.variables | b.variables, a.keys | b.keys, base, tag, gain)


@kernel(_nrt=False)
def unary(op: int, a: Word) -> Word:
    if op == ISZERO and a.constant >= 0:
        return Word(int(a.constant == 0), 0, 0, 0, 0, 0, 0)
    tag = -a.tag if op == ISZERO and abs(a.tag) <= w.SELECTOR_MATCH else 0
    return Word(VARYING, a.origin, a.variables, a.keys, a.base if tag else 0, tag, 0)
