"""Sweepers: EIP-7702 delegates that give away what their account holds or receives."""

from chainsieve.chain.encoding import from_hex
from chainsieve.chain.user_operations import ENTRY_POINTS
from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.access import Caller
from chainsieve.contracts.analysis.arithmetic import digest_of
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.events import Event, Message
from chainsieve.contracts.analysis.functions import Function
from chainsieve.contracts.analysis.signatures import selectors
from chainsieve.contracts.analysis.transfers import PRESET, Party, Transfer, is_arbitrary
from chainsieve.contracts.detectors.detection import Detection, Kind, in_words, names_of
from chainsieve.findings import Verdict

_VALIDATES_OPERATIONS = selectors("""
    validateUserOp((address,uint256,bytes,bytes,bytes32,uint256,bytes32,bytes,bytes),bytes32,uint256)
    validateUserOp((address,uint256,bytes,bytes,uint256,uint256,uint256,uint256,uint256,bytes,bytes),bytes32,uint256)
""")  # ERC-4337
_ENTRY_POINTS = {digest_of(from_hex(address)) for address in ENTRY_POINTS}


def detect(behaviour: Behaviour, as_delegate: bool) -> Detection | None:
    """An exchange's deposit forwarder does the same with its own funds, so only a delegate counts.

    Code that anyone can redirect makes no sense as a contract, and is taken for a delegate.
    """
    automatic = [f for f in behaviour.functions if f.selector is None and _forwarded(f)]
    if automatic and (as_delegate or _is_unprotected(behaviour, automatic)):
        sentence = "as a wallet's delegate, it sends on whatever ether the wallet receives"
        return _detection(Verdict.HIGH, sentence, automatic)
    if not as_delegate:
        return None
    is_wallet = _is_wallet(behaviour)
    sweeps, controls = [], []
    for function in behaviour.functions:
        exits: list[tuple[Event | Message, bool]] = [
            (t.message, t.payee in PRESET)
            for t in function.transfers
            if t.payer == Party.ITSELF and t.amount.origin != w.VALUE  # That is the caller's own.
        ]
        exits += [(message, False) for message in function.messages if is_arbitrary(message)]
        exits += [(e, True) for e in function.others if e.kind == w.DESTROY]
        for step, is_preset in exits:
            caller = behaviour.access.who(step)
            if caller == Caller.ITSELF or _is_signed_by_account(step, function):
                continue
            if is_preset and (caller == Caller.ANYONE or not is_wallet) and not _pays_gas(function):
                sweeps.append((function, caller))
            elif not is_wallet or (caller.is_privileged and not _is_appointed(step, behaviour)):
                controls.append((function, caller))
    for verdict, found, what in (
        (Verdict.HIGH, sweeps, "send the wallet's funds to a set address"),
        (Verdict.ELEVATED, controls, "spend the wallet's funds"),
    ):
        if found:
            sentence = f"as a wallet's delegate, it lets {found[0][1].words} {what} without its key"
            return _detection(verdict, sentence, [function for function, _ in found])
    return None


def _detection(verdict: Verdict, sentence: str, functions: list[Function]) -> Detection:
    names = names_of(functions)
    claim = "is a sweeper" if verdict == Verdict.HIGH else "can serve as a sweeper"
    return Detection(
        Kind.SWEEPER, verdict, f"the code {claim}: {sentence} ({in_words(names)})", names
    )


def _forwarded(function: Function) -> list[Transfer]:
    return [
        transfer
        for transfer in function.transfers
        if transfer.amount.origin & (w.VALUE | w.BALANCE)
        and transfer.payee not in (Party.CALLER, Party.ITSELF, Party.NAMED)
        # A wallet's fallback passes a call on to its handler, with the ether that came along.
        and transfer.message.selector != w.GIVEN_DATA
        and function.is_open
    ]


def _is_unprotected(behaviour: Behaviour, automatic: list[Function]) -> bool:
    if not behaviour.is_small or any(f.is_open and f.pays_users for f in behaviour.functions):
        return False
    destinations = 0
    for function in automatic:
        for transfer in _forwarded(function):
            destinations |= transfer.recipient.variables if transfer.payee == Party.STORED else 0
    for function in behaviour.functions:
        if function.callers == {Caller.ANYONE} and not any(
            branch.is_required and branch.origin & (w.STORED | w.CALLER | w.ANSWER | w.EXTERNAL)
            for branch in function.branches
        ):
            redirects = any(
                store.first.variables & destinations
                and store.second.origin & w.INPUT
                and not store.tested_variables
                for store in function.stores
            )
            if redirects or (_forwarded(function) and any(map(is_arbitrary, function.messages))):
                return True
    return False


def _is_wallet(behaviour: Behaviour) -> bool:
    """Whether it has any way for the account's own key to act."""
    return _answers_entry_point(behaviour) or any(
        _obeys_account(function) for function in behaviour.functions
    )


def _is_appointed(step: Event | Message, behaviour: Behaviour) -> bool:
    """Whether the privileged caller is an ERC-4337 entry point, or one that the account chose."""
    gates = behaviour.access.gate_variables(step.entry)
    setters = [f for f in behaviour.functions if any(s.first.variables & gates for s in f.stores)]
    is_guarded = all(
        (_obeys_account(f) and not f.is_open) or _checks_own_signature(f) or f.entry == step.entry
        for f in setters
    )
    fixed = behaviour.access.fixed_callers(step.entry)
    if _answers_entry_point(behaviour) or (fixed and fixed <= _ENTRY_POINTS and not gates):
        return True
    return bool(gates) and is_guarded and not fixed - _ENTRY_POINTS


def _obeys_account(function: Function) -> bool:
    tests_itself = any(abs(branch.tag) == w.IS_SELF for branch in function.branches)
    return tests_itself or _checks_own_signature(function)


def _answers_entry_point(behaviour: Behaviour) -> bool:
    return any(map(_pays_gas, behaviour.functions))


def _pays_gas(function: Function) -> bool:
    return function.selector in _VALIDATES_OPERATIONS


def _is_signed_by_account(step: Event | Message, function: Function) -> bool:
    return bool(step.tested_origins & w.SIGNER) and _checks_own_signature(function)


def _checks_own_signature(function: Function) -> bool:
    """A signature by an address in the code is the thief's, not the account's."""
    return any(
        branch.origin & w.SIGNER and branch.origin & (w.SELF | w.STORED | w.INPUT)
        for branch in function.branches
    ) or any(
        message.target.origin & w.SELF and not message.is_delegated for message in function.messages
    )
