"""What the token model reads, and the powers that a token conceals."""

from collections.abc import Iterator

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.events import Event
from chainsieve.contracts.analysis.functions import Function
from chainsieve.contracts.analysis.powers import ROUTINE_CALLS, Act, Power
from chainsieve.contracts.analysis.signatures import (
    APPROVE,
    TOTAL_SUPPLY,
    TRANSFER,
    TRANSFER_FROM,
    selectors,
)
from chainsieve.contracts.analysis.transfers import party
from chainsieve.contracts.analysis.words import Word
from chainsieve.contracts.detectors.traits import at_least

CONCEALS = "conceals"
_PLACES = {TRANSFER: "transfer", TRANSFER_FROM: "transfer", APPROVE: "approve"} | dict.fromkeys(
    selectors("increaseAllowance(address,uint256) decreaseAllowance(address,uint256)"), "approve"
)
_SOURCES = {
    "caller": w.CALLER | w.HASHED_CALLER,
    "input": w.INPUT,
    "clock": w.TIME,
    "answer": w.ANSWER,
    "hash": w.HASHED,
    "ether": w.VALUE | w.BALANCE,
    "self": w.SELF,
    "gas": w.ENVIRONMENT | w.GAS_LEFT,
    "scaled": w.SCALED,
}


def can_be_steered(behaviour: Behaviour) -> bool:
    """Whether it is a token that can be changed, or bars some callers. A fixed fee is no trap."""
    token = behaviour.token
    return token is not None and bool(
        token.hooks
        or any(f.stores and f.selector not in _PLACES for f in behaviour.functions)
        or any(
            branch.origin & w.CALLER and branch.variables
            for f in token.transfers
            for branch in f.branches
            if branch.is_required
        )
    )


def concealed_powers(behaviour: Behaviour) -> list[Power]:
    """The powers whose use neither a log nor a getter would show. These need no model."""
    silent = [p for p in behaviour.token.powers if not p.function.logs] if behaviour.token else []
    shown = supply = 0
    for function in behaviour.functions if silent else ():
        for event in function.others:
            if event.kind == w.RESULT:
                shown |= event.second.variables
                supply |= event.second.variables if function.selector == TOTAL_SUPPLY else 0

    def is_concealed(power: Power) -> bool:
        stores = power.function.stores
        if power.act in (Act.MINT, Act.REWRITE):
            is_counted = any(store.first.variables & supply & ~power.variables for store in stores)
            return not is_counted and any(_is_at_will(store, power) for store in stores)
        if power.act == Act.TAX:
            return not _is_capped(power)
        return power.act == Act.HOOK and not power.variables & shown

    return list(filter(is_concealed, silent))


def _is_at_will(store: Event, power: Power) -> bool:
    """Whether it writes an amount of the caller's choice, unlike a sale that books a set share."""
    value = store.second
    is_set_share = value.variables & ~power.variables and not value.origin & w.MULTIPLIED
    chosen = value.origin & w.INPUT or not (is_set_share or value.origin & w.BY_ELEMENT)
    return bool(store.first.variables & power.variables and chosen)


def _is_capped(power: Power) -> bool:
    arguments = 0
    for store in power.function.stores:
        if store.first.variables & power.variables:
            arguments |= store.second.origin & w.ARGUMENTS
    return any(
        branch.is_required and (branch.origin & arguments or branch.variables & power.variables)
        for branch in power.function.branches
    )


def token_traits(behaviour: Behaviour) -> set[str]:
    """What the token model reads."""
    token = behaviour.token
    assert token is not None
    traits = set()
    for power in token.powers:
        logged = "logged" if power.function.logs else "silent"
        traits |= {
            f"can {power.act}",
            f"can {power.act}, {logged}",
            f"{power.caller} can {power.act}",
        }
    traits.update(f"{CONCEALS} {power.act}" for power in concealed_powers(behaviour))
    tested = 0
    for function in token.transfers:
        for branch in function.branches:
            tested |= branch.variables
    roles = {
        "balances": token.balances,
        "rate": token.rates,
        "limit": token.limits,
        "condition": token.required,
        "switch": tested,
    }
    for function in behaviour.functions:
        traits.update(_function_traits(function, behaviour, roles))
    privileged = [f for f in behaviour.functions if f.stores and not f.is_open]
    gates = {behaviour.access.gate_variables(function.entry) for function in privileged}
    traits.update(
        at_least("powers", len(token.powers)),
        at_least("kinds of privilege", len(gates)),
        at_least("silent privileged functions", sum(not f.logs for f in privileged)),
        at_least("logged privileged functions", sum(bool(f.logs) for f in privileged)),
        at_least("variables tested by transfers", tested.bit_count()),
        at_least("transfer hooks", len({hook.selector for hook in token.hooks})),
    )
    return traits


def _function_traits(
    function: Function, behaviour: Behaviour, roles: dict[str, int]
) -> Iterator[str]:
    if not (function.stores or function.messages):
        return
    place = _PLACES.get(function.selector or 0) or ("open" if function.is_open else "privileged")
    logged = "logged" if function.logs else "silent"
    for store in function.stores:
        role = _role(store.first.variables, roles)
        key = (
            "own"
            if store.first.origin & w.BY_CALLER
            else "named"
            if store.first.origin & w.BY_INPUT
            else "fixed"
            if store.first.origin & w.ELEMENT
            else "single"
        )
        what = f"{_change(store.first, store.second)} {key} {role}"
        yield f"{place} {what}"
        yield f"{place} {what}, {logged}" + ", in a loop" * store.in_loop
        if store.proved & w.CHECKED:
            yield f"{behaviour.access.who(store)} writes {role} in {place}"
    for message in function.messages:
        asked = (
            f"{message.selector:#x}"
            if message.selector in ROUTINE_CALLS
            else "ether"
            if message.ether.constant
            else "other"
        )
        yield f"{place} sends {asked} to {party(message.target)}"
    if place in ("transfer", "approve"):
        for branch in function.branches:
            sources = "+".join(name for name, bits in _SOURCES.items() if branch.origin & bits)
            stored = (
                "record"
                if branch.origin & w.ELEMENT
                else "value"
                if branch.variables
                else "nothing"
            )
            # Tests of the input alone are the compiler's, or for the zero address.
            if branch.variables or sources not in ("", "input", "input+scaled"):
                verb = "requires" if branch.is_required else "tests"
                balance = " and a balance" * bool(branch.variables & roles["balances"])
                yield f"{place} {verb} {sources} with stored {stored}{balance}"


def _role(variables: int, roles: dict[str, int]) -> str:
    return next((name for name, members in roles.items() if variables & members), "other")


def _change(place: Word, value: Word) -> str:
    if not place.variables & value.variables:
        return "sets" if value.origin & w.INPUT else "resets"
    if value.origin & w.SUBTRACTED:
        return "lowers"
    return "scales" if value.origin & w.SCALED else "raises" if value.origin & w.INPUT else "flips"
