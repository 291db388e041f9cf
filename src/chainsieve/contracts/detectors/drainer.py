"""Drainers: code that lets its operator take the tokens that others approved.

A marketplace's conduit moves approved tokens too, but only as told by contracts that check
orders. It does nothing else: it seeks out no balances, redeems no permits and collects no ether.
"""

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.access import Caller
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.functions import Function
from chainsieve.contracts.analysis.signatures import CALLBACKS, FLASH_CALLBACKS, PERMITS
from chainsieve.contracts.analysis.spending import Spend
from chainsieve.contracts.analysis.transfers import PRESET, Asset, Party, party
from chainsieve.contracts.detectors.detection import Detection, Kind, in_words, names_of
from chainsieve.findings import Verdict

RECIPIENTS = {
    Party.NAMED: "to any address",
    Party.CALLER: "to itself",
    Party.ITSELF: "into the contract",
    Party.STORED: "to a stored address",
    Party.FIXED: "to a fixed address",
    Party.RECORDED: "to a recorded address",
    Party.UNCLEAR: "elsewhere",
}


def detect(behaviour: Behaviour, keyless: frozenset[int] = frozenset()) -> Detection | None:
    """`keyless` has the entries whose privileged caller is known to be a contract, or nobody."""
    if not behaviour.spends:
        return None
    takings = [spend for spend in behaviour.spends if _takes(spend, behaviour)]
    predatory = [spend for spend in takings if _is_predatory(spend, behaviour)]
    if predatory and behaviour.is_small:
        return _detection(Verdict.HIGH, "the code is a drainer", predatory)
    # An exchange's custody contract gathers the tokens of its own deposit addresses.
    if outward := [spend for spend in predatory if spend.recipient != Party.ITSELF]:
        return _detection(Verdict.ELEVATED, "the code can serve as a drainer", outward)
    # A thief would not leave the door open to all. Address poisoners do, to send nothing.
    guarded = [spend for spend in takings if spend.caller.is_privileged]
    likely = [spend for spend in guarded if not is_conduit(spend, behaviour, keyless)]
    # In a large product, the same power is a fact to know of, as an owner's other powers are.
    if likely and behaviour.is_small:
        return _detection(Verdict.ELEVATED, "the code can serve as a drainer", likely)
    calls = [
        spend
        for spend in behaviour.spends
        if spend.transfer is None and not is_conduit(spend, behaviour, keyless)
    ]
    if calls and _only_relays_calls(behaviour, calls):
        return _detection(Verdict.ELEVATED, "the code can serve as a drainer", calls)
    return None


def is_conduit(spend: Spend, behaviour: Behaviour, keyless: frozenset[int]) -> bool:
    """Whether it only passes on the transfers that other contracts decide on."""
    if not spend.caller.is_privileged:
        return False
    if spend.transfer is None:
        return spend.message.entry in keyless and not _handles_ether(behaviour)
    if spend.message.entry in keyless or spend.caller == Caller.VOUCHED:
        return True
    if spend.recipient != Party.NAMED or _handles_ether(behaviour):
        return False
    # Someone else appoints those who may call, and does so in public.
    appointers = [f for f in behaviour.functions if f.logs and f.stores and not f.is_open]
    if spend.caller == Caller.ROLE:
        return any(store.first.origin & w.BY_INPUT for f in appointers for store in f.stores)
    gates = behaviour.access.gate_variables(spend.message.entry)
    return any(
        store.first.variables & gates and not behaviour.access.gate_variables(f.entry) & gates
        for f in appointers
        for store in f.stores
    )


def _detection(verdict: Verdict, claim: str, spends: list[Spend]) -> Detection:
    first, names = spends[0], names_of(spend.function for spend in spends)
    how = "make any call, and so " * (first.transfer is None)
    sentence = (
        f"{claim}: through {in_words(names)}, {first.caller.words} can {how}move the tokens that "
        f"others approved {RECIPIENTS[first.recipient]}"
    )
    return Detection(Kind.DRAINER, verdict, sentence, names)


def _takes(spend: Spend, behaviour: Behaviour) -> bool:
    """Whether the tokens leave their holder with nothing booked or paid for them."""
    function = spend.function
    if spend.transfer is None or function.hands_on or spend.recipient == Party.UNCLEAR:
        return False
    if any(store.first.origin & w.ELEMENT for store in function.stores) and _has_public(behaviour):
        return False
    if spend.transfer.amount.origin & w.THEIR_TOKENS:
        return True
    is_signed = function.is_open and spend.message.tested_origins & w.SIGNER
    if is_signed and spend.recipient == Party.CALLER and function.stores and function.logs:
        return False  # A stranger redeems a voucher, once and in public.
    if spend.recipient == Party.ITSELF or party(spend.message.target) in PRESET:
        return not _has_public(behaviour)
    # In an exchange, the same call pays the holder.
    return not any(
        other.payer != spend.transfer.payer and other.recipient == spend.transfer.sender
        for other in function.transfers
    )


def _is_predatory(spend: Spend, behaviour: Behaviour) -> bool:
    assert spend.transfer is not None
    takes_all = spend.transfer.amount.origin & w.THEIR_TOKENS
    redeems = any(message.selector in PERMITS for message in spend.function.messages)
    keeps_all = all(transfer.payee in PRESET for transfer in spend.function.transfers)
    if _has_public(behaviour):
        return bool(takes_all)
    return bool(takes_all or redeems or keeps_all or _collects(behaviour))


def _only_relays_calls(behaviour: Behaviour, calls: list[Spend]) -> bool:
    """Whether making calls is all that it is for, though it is no wallet and no trading bot."""
    relays = [spend.function for spend in calls]
    others = [function for function in behaviour.functions if function not in relays]
    if any(f.selector in CALLBACKS or f.selector in FLASH_CALLBACKS for f in others):
        return False
    if _collects(behaviour):
        return behaviour.is_small and not any(
            f.records_someone if f.is_open else f.hands_on for f in others
        )
    # A wallet or a bot has funds of its own to look after.
    return (
        all(spend.caller.is_privileged and spend.message.in_loop for spend in calls)
        and not any(function.takes_ether or function.transfers for function in behaviour.functions)
        and not any(
            function.messages or (function.is_open and function.stores) for function in others
        )
    )


def _collects(behaviour: Behaviour) -> bool:
    """Whether strangers pay it ether by a call that only keeps it or sends it to its operator."""
    return any(
        function.is_open
        and function.takes_ether
        and not function.records_someone
        and not function.logs
        and (_forwards(function) or (function.selector is not None and function.keeps_no_claim))
        for function in behaviour.functions
    )


def _forwards(function: Function) -> bool:
    return any(
        t.asset == Asset.ETHER
        and t.payee in PRESET
        and t.amount.origin & w.VALUE
        and t.message.selector == w.NO_DATA
        for t in function.transfers
    )


def _handles_ether(behaviour: Behaviour) -> bool:
    return any(transfer.asset == Asset.ETHER for transfer in behaviour.transfers)


def _has_public(behaviour: Behaviour) -> bool:
    """Whether strangers have business with it, other than the spending itself."""
    spending = [spend.function for spend in behaviour.spends]
    return any(
        function.is_open
        and function not in spending
        and (function.records_someone or function.pulls)
        for function in behaviour.functions
    )
