"""What each storage variable of a contract is used for, judged by what is written to it."""

from dataclasses import dataclass, field

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.flow import Event, Flow

_COPY_ROUNDS = 3


@dataclass(slots=True)
class Ledger:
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
        return event.entry in self.deposit_entries and not event.facts


def is_promise(gain: int) -> bool:
    """Whether a gain is a factor from 1.01 to 5. Larger ones are exchange rates or units."""
    return 10 <= gain <= 1610


def read_ledger(flow: Flow) -> Ledger:
    """Classify the variables of analysed code."""
    stores = [event for event in flow.events if event.kind == w.STORE]
    calls = [event for event in flow.events if event.kind == w.CALL]
    passed_on = [call for call in calls if call.first.origin != w.CALLER]
    using_value = {e.entry for e in stores + passed_on if e.second.origin & w.VALUE and not e.facts}
    ledger = Ledger(using_value | flow.value_tested)
    for store in stores:
        _note_store(ledger, store)
    for call in calls:
        if call.first.origin == w.CALLER and call.second.origin & w.BY_CALLER:
            ledger.withdrawable |= call.second.variables
    copies = {
        (store.first.variables, store.second.variables, store.second.origin & w.SCALED)
        for store in stores
        if store.second.variables & ~store.first.variables and not store.facts & w.OWNER_ONLY
    }
    for _round in range(_COPY_ROUNDS):
        for target, sources, _ in sorted(copies):
            if sources & ledger.amounts:
                ledger.amounts |= target
    for target, sources, scaled in sorted(copies):
        if not scaled and sources & ~target & ledger.depositors & ~ledger.amounts:
            ledger.depositors |= target
    return ledger


def _note_store(ledger: Ledger, store: Event) -> None:
    place, value = store.first, store.second
    variable = place.variables
    updates = value.variables & variable
    if place.origin & w.SCALAR:
        ledger.single |= variable
    if value.constant == 0 or (updates and value.origin & w.SUBTRACTED):
        ledger.reduced[store.entry] = ledger.reduced.get(store.entry, 0) | variable
    if place.origin & w.SCALAR and value.origin & w.STEPPED and updates:
        ledger.counters |= variable
    if value.origin & w.TIME:
        ledger.times |= variable
    if store.facts & w.OWNER_ONLY:
        ledger.funded_by_owner |= variable if value.origin & w.VALUE else 0
        return
    if value.origin & w.CALLER:
        ledger.callers |= variable
        if place.origin & (w.SCALAR | w.BY_INPUT):
            ledger.claimed[store.entry] = ledger.claimed.get(store.entry, 0) | variable
    if not ledger.is_deposit(store):
        return
    ledger.set_by_deposits |= variable
    if value.origin & w.CALLER:
        ledger.depositors |= variable
        ledger.lengths |= place.keys
    if value.origin & w.VALUE:
        ledger.amounts |= variable
        ledger.pools |= updates & ledger.single
        ledger.multiplied |= variable if value.origin & w.MULTIPLIED else 0
        ledger.promises |= variable if is_promise(value.gain) else 0
    elif value.origin & (w.INPUT | w.BY_INPUT) and not value.origin & w.SCALED:
        ledger.named |= variable
    from_own_value = updates and not value.origin & (w.VALUE | w.TIME | w.BALANCE | w.SUBTRACTED)
    from_payment = place.origin & w.SCALAR and value.origin & w.VALUE and not updates
    if value.origin & w.MULTIPLIED and (from_own_value or from_payment):
        ledger.grown |= variable
