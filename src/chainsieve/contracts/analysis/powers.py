"""What privileged callers can do to the holders of a token."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.access import Access, Caller
from chainsieve.contracts.analysis.events import Event, Message
from chainsieve.contracts.analysis.functions import Function
from chainsieve.contracts.analysis.signatures import BALANCE_OF, TRANSFER, TRANSFER_FROM, selectors
from chainsieve.contracts.analysis.transfers import PRESET, party


class Act(StrEnum):
    MINT = "mint"
    REWRITE = "rewrite"
    FREEZE = "freeze"
    PAUSE = "pause"
    LIMIT = "limit"
    TAX = "tax"
    HOOK = "hook"


class Power(NamedTuple):
    act: Act
    function: Function
    caller: Caller
    variables: int
    """Those that it sets."""


# What a taxed token calls to sell its takings. No hook is among them.
ROUTINE_CALLS = frozenset({BALANCE_OF, TRANSFER}) | selectors("""
    WETH() getReserves() token0() token1() sync() approve(address,uint256)
    swapExactTokensForETHSupportingFeeOnTransferTokens(uint256,uint256,address[],address,uint256)
    swapExactTokensForTokensSupportingFeeOnTransferTokens(uint256,uint256,address[],address,uint256)
    swapExactETHForTokensSupportingFeeOnTransferTokens(uint256,address[],address,uint256)
    addLiquidityETH(address,uint256,uint256,uint256,address,uint256)
    addLiquidity(address,address,uint256,uint256,uint256,uint256,address,uint256)
""")
# An owner often shares a slot with the flag that pauses transfers.
_HANDOVERS = selectors("""
    transferOwnership(address) renounceOwnership() acceptOwnership() claimOwnership()
    setOwner(address) changeOwner(address)
""")


@dataclass(frozen=True, slots=True)
class Token:
    """An ERC-20 token's moving parts. The numbers are sets of variables."""

    transfers: list[Function]
    balances: int
    required: int
    """A transfer fails unless these have the right values."""
    limits: int
    """Those of them that it compares with the amount or a balance."""
    rates: int
    """These change how much a transfer books."""
    hooks: list[Message]
    """A transfer's calls to contracts that the token's maker chose."""
    powers: list[Power]


def read_token(functions: list[Function], access: Access) -> Token | None:
    """None unless the code has `transfer` and `balanceOf`."""
    by_selector = {function.selector: function for function in functions}
    if TRANSFER not in by_selector or BALANCE_OF not in by_selector:
        return None
    transfers = [by_selector[each] for each in (TRANSFER, TRANSFER_FROM) if each in by_selector]
    shown = balances = required = limits = rates = 0
    for event in by_selector[BALANCE_OF].others:
        shown |= event.second.variables
    booking = [s for f in transfers for s in f.stores if s.first.origin & w.ELEMENT]
    for store in booking:
        balances |= store.first.variables & shown
    for store in booking:
        if store.first.variables & balances and store.second.origin & w.SCALED:
            rates |= store.second.variables & ~balances
    for store in (store for f in transfers for store in f.stores):
        if store.first.variables & rates and not store.second.variables & store.first.variables:
            # The fee for buying or for selling is copied in.
            rates |= store.second.variables & ~balances
    for branch in (branch for f in transfers for branch in f.branches if branch.is_required):
        is_arithmetic = branch.variables & rates and branch.origin & w.SCALED
        if not is_arithmetic and not branch.origin & w.CALLER:
            required |= branch.variables
            if branch.origin & w.INPUT or branch.variables & balances:
                limits |= branch.variables
    hooks = [
        message
        for function in transfers
        for message in function.messages
        if party(message.target) in PRESET
        and message.ether.constant == 0
        and message.selector not in ROUTINE_CALLS
    ]
    token = Token(transfers, balances, required & ~balances, limits & ~balances, rates, hooks, [])
    moving = _moving(transfers)
    for function in functions:
        found: dict[Act, Power] = {}
        for store in function.stores:
            caller = access.who(store)
            if caller.is_privileged or caller == Caller.CALLBACK:
                for act in _acts(store, function, token, moving):
                    earlier = found[act].variables if act in found else 0
                    found[act] = Power(act, function, caller, earlier | store.first.variables)
        token.powers.extend(found.values())
    return token


def _acts(store: Event, function: Function, token: Token, moving: int) -> Iterator[Act]:
    place, value = store.first, store.second
    if place.variables & token.balances:
        lowered = [s for s in function.stores if s.first.variables & token.balances and _lowers(s)]
        if _is_anothers(store) and (_lowers(store) or not value.variables & place.variables):
            yield Act.REWRITE
        elif not lowered and value.origin & (w.INPUT | w.STORED | w.MULTIPLIED | w.EXTERNAL):
            yield Act.MINT
    elif not (
        function in token.transfers or function.selector in _HANDOVERS or place.variables & moving
    ):
        if place.variables & token.rates and place.origin & w.SCALAR and value.origin & w.INPUT:
            yield Act.TAX
        elif any(hook.target.variables & place.variables for hook in token.hooks):
            yield Act.HOOK
        elif place.variables & token.required and place.origin & w.ELEMENT:
            yield Act.FREEZE
        elif place.variables & token.required:
            yield Act.LIMIT if place.variables & token.limits else Act.PAUSE


def _lowers(store: Event) -> bool:
    return bool(store.second.origin & w.SUBTRACTED) or store.second.constant == 0


def _is_anothers(store: Event) -> bool:
    return bool(store.first.origin & w.BY_INPUT) and not store.first.origin & w.BY_CALLER


def _moving(transfers: list[Function]) -> int:
    """Allowances, votes and the supply, which every transfer may add to or take from."""
    variables = 0
    for store in (store for function in transfers for store in function.stores):
        if store.second.origin & w.INPUT:
            variables |= store.first.variables & store.second.variables
    return variables
