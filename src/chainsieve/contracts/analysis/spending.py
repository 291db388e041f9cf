"""How code can move the tokens that others approved, without their say in the call."""

from typing import NamedTuple

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.access import Access, Caller
from chainsieve.contracts.analysis.events import Message
from chainsieve.contracts.analysis.functions import Function
from chainsieve.contracts.analysis.signatures import (
    CALLBACKS,
    FLASH_CALLBACKS,
    IS_VALID_SIGNATURE,
    TRANSFER_FROM,
    selectors,
)
from chainsieve.contracts.analysis.transfers import (
    PRESET,
    Party,
    Transfer,
    is_arbitrary,
    party,
)

_ACTS_FOR_ITSELF = (Caller.CONCERNED, Caller.CALLBACK, Caller.ITSELF)
_ABOUT_THE_CALLER = w.CALLER | w.BY_CALLER | w.HASHED_CALLER | w.TRANSIENT
_CALLED_BACK = (
    CALLBACKS | FLASH_CALLBACKS | selectors("receiveApproval(address,uint256,address,bytes)")
)


class Spend(NamedTuple):
    function: Function
    message: Message
    caller: Caller
    transfer: Transfer | None
    """None for a call that the caller composes, which could be any transfer."""

    @property
    def recipient(self) -> Party:
        return self.transfer.payee if self.transfer else Party.NAMED


def read_spends(functions: list[Function], access: Access) -> list[Spend]:
    """The transfers from accounts that neither made the call, signed for it nor allowed it."""
    listed = _listed_by_others(functions, access)
    serves_public = any(f.pulls or (f.is_open and f.records_someone) for f in functions)
    found = []
    for function in functions:
        if function.selector in _CALLED_BACK or not function.messages:
            continue
        candidates: list[tuple[Message, Transfer | None]] = [
            (transfer.message, transfer)
            for transfer in function.transfers
            if _is_from_others(transfer, access, listed) and not _credits_payer(transfer, function)
        ]
        # A loop may encode its selector once, so that only the first round's call is recognised.
        known = {message.offset for message in function.messages if message.selector > 0}
        candidates += [
            (message, None)
            for message in function.messages
            if is_arbitrary(message)
            and message.offset not in known
            and not _upgrades(message, function)
        ]
        for message, transfer in candidates:
            caller = access.who(message)
            if message.tested_origins & w.SIGNER:
                if transfer is None or not _is_signed_by_operator(function):
                    continue
                caller = caller if caller.is_privileged else Caller.OWNER
            # A router that lets anyone call out would have been emptied long ago, if it did
            # not vet the calls in some way that cannot be told from decoding them.
            is_vetted = transfer is None and caller == Caller.ANYONE and serves_public
            if not is_vetted and not _has_consent(function, message, caller, transfer):
                found.append(Spend(function, message, caller, transfer))
    return found


def _is_from_others(transfer: Transfer, access: Access, listed: int) -> bool:
    """Whether the caller picks whose tokens move. An order or a subscription was its payer's."""
    sender, amount = transfer.sender.origin, transfer.amount.origin
    if transfer.payer == Party.NAMED:
        return True
    if transfer.payer == Party.RECORDED and not transfer.sender.variables & ~listed:
        return bool(transfer.message.in_loop)  # One such account at a time is a treasury.
    is_looked_up = transfer.payer == Party.UNCLEAR and sender & w.ANSWER and sender & w.BY_INPUT
    return bool(
        (transfer.payer == Party.RECORDED or is_looked_up)
        and (amount & w.THEIR_TOKENS or (amount & w.INPUT and not amount & w.ELEMENT))
        and access.who(transfer.message).is_privileged
    )


def _is_signed_by_operator(function: Function) -> bool:
    """Whether signatures are only compared with a stored address, and never with the payer."""
    compared = [branch.origin for branch in function.branches if branch.origin & w.SIGNER]
    asks_wallet = any(message.selector == IS_VALID_SIGNATURE for message in function.messages)
    return (
        any(origin & w.SCALAR for origin in compared)
        and not any(origin & (w.INPUT | w.CALLER | w.ELEMENT) for origin in compared)
        and not asks_wallet
    )


def _credits_payer(transfer: Transfer, function: Function) -> bool:
    """Whether this is a deposit that someone makes on the payer's behalf."""
    key = (transfer.sender.origin & w.ARGUMENTS) << w.KEY_SHIFT - w.ARGUMENT_SHIFT
    return (
        transfer.payee == Party.ITSELF
        and function.is_open
        and any(store.first.origin & key for store in function.stores)
    )


def _upgrades(message: Message, function: Function) -> bool:
    """Whether this is the call that sets up a proxy's new code."""
    target = message.target.origin & w.ARGUMENTS
    return message.is_delegated and any(store.second.origin & target for store in function.stores)


def _listed_by_others(functions: list[Function], access: Access) -> int:
    """The variables that only privileged callers fill, so that nobody joined them by choice."""
    privileged = public = 0
    for function in functions:
        for store in function.stores:
            if store.second.origin & w.INPUT and access.who(store).is_privileged:
                privileged |= store.first.variables
            elif store.second.origin & (w.INPUT | w.CALLER):
                public |= store.first.variables
    return privileged & ~public


def _has_consent(
    function: Function, message: Message, caller: Caller, transfer: Transfer | None
) -> bool:
    if caller in _ACTS_FOR_ITSELF:
        return True
    if caller.is_privileged:
        return False
    if function.selector == TRANSFER_FROM and party(message.target) in PRESET:
        return True  # A token's front, which passes the call on to where its balances are.
    if transfer is None:
        # Routers let anyone call out, but only to targets that they list, expect or probe.
        vetted = w.BY_INPUT | w.TRANSIENT | w.HASHED
        return any(b.is_required and b.origin & vetted for b in function.branches) or any(
            other.target == message.target and other.selector > 0 for other in function.messages
        )
    # An allowance or an order: the call goes through only by a record about its parties.
    return bool(message.tested_origins & (_ABOUT_THE_CALLER | w.BY_INPUT)) or any(
        store.first.origin & w.BY_INPUT and store.second.origin & w.SUBTRACTED
        for store in function.stores
    )
