"""A contract function by function: who may call it, what it takes, and what it gives back."""

from dataclasses import dataclass, field
from functools import cached_property

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.access import Access, Caller
from chainsieve.contracts.analysis.events import Branch, Event, Flow, Message
from chainsieve.contracts.analysis.signatures import PERMITS, function_name
from chainsieve.contracts.analysis.transfers import Asset, Party, Transfer, is_for_users

_NO_VALUE, _NO_INPUT = w.proof(w.NO_VALUE), w.proof(w.NO_INPUT)
_RECEIVE = -1
_ABOUT_SOMEONE = w.CALLER | w.HASHED_CALLER | w.BY_CALLER | w.INPUT | w.BY_INPUT


@dataclass(eq=False)
class Function:
    """A public function, `receive` or `fallback`, in the calls to it that succeed."""

    entry: int
    selector: int | None
    names: list[str]
    """Its selector. A fallback also stands in for a missing `receive`."""
    callers: set[Caller] = field(default_factory=set)
    takes_ether: bool = False
    stores: list[Event] = field(default_factory=list)
    logs: list[Event] = field(default_factory=list)
    others: list[Event] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        """Whether a stranger may call it."""
        return Caller.ANYONE in self.callers or Caller.CONCERNED in self.callers

    @property
    def pulls(self) -> list[Transfer]:
        """The transfers of the caller's own tokens."""
        return [transfer for transfer in self.transfers if transfer.payer == Party.CALLER]

    @property
    def records_someone(self) -> bool:
        """Whether it stores something under or about the caller, or whatever the input names."""
        return any((s.first.origin | s.second.origin) & _ABOUT_SOMEONE for s in self.stores)

    @property
    def pays_users(self) -> bool:
        """Whether it can send more than dust to anyone whom the contract's maker did not set."""
        return any(map(is_for_users, self.transfers))

    @cached_property
    def hands_on(self) -> bool:
        """Whether it asks other code to do anything but move funds."""
        moves = {t.message.offset for t in self.transfers if t.asset != Asset.ETHER}
        return self.does(w.CREATE) or any(
            message.is_delegated or (message.is_call and _asks(message))
            for message in self.messages
            if message.offset not in moves
        )

    @property
    def keeps_no_claim(self) -> bool:
        """Whether it takes a stranger's funds, and no path does anything for them in return."""
        if not (self.is_open and (self.takes_ether or self.pulls)) or self.does(w.RESULT):
            return False
        return not (self.pays_users or self.records_someone or self.hands_on)

    def does(self, kind: int) -> bool:
        """Whether it has an event of this kind, other than a store or a log."""
        return any(event.kind == kind for event in self.others)


def _asks(message: Message) -> bool:
    is_payment = message.selector == w.NO_DATA and message.ether.constant != 0
    return not is_payment and message.selector not in PERMITS


def read_functions(flow: Flow, access: Access, transfers: list[Transfer]) -> list[Function]:
    """Sort what the code does by function. The entries of a jump table count as the fallback."""
    found: dict[int, Function] = {}
    for entry, proved, ever_proved in sorted(flow.endings):
        key = _key(entry, proved)
        if key not in found:
            found[key] = Function(
                entry, entry - 1 if key > 0 else None, [function_name(entry, proved)]
            )
        found[key].callers.add(access.caller(entry, proved, ever_proved))
        found[key].takes_ether |= not proved & _NO_VALUE
    if w.FALLBACK in found and _RECEIVE not in found:
        found[w.FALLBACK].names.insert(0, "receive")
    elsewhere = found.get(w.FALLBACK) or Function(w.FALLBACK, None, [])

    def function(entry: int, proved: int) -> Function:
        return (entry and found.get(entry)) or found.get(_key(entry, proved), elsewhere)

    for event in flow.events:
        owner = function(event.entry, event.proved)
        kind = event.kind
        (owner.stores if kind == w.STORE else owner.logs if kind == w.LOG else owner.others).append(
            event
        )
    for message in flow.messages:
        function(message.entry, message.proved).messages.append(message)
    for transfer in transfers:
        function(transfer.message.entry, transfer.message.proved).transfers.append(transfer)
    for branch in flow.branches:
        function(branch.entry, branch.proved).branches.append(branch)
    return list(found.values())


def _key(entry: int, proved: int) -> int:
    if 0 < entry < w.JUMP_TABLE:
        return entry
    return _RECEIVE if proved & _NO_INPUT else w.FALLBACK
