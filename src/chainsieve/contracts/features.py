"""The features of the contract model. First what the code does, then its fingerprints.

A behaviour is either `pays_<payee>_<pattern>`, which is 0 or 1, or log2(1 + a count).
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.events import Event, Flow
from chainsieve.contracts.analysis.payments import EARLIER_DEPOSITORS, Payee, Trait
from chainsieve.contracts.fingerprints import FINGERPRINT_NAMES, fingerprints

_PAYEE_GROUPS = {
    "earlier": EARLIER_DEPOSITORS,
    "line": {Payee.QUEUE, Payee.EVERYONE, Payee.RECENT},
    "anyone": set(Payee),
    **{payee.value: {payee} for payee in Payee},
}
_T = Trait
_PATTERNS: dict[str, tuple[int, int]] = {
    "": (0, 0),
    **{f"_{name.lower()}": (trait, 0) for name, trait in Trait.__members__.items()},
    "_openly": (0, _T.BY_OWNER),
    "_on_deposit_in_loop": (_T.ON_DEPOSIT | _T.IN_LOOP, 0),
    "_on_deposit_no_refund": (_T.ON_DEPOSIT, _T.EXACT_RECORD | _T.IF_CHANCE),
    "_on_deposit_any_time": (_T.ON_DEPOSIT, _T.IF_TIME | _T.IF_CHANCE),
    "_on_deposit_share": (_T.ON_DEPOSIT | _T.FROM_VALUE | _T.SCALED, 0),
    "_on_deposit_whole": (_T.ON_DEPOSIT | _T.FROM_VALUE, _T.SCALED),
    "_on_deposit_from_record": (_T.ON_DEPOSIT | _T.FROM_RECORD, _T.EXACT_RECORD),
    "_interest": (_T.FROM_RECORD | _T.GROWS_WITH_TIME, 0),
    "_interest_only": (_T.FROM_RECORD | _T.GROWS_WITH_TIME, _T.SETTLES),
    "_scaled_record": (_T.FROM_RECORD | _T.SCALED, _T.BY_OWNER | _T.IF_CHANCE),
    "_refund": (_T.EXACT_RECORD | _T.SETTLES, 0),
}
_REQUIRED, _EXCLUDED = np.array(list(_PATTERNS.values()), np.int64).T
_GROUPS_OF = {
    payee: [n for n, group in enumerate(_PAYEE_GROUPS.values()) if payee in group]
    for payee in Payee
}


def contract_features(behaviour: Behaviour) -> NDArray[np.float32]:
    """One value for each of `FEATURE_NAMES`."""
    paid = np.zeros((len(_PAYEE_GROUPS), len(_PATTERNS)), np.bool_)
    for payee, traits in {payment[:2] for payment in behaviour.payments}:
        paid[_GROUPS_OF[payee]] |= (traits & _REQUIRED == _REQUIRED) & (traits & _EXCLUDED == 0)
    counts = np.log2(1 + np.array(list(_counts(behaviour).values())))
    parts = [np.array([behaviour.redistributes]), paid.ravel(), counts, *fingerprints(behaviour)]
    return np.concatenate(parts, dtype=np.float32)


def _counts(behaviour: Behaviour) -> dict[str, float]:
    flow, held = behaviour.flow, behaviour.variables
    stores = [event for event in flow.events if event.kind == w.STORE]
    deposit_stores = [store for store in stores if held.is_deposit(store)]
    calls = [event for event in flow.events if event.kind == w.CALL]
    collections = ~held.single
    writing = {store.entry for store in stores}
    by_owner = {e.entry for e in stores + calls if e.proved & w.OWNER_ONLY}
    tested = 0
    for event in deposit_stores:
        tested |= event.tested_origins
    payees = Counter(payee for payee, _, _ in {p[:3] for p in behaviour.payments})

    def written(events: list[Event], place: int = -1, value: int = -1) -> int:
        return len(
            {
                event.first.variables
                for event in events
                if event.first.origin & place and (value < 0 or event.second.origin & value)
            }
        )

    def entries(events: list[Event], place: int, value: int) -> int:
        return len({e.entry for e in events if e.first.origin & place and e.second.origin & value})

    return {
        "functions": len(flow.selectors),
        "writing_functions": len(writing),
        "owner_functions": len(by_owner),
        "open_functions": len(writing - by_owner - held.deposit_entries),
        "deposit_functions": len(held.deposit_entries),
        "plain_transfer_deposits": any(map(w.is_fallback, held.deposit_entries)),
        "variables": len(flow.variables),
        "variables_written": written(stores),
        "lists_written": written(stores, w.LISTED),
        "mappings_written": written(stores, w.MAPPED),
        "deposit_writes": written(deposit_stores),
        "deposit_writes_lists": written(deposit_stores, w.LISTED),
        "deposit_writes_own_record": written(deposit_stores, w.BY_CALLER),
        "deposit_writes_named_record": written(deposit_stores, w.BY_INPUT),
        "deposit_writes_linked_record": written(deposit_stores, w.BY_ELEMENT),
        "deposit_writes_time": written(deposit_stores, value=w.TIME),
        "deposit_writes_own_time": written(deposit_stores, w.BY_CALLER, w.TIME),
        "deposit_writes_input": written(deposit_stores, value=w.INPUT),
        "deposit_writes_chance": written(deposit_stores, value=w.CHANCE | w.HASHED),
        "deposit_writes_in_loop": written([store for store in deposit_stores if store.in_loop]),
        "deposit_lists_caller": written(deposit_stores, w.ELEMENT, w.CALLER),
        "deposit_keeps_caller": written(deposit_stores, w.SCALAR, w.CALLER),
        "deposit_lists_amount": written(deposit_stores, w.ELEMENT, w.VALUE),
        "deposit_keeps_own_amount": written(deposit_stores, w.BY_CALLER, w.VALUE),
        "deposit_adds_to_pools": held.pools.bit_count(),
        "deposit_steps_counters": (held.counters & held.set_by_deposits).bit_count(),
        "deposit_records_promise": (held.promises & collections).bit_count(),
        "deposit_raises_price": held.grown.bit_count(),
        "deposit_tests_time": bool(tested & w.TIME),
        "deposit_tests_chance": bool(tested & w.CHANCE),
        "deposit_tests_value": bool(flow.value_tested),
        "deposit_asks_contracts": bool(tested & w.EXTERNAL),
        "deposit_calls_contracts": any(
            call.second.constant == 0 and held.is_deposit(call) for call in calls
        ),
        "functions_calling_contracts": len({e.entry for e in calls if e.second.constant == 0}),
        "functions_moving_balances": entries(stores, w.BY_INPUT, w.SUBTRACTED),
        "functions_storing_input": entries(stores, w.STORED, w.INPUT),
        "functions_storing_chance": entries(stores, w.STORED, w.CHANCE),
        "withdrawable_records": held.withdrawable.bit_count(),
        "owner_funds_rewards": bool(held.funded_by_owner & ~held.amounts),
        "ways_to_pay_earlier": sum(payees[payee] for payee in EARLIER_DEPOSITORS),
        "ways_to_pay_caller": payees[Payee.CALLER],
        "ways_to_pay_owner": payees[Payee.OWNER],
    }


_NOTHING = Behaviour(b"", Flow())
BEHAVIOUR_NAMES = (
    "redistributes",
    *(f"pays_{group}{pattern}" for group in _PAYEE_GROUPS for pattern in _PATTERNS),
    *_counts(_NOTHING),
)
FEATURE_NAMES = (*BEHAVIOUR_NAMES, *FINGERPRINT_NAMES)
