"""What the data-flow analysis knows about one stack word, and the events that it reports."""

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
    """The constant part of an address in storage or memory, or what the tag says."""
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

FINGERPRINTED = (1 << 25) - 1
"""Stored models hash the flags above, so those keep their numbers."""

ENVIRONMENT = 1 << 25
"""Coinbase, gas price, base fee, prevrandao or gas limit: a simulation makes these up."""
GAS_LEFT = 1 << 26
OWN_TOKENS = 1 << 27
"""A token's answer to `balanceOf(this)`."""
THEIR_TOKENS = 1 << 28
"""A token's answer about someone else's balance or allowance."""
SIGNER = 1 << 29
"""The result of checking a signature."""
ANSWER = 1 << 30
"""What a call returned."""
TRANSIENT = 1 << 31
HASHED_CALLER = 1 << 32
BY_STATE = 1 << 33
"""Divided by something that varies, as a share of a pool is."""
ACCRUED = 1 << 34
"""The clock was multiplied by something that varies."""
PRICED = 1 << 35
"""The contract's balance of a token was a factor."""

ARGUMENT_SHIFT, KEY_SHIFT, ARGUMENT_COUNT = 40, 50, 9
ARGUMENTS = (1 << ARGUMENT_COUNT) - 1 << ARGUMENT_SHIFT
"""One flag for each of the function's first words of input, and the last for all the rest."""
KEY_ARGUMENTS = (1 << ARGUMENT_COUNT) - 1 << KEY_SHIFT
"""The same, for the input that chose a stored element."""

ELEMENT = LISTED | MAPPED
STORED = SCALAR | ELEMENT
SCALED = MULTIPLIED | DIVIDED
INTO = INTO_LIST | INTO_MAP

# Tags. A word with one of the first group proves something by being non-zero, or with the tag
# negated by being zero. Each proof is also a flag of a path: see `proof`.
NO_VALUE = 1
NO_INPUT = 2
IS_OWNER = 3
"""The caller is the address in a storage variable."""
IS_FIXED = 4
"""The caller is an address in the code, whose digest is the word's `base`."""
IS_SELF = 5
HAS_ROLE = 6
"""The caller has an entry in a mapping."""
IS_CONCERNED = 7
"""The caller is an account that the input names, or holds or may use what it names."""
IS_VOUCHED_FOR = 8
"""Another contract named or accepted the caller."""
IS_EXPECTED = 9
"""The caller's address was computed, as that of a pool that calls back is."""
DECIDED = 10
"""A branch has just shown the word to be non-zero. This keeps apart the ways through `a && b`."""
SELECTOR_MATCH = 11
# The others say what the word is.
LABEL = 12
POINTER = 13
ADDRESS = 14
"""An address in the code, whose digest is the word's `base`."""
MESSAGE = 15
"""A call's selector, which is the word's `base` and begins `gain` bytes into it."""


def proof(*tags: int) -> int:
    """The flags of a path on which these tags were proved."""
    return sum(1 << tag - 1 for tag in tags)


CHECKED = proof(DECIDED)
"""Proved with each test of the caller, so that it holds where either of two tests will do."""
OWNER_ONLY = proof(SELECTOR_MATCH)
"""Proved with `IS_OWNER`, `IS_FIXED` and `IS_SELF`."""
NO_DEPOSIT = proof(NO_VALUE) | OWNER_ONLY

# Kinds of event, with the meaning of their two words.
STORE = 0  # the place written, the value
CALL = 1  # recipient, ether sent
DELEGATE = 2  # target, size of the call's data
COPY_CODE = 3  # offset in the code, size
RETURN = 4  # offset in memory, size
BRANCH = 5  # nothing, the condition
LOG = 6  # the first topic, everything else that is logged
DESTROY = 7  # the heir, nothing
CREATE = 8  # nothing, ether sent
RESULT = 9  # nothing, the first word that a function returns

FALLBACK = 0
"""The entry of code that runs when no selector matched. A function's is its selector plus one."""
JUMP_TABLE = 1 << 33
"""Entries from here up were reached through a table, whose selector is not known."""

SMALLEST_SELECTOR = 1 << 16
"""A smaller number in its place is more likely something else."""
# In place of a call's selector.
NO_DATA = -1
"""The call has no data, or none that the analysis could read."""
GIVEN_DATA = -2
"""The data comes from the input or from storage, and so could be anything."""


def is_fallback(entry: int) -> bool:
    """Whether no selector is known to have matched."""
    return not FALLBACK < entry < JUMP_TABLE
