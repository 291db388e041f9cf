"""What the data-flow analysis knows about one stack word, and the events that it reports.

The kernels in `interpreter` freeze these numbers when compiled, and Numba watches only their own
file: after changing one here, touch that file.
"""

from typing import NamedTuple


class Word(NamedTuple):
    constant: int
    """The value if it is below `BIG`, a digest from `BIG` up if it is larger, or `VARYING`."""
    origin: int
    """The flags below: what the value was computed from, and how."""
    variables: int
    """One bit for each storage variable that the value was read from."""
    keys: int
    """The variables that chose which element was read."""
    base: int
    """The constant part of an address in storage or memory."""
    tag: int
    """One of the tags below, or 0."""
    gain: int
    """1000 ln(factor), for the constant factor by which the source was multiplied."""


VARYING = -1
BIG = 1 << 60
GAIN_UNIT = 1000
VARIABLE_BITS = 62

# Sources.
CALLER = 1 << 0
VALUE = 1 << 1
INPUT = 1 << 2
SELECTOR = 1 << 3
BALANCE = 1 << 4
TIME = 1 << 5
CHANCE = 1 << 6
"""A block hash or another stand-in for a random number."""
EXTERNAL = 1 << 7
"""Another contract's answer, or memory that the analysis did not see written."""
SELF = 1 << 8
CODE_SIZE = 1 << 9
HASHED = 1 << 10
INPUT_SIZE = 1 << 15
# Operations.
MULTIPLIED = 1 << 11
DIVIDED = 1 << 12
SUBTRACTED = 1 << 13
STEPPED = 1 << 14
"""One was added."""
# How a stored value was found.
SCALAR = 1 << 16
LISTED = 1 << 17
MAPPED = 1 << 18
BY_CALLER = 1 << 19
BY_INPUT = 1 << 20
BY_ELEMENT = 1 << 21
"""Its index or key was itself an element: a link was followed."""
BY_FRACTION = 1 << 22
# What a storage address points into.
INTO_LIST = 1 << 23
INTO_MAP = 1 << 24

ELEMENT = LISTED | MAPPED
STORED = SCALAR | ELEMENT
SCALED = MULTIPLIED | DIVIDED

# Tags. The first three are facts: a word so tagged proves the fact by being non-zero, and with
# the tag negated by being zero. The first two are also flags of a path.
NO_VALUE = 1
OWNER_ONLY = 2
SELECTOR_MATCH = 3
LABEL = 4
POINTER = 5

# Kinds of event, with the meaning of their two words.
STORE = 0  # the place written, the value
CALL = 1  # recipient, ether sent
DELEGATE = 2  # target, size of the call's data
COPY_CODE = 3  # offset in the code, size
RETURN = 4  # offset in memory, size
BRANCH = 5  # nothing, the condition

FALLBACK = 0
"""The entry of code that runs when no selector matched. A function's is its selector plus one."""
JUMP_TABLE = 1 << 33
"""Entries from here up were reached through a table, whose selector is not known."""


def is_fallback(entry: int) -> bool:
    """Whether no selector is known to have matched."""
    return not FALLBACK < entry < JUMP_TABLE
