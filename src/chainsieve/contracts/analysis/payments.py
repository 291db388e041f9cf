"""Every way in which a contract hands out ether: to whom, how much, and when."""

from enum import IntFlag, StrEnum, auto
from typing import NamedTuple

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.events import Event, Flow
from chainsieve.contracts.analysis.variables import Variables, is_promise
from chainsieve.contracts.analysis.words import Word


class Payee(StrEnum):
    CALLER = "caller"
    QUEUE = "queue"
    """The earlier depositor whose turn it is."""
    EVERYONE = "everyone"
    """Earlier depositors, from the start of their list."""
    RECENT = "recent"
    """An earlier depositor, counted from the end of their list."""
    UPLINE = "upline"
    """Whoever is linked to the caller in a tree."""
    PREDECESSOR = "predecessor"
    """The depositor whom this one replaces."""
    HOLDER = "holder"
    """The depositor recorded for an item that the caller names."""
    WINNER = "winner"
    MEMBER = "member"
    """Someone in a list or mapping that deposits do not fill."""
    NAMED = "named"
    OWNER = "owner"
    """A fixed address."""


EARLIER_DEPOSITORS = frozenset(
    {Payee.QUEUE, Payee.EVERYONE, Payee.RECENT, Payee.UPLINE, Payee.PREDECESSOR, Payee.HOLDER}
)


class Trait(IntFlag):
    # When.
    ON_DEPOSIT = auto()
    IN_LOOP = auto()
    BY_OWNER = auto()
    AS_CREDIT = auto()
    """It is added to a balance that the payee can withdraw."""
    IF_FUNDS = auto()
    IF_TIME = auto()
    IF_CHANCE = auto()
    REPLACES = auto()
    """The same call overwrites the payee's record."""
    SETTLES = auto()
    """The same call clears or reduces the record that the amount came from."""
    # How much.
    FROM_VALUE = auto()
    FROM_RECORD = auto()
    FROM_POOL = auto()
    FROM_RISING_PRICE = auto()
    FROM_BALANCE = auto()
    FROM_INPUT = auto()
    FIXED_SUM = auto()
    GROWS_WITH_TIME = auto()
    SCALED = auto()
    MULTIPLE = auto()
    FRACTION = auto()
    EXACT_RECORD = auto()


class Payment(NamedTuple):
    payee: Payee
    traits: int
    entry: int
    offset: int
    gain: int

    @property
    def redistributes(self) -> bool:
        """Whether a participant can get something other than their own money back."""
        if self.payee in (Payee.OWNER, Payee.NAMED):
            return False
        if self.traits & Trait.EXACT_RECORD:
            return False
        if self.payee == Payee.CALLER:
            sources = (
                Trait.FROM_RECORD | Trait.FROM_POOL | Trait.FROM_BALANCE | Trait.GROWS_WITH_TIME
            )
            return bool(self.traits & sources and not self.traits & Trait.BY_OWNER)
        return True


def payments(flow: Flow, held: Variables) -> list[Payment]:
    """Ether sent, and ether credited to others for later withdrawal."""
    found = []
    for event in flow.events:
        if event.kind == w.CALL and event.second.constant != 0:
            recipient, amount, credit = event.first, event.second, 0
        elif event.kind == w.STORE and (credited := _credited(event, held)):
            recipient, credit = credited, Trait.AS_CREDIT.value
            amount = event.second._replace(
                variables=event.second.variables & ~event.first.variables
            )
        else:
            continue
        traits = credit | _when(event, recipient, held) | _how_much(amount, event, held)
        payee = _payee(recipient, event, held)
        found.append(Payment(payee, traits, event.entry, event.offset, amount.gain))
    return found


def _credited(store: Event, held: Variables) -> Word | None:
    """The address whose withdrawable balance this store raises, unless it is the caller's."""
    place, value = store.first, store.second
    if not (place.variables & held.withdrawable & value.variables and place.origin & w.ELEMENT):
        return None
    funded = value.origin & (w.VALUE | w.BALANCE) or (
        value.variables & ~place.variables & held.amounts
    )
    if not funded or (place.origin & w.BY_CALLER and not place.origin & w.BY_ELEMENT):
        return None
    if place.origin & w.LISTED:
        return place
    if place.origin & w.BY_ELEMENT:
        climbs = place.keys & held.named & ~held.depositors
        keys = place.keys if climbs else place.keys & held.single
        return place._replace(variables=place.keys & ~held.single, keys=keys)
    origin = w.INPUT if place.origin & w.BY_INPUT else w.SCALAR
    return place._replace(variables=place.keys, keys=0, origin=origin)


def _payee(recipient: Word, event: Event, held: Variables) -> Payee:
    origin, variables = recipient.origin, recipient.variables
    if not origin & w.ELEMENT:
        if origin & w.CALLER:
            return Payee.CALLER
        if variables & held.depositors:
            return Payee.PREDECESSOR
        return Payee.NAMED if origin & (w.INPUT | w.EXTERNAL) else Payee.OWNER
    if origin & w.CHANCE:
        return Payee.WINNER
    holds_depositors = variables & held.depositors
    climbs = recipient.keys & variables or origin & w.BY_CALLER
    if climbs and variables & (held.named | held.depositors):
        return Payee.CALLER if holds_depositors and not variables & held.named else Payee.UPLINE
    if not holds_depositors:
        return Payee.MEMBER
    if origin & w.BY_INPUT:
        return Payee.HOLDER
    if origin & w.BY_FRACTION:
        return Payee.UPLINE
    if recipient.keys & ~held.lengths:
        return Payee.QUEUE
    return Payee.EVERYONE if event.in_loop else Payee.RECENT


def _when(event: Event, recipient: Word, held: Variables) -> int:
    deposit = held.is_deposit(event)
    tested = event.tested_origins
    return _flags(
        ON_DEPOSIT=deposit,
        IN_LOOP=event.in_loop,
        BY_OWNER=event.proved & w.OWNER_ONLY,
        IF_FUNDS=tested & w.BALANCE or event.tested_variables & held.pools,
        IF_TIME=tested & w.TIME,
        IF_CHANCE=tested & w.CHANCE,
        REPLACES=recipient.variables & held.claimed.get(event.entry, 0),
    )


def _how_much(amount: Word, event: Event, held: Variables) -> int:
    origin = amount.origin
    recorded = amount.variables & held.amounts
    scaled = origin & w.SCALED
    promised = recorded & held.promises
    return _flags(
        SETTLES=amount.variables & held.reduced.get(event.entry, 0),
        FROM_VALUE=origin & w.VALUE,
        FROM_RECORD=recorded & ~held.single,
        FROM_POOL=recorded & held.single,
        FROM_RISING_PRICE=amount.variables & held.grown,
        FROM_BALANCE=origin & w.BALANCE,
        FROM_INPUT=origin & w.INPUT,
        FIXED_SUM=not recorded and not origin & (w.VALUE | w.BALANCE | w.INPUT | w.EXTERNAL),
        GROWS_WITH_TIME=origin & w.TIME and origin & w.MULTIPLIED,
        SCALED=scaled,
        MULTIPLE=promised or (is_promise(amount.gain) and not origin & w.TIME),
        FRACTION=amount.gain < 0,
        EXACT_RECORD=recorded
        and not scaled
        and not recorded & held.multiplied
        and not origin & w.VALUE,
    )


_BITS = {name: trait.value for name, trait in Trait.__members__.items()}


def _flags(**traits: object) -> int:
    return sum(_BITS[name] for name, holds in traits.items() if holds)
