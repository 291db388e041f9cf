"""What each storage variable of a contract is used for, judged by what is written to it."""

from dataclasses import dataclass, field

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.events import Event, Flow

_COPY_ROUNDS = 3


@dataclass(slots=True)
class Variables:
    """Sets of variables, as the bits that `Word.variables` uses."""

    deposit_entries: set[int]
    """The public functions in which anyone's ether is counted, stored or passed on."""
    depositors: int = 0
    """These hold the address of someone who paid."""
    callers: int = 0
    named: int = 0
    """These hold something that a payer named, such as a referrer."""
    amounts: int = 0
    """These hold something computed from ether paid in."""
    pools: int = 0
    """Single values that add up what was paid in."""
    funded_by_owner: int = 0
    multiplied: int = 0
    promises: int = 0
    """These hold a multiple of it, of a size that a scheme might promise."""
    times: int = 0
    counters: int = 0
    """Single values that go up by one."""
    lengths: int = 0
    """These say where the next depositor is stored."""
    grown: int = 0
    """Single values that a deposit multiplies, such as a rising price."""
    single: int = 0
    """Not lists or mappings."""
    set_by_deposits: int = 0
    withdrawable: int = 0
    """Callers are sent what these hold for them."""
    reduced: dict[int, int] = field(default_factory=dict)
    """By entry, those that it clears or subtracts from."""
    claimed: dict[int, int] = field(default_factory=dict)
    """By entry, those in which it replaces someone with the caller."""

    def is_deposit(self, event: Event) -> bool:
        """Whether the event can happen in a call that pays the contract."""
        return event.entry in self.deposit_entries and not event.proved & w.NO_DEPOSIT


def is_promise(gain: int) -> bool:
    """Whether a gain is a factor from 1.01 to 5. Larger ones are exchange rates or units."""
    return 10 <= gain <= 1610


def read_variables(flow: Flow) -> Variables:
    """Classify the variables of analysed code."""
    stores = [event for event in flow.events if event.kind == w.STORE]
    calls = [event for event in flow.events if event.kind == w.CALL]
    passed_on = [call for call in calls if call.first.origin != w.CALLER]
    using_value = {
        e.entry
        for e in stores + passed_on
        if e.second.origin & w.VALUE and not e.proved & w.NO_DEPOSIT
    }
    held = Variables(using_value | flow.value_tested)
    for store in stores:
        _note_store(held, store)
    for call in calls:
        if call.first.origin == w.CALLER and call.second.origin & w.BY_CALLER:
            held.withdrawable |= call.second.variables
    copies = {
        (store.first.variables, store.second.variables, store.second.origin & w.SCALED)
        for store in stores
        if store.second.variables & ~store.first.variables and not store.proved & w.OWNER_ONLY
    }
    for _round in range(_COPY_ROUNDS):
        for target, sources, _ in sorted(copies):
            if sources & held.amounts:
                held.amounts |= target
    for target, sources, scaled in sorted(copies):
        if not scaled and sources & ~target & held.depositors & ~held.amounts:
            held.depositors |= target
    return held


def _note_store(held: Variables, store: Event) -> None:
    place, value = store.first, store.second
    variable = place.variables
    updates = value.variables & variable
    if place.origin & w.SCALAR:
        held.single |= variable
    if value.constant == 0 or (updates and value.origin & w.SUBTRACTED):
        held.reduced[store.entry] = held.reduced.get(store.entry, 0) | variable
    if place.origin & w.SCALAR and value.origin & w.STEPPED and updates:
        held.counters |= variable
    if value.origin & w.TIME:
        held.times |= variable
    if store.proved & w.OWNER_ONLY:
        held.funded_by_owner |= variable if value.origin & w.VALUE else 0
        return
    if value.origin & w.CALLER:
        held.callers |= variable
        if place.origin & (w.SCALAR | w.BY_INPUT):
            held.claimed[store.entry] = held.claimed.get(store.entry, 0) | variable
    if not held.is_deposit(store):
        return
    held.set_by_deposits |= variable
    if value.origin & w.CALLER:
        held.depositors |= variable
        held.lengths |= place.keys
    if value.origin & w.VALUE:
        held.amounts |= variable
        held.pools |= updates & held.single
        held.multiplied |= variable if value.origin & w.MULTIPLIED else 0
        held.promises |= variable if is_promise(value.gain) else 0
    elif value.origin & (w.INPUT | w.BY_INPUT) and not value.origin & w.SCALED:
        held.named |= variable
    from_own_value = updates and not value.origin & (w.VALUE | w.TIME | w.BALANCE | w.SUBTRACTED)
    from_payment = place.origin & w.SCALAR and value.origin & w.VALUE and not updates
    if value.origin & w.MULTIPLIED and (from_own_value or from_payment):
        held.grown |= variable
