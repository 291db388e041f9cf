"""Who may reach a path, judged by the tests of the caller on the way to it."""

from enum import StrEnum

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.events import Branch, Event, Flow, Message


class Caller(StrEnum):
    ANYONE = "anyone"
    CONCERNED = "concerned"
    """The caller acts for itself, or for an account that allowed it."""
    CALLBACK = "callback"
    """A contract whose address is computed, such as a pool."""
    ITSELF = "itself"
    OWNER = "owner"
    FIXED = "fixed"
    ROLE = "role"
    VOUCHED = "vouched"

    @property
    def is_privileged(self) -> bool:
        return self in _PRIVILEGED

    @property
    def words(self) -> str:
        """As the subject of a sentence."""
        return _WORDS[self]


_PRIVILEGED = frozenset({Caller.OWNER, Caller.FIXED, Caller.ROLE, Caller.VOUCHED})
_WORDS = {
    Caller.ANYONE: "anyone",
    Caller.CONCERNED: "the account concerned",
    Caller.CALLBACK: "a contract that calls back",
    Caller.ITSELF: "the contract itself",
    Caller.OWNER: "the owner",
    Caller.FIXED: "a fixed address",
    Caller.ROLE: "a listed operator",
    Caller.VOUCHED: "whoever another contract names",
}
_CALLERS = {
    w.proof(w.IS_OWNER): Caller.OWNER,
    w.proof(w.IS_FIXED): Caller.FIXED,
    w.proof(w.HAS_ROLE): Caller.ROLE,
    w.proof(w.IS_VOUCHED_FOR): Caller.VOUCHED,
    w.proof(w.IS_SELF): Caller.ITSELF,
    w.proof(w.IS_EXPECTED): Caller.CALLBACK,
    w.proof(w.IS_CONCERNED): Caller.CONCERNED,
}
_ANY_TEST = sum(_CALLERS)
_ROLE, _CONCERNED = w.proof(w.HAS_ROLE), w.proof(w.IS_CONCERNED)
_NOT_A_FLAG = w.VALUE | w.TIME | w.INPUT | w.CALLER | w.STEPPED | w.SUBTRACTED | w.SCALAR | w.ANSWER


class Access:
    """The tests of the caller in one contract."""

    def __init__(self, flow: Flow) -> None:
        self._tests = [b for b in flow.branches if w.IS_OWNER <= abs(b.tag) < w.DECIDED]
        roles = [test for test in self._tests if abs(test.tag) == w.HAS_ROLE]
        joinable = _joinable(flow) if roles else 0
        self._with_roles = {
            test.entry
            for test in roles
            if test.variables & ~joinable and not _reads_own_records(test, flow)
        }

    def who(self, step: Event | Message) -> Caller:
        """Who may reach this step."""
        return self.caller(step.entry, step.proved, step.ever_proved)

    def caller(self, entry: int, proved: int, ever_proved: int) -> Caller:
        """Who may take the paths of an entry with these proofs."""
        if not proved & w.CHECKED:
            return Caller.ANYONE
        tests = proved & _ANY_TEST
        if not tests and ever_proved & _CONCERNED:
            return Caller.CONCERNED
        tests = tests or ever_proved
        if tests & _ROLE and entry not in self._with_roles:
            tests &= ~_ROLE  # Anyone can become a member, as by making a deposit.
        return next((caller for test, caller in _CALLERS.items() if tests & test), Caller.ANYONE)

    def gate_variables(self, entry: int) -> int:
        """The variables in which this entry looks for the caller."""
        variables = 0
        for test in self._tests:
            if test.entry == entry and abs(test.tag) in (w.IS_OWNER, w.HAS_ROLE):
                variables |= test.variables
        return variables

    def fixed_callers(self, entry: int) -> set[int]:
        """The digests of the addresses in the code that this entry compares the caller with."""
        return {t.base for t in self._tests if t.entry == entry and abs(t.tag) == w.IS_FIXED} - {0}


def _reads_own_records(test: Branch, flow: Flow) -> bool:
    """Whether, past the gate, it only looks at what the same function keeps for its caller."""
    return bool(test.proved & _ROLE) and any(
        event.entry == test.entry
        and event.kind == w.STORE
        and event.first.variables & test.variables
        and event.second.origin & (w.INPUT | w.VALUE | w.TIME)
        and not event.second.origin & w.SUBTRACTED
        for event in flow.events
    )


def _joinable(flow: Flow) -> int:
    """The mappings in which strangers can get an entry. An initialiser's grant does not count."""
    amounts = flags = granted = 0
    for event in flow.events:
        if event.kind != w.STORE or event.second.constant == 0:
            continue
        place = event.first
        if event.proved & w.CHECKED and place.origin & w.BY_INPUT:
            granted |= place.variables
        elif not event.proved & w.CHECKED and place.origin & w.BY_CALLER:
            if event.second.origin & _NOT_A_FLAG:
                amounts |= place.variables
            else:
                flags |= place.variables
    return amounts | flags & ~granted
