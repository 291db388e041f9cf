"""What the data-flow analysis reports: stores, calls and branches, and the paths to them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.opcodes import bytes_of
from chainsieve.contracts.analysis.words import Word

_CALL, _STATICCALL = bytes_of("CALL STATICCALL")
_FIELDS = len(Word._fields)


class Event(NamedTuple):
    """An instruction of interest, as one public function reaches it."""

    entry: int
    proved: int
    """What every path to here has proved."""
    ever_proved: int
    """What any path has."""
    tested_origins: int
    """What the branches before it looked at."""
    tested_variables: int
    in_loop: int
    kind: int
    offset: int
    first: Word
    second: Word


class Message(NamedTuple):
    """A call to another account. The first fields are those of `Event`."""

    entry: int
    proved: int
    ever_proved: int
    tested_origins: int
    tested_variables: int
    in_loop: int
    opcode: int
    offset: int
    selector: int
    """Or `NO_DATA` or `GIVEN_DATA`."""
    target: Word
    ether: Word
    argument_fields: tuple[int, ...]

    def argument(self, number: int) -> Word:
        """One of the first four words after the selector. Number 4 merges the next four."""
        return Word._make(self.argument_fields[number * _FIELDS : (number + 1) * _FIELDS])

    def origin_of(self, number: int) -> int:
        """The same as `argument(number).origin`, and cheaper."""
        return self.argument_fields[number * _FIELDS + 1]

    @property
    def is_call(self) -> bool:
        """Whether it is a plain CALL, which can pay and change things."""
        return self.opcode == _CALL

    @property
    def is_delegated(self) -> bool:
        """Whether the target's code runs as this contract."""
        return self.opcode not in (_CALL, _STATICCALL)


class Branch(NamedTuple):
    """A test that the author wrote, with the fields of its condition's `Word`."""

    entry: int
    proved: int
    is_required: int
    """Whether one way leads only to failure, as with `require`."""
    origin: int
    variables: int
    keys: int
    base: int
    tag: int


@dataclass(frozen=True, slots=True)
class Flow:
    """What the code can do in calls that succeed."""

    events: list[Event] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)
    entries: frozenset[int] = frozenset()
    endings: frozenset[tuple[int, ...]] = frozenset()
    """Each entry that can succeed, with what every path and any path has proved by then."""
    value_tested: frozenset[int] = frozenset()
    """The entries that compare the ether received with something other than zero."""
    variables: list[int] = field(default_factory=list)
    """In the order of their bits: twice the slot, plus one for the elements of a collection."""
    runs: bool = True
    """False if every path ends in an invalid instruction or jump, as with random bytes."""
    reads_calldata: bool = False
    complete: bool = True
    """False if a limit was reached, so that some paths were not seen."""
    loses_track: bool = False
    """Whether it jumps to a place that it computes as it runs."""
    jumps_past_end: bool = False

    @property
    def selectors(self) -> list[int]:
        """Of the public functions."""
        return [entry - 1 for entry in self.entries if not w.is_fallback(entry)]
