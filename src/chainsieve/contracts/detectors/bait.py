"""Bait: a function that takes its caller's funds and owes nothing for them.

By its code alone, a gift is the same as a theft. So beside the mechanism this looks at what the
function's name promises, and at whether the contract has any other use.
"""

import functools

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.access import Caller
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.functions import Function
from chainsieve.contracts.analysis.opcodes import OPCODES, instructions
from chainsieve.contracts.analysis.signatures import selector
from chainsieve.contracts.analysis.transfers import PRESET, Asset, Party, is_for_users, party
from chainsieve.contracts.detectors.detection import Detection, Kind, in_words, names_of
from chainsieve.findings import Verdict

_LURES = """
    claim claimReward claimRewards claimAirdrop claimToken claimTokens claimNFT claimGift claimPrize
    claimBonus claimRefund claimNow claimAll claimETH claimDrop getReward getRewards getAirdrop
    reward rewards airdrop collectReward collectRewards receiveReward receiveETH freeMint safeClaim
    securityUpdate securityUpgrade securityCheck update upgrade networkMerge merge migrate
    connect connectWallet confirm verify verifyWallet validate validateWallet sync syncWallet
    activate enable unlock secure secureWallet protect rectify restore recover fix cashback
"""
_GIFTS = "donate donation tip give gift contribute support sponsor fund pay payFee split burn"
_TOP_UPS = """
    addFunds topUp refill fill deposit depositETH depositEth depositEther depositFunds receiveFunds
    distribute forward
"""
_REVERT = OPCODES["REVERT"]
_ARGUMENTS = ("", "address", "uint256", "address,uint256", "address,address", "uint256,address")
_NOT_A_PLAIN_TEST = (
    w.HASHED | w.TIME | w.INPUT | w.ELEMENT | w.VALUE | w.SUBTRACTED | w.SCALED | w.EXTERNAL
)


@functools.cache
def _named(names: str) -> frozenset[int]:
    spellings = {form for name in names.split() for form in (name, name[0].upper() + name[1:])}
    return frozenset(selector(f"{name}({types})") for name in spellings for types in _ARGUMENTS)


def detect(behaviour: Behaviour) -> Detection | None:
    found = _find(behaviour)
    # In Solidity before 0.4, which had no REVERT, every function took ether unasked.
    is_old = found and _REVERT not in instructions(behaviour.code)
    return None if is_old else found


def _find(behaviour: Behaviour) -> Detection | None:
    paid = [f for f in behaviour.functions if f.is_open and (f.takes_ether or f.pulls)]
    if not paid or behaviour.flow.loses_track or not behaviour.flow.complete:
        return None
    if evasive := names_of(filter(_tells_simulations_apart, paid)):
        sentence = (
            "whether it pays its caller back hangs on values that a simulation makes up, such as "
            f"the gas price or the coinbase ({in_words(evasive)})"
        )
        return Detection(Kind.BAIT, Verdict.HIGH, f"the code is bait: {sentence}", evasive)
    named = [f for f in paid if f.selector is not None]
    if not named or not _can_be_emptied(behaviour):
        return None
    if lures := names_of(f for f in named if _is_lure(f, behaviour)):
        sentence = (
            f"the code is bait: under the name of a reward or a fix, it takes its caller's funds "
            f"and owes nothing for them ({in_words(lures)})"
        )
        return Detection(Kind.BAIT, Verdict.HIGH, sentence, lures)
    if not behaviour.is_small:
        return None
    silent = [f for f in named if _takes_silently(f, behaviour) or _refunds_at_will(f, behaviour)]
    if silent and not any(_serves(f) for f in behaviour.functions if f not in silent):
        names = names_of(silent)
        sentence = (
            f"the code looks like bait: it takes its caller's funds and records no claim to them "
            f"({in_words(names)}), and does nothing else for strangers"
        )
        return Detection(Kind.BAIT, Verdict.ELEVATED, sentence, names)
    if _honours_nothing(behaviour) and (names := names_of(filter(_books_silently, named))):
        sentence = (
            f"the code looks like bait: it books a deposit for its caller ({in_words(names)}), but "
            "no path pays out to anyone but its operator"
        )
        return Detection(Kind.BAIT, Verdict.ELEVATED, sentence, names)
    return None


def _honours_nothing(behaviour: Behaviour) -> bool:
    """Whether only the operator is ever paid, and what strangers get is no token either."""
    return not behaviour.token and not any(
        function.hands_on
        or any(
            is_for_users(t) and (function.is_open or t.payee != Party.CALLER)
            for t in function.transfers
        )
        for function in behaviour.functions
    )


def _books_silently(function: Function) -> bool:
    """A sale has terms, such as a cap or a closing time, and logs its buyers."""
    has_terms = any(branch.origin & (w.STORED | w.TIME) for branch in function.branches)
    if has_terms or function.logs or function.selector in _named(_GIFTS):
        return False
    return any(
        store.first.origin & w.BY_CALLER and store.second.origin & (w.VALUE | w.INPUT)
        for store in function.stores
    )


def _tells_simulations_apart(function: Function) -> bool:
    if not any(
        not branch.is_required
        and branch.origin & (w.ENVIRONMENT | w.GAS_LEFT)
        and not branch.origin & _NOT_A_PLAIN_TEST
        for branch in function.branches
    ):
        return False
    # A refund of gas is computed from these values, and a lottery hashes them.
    return any(
        transfer.payee == Party.CALLER
        and transfer.message.tested_origins & (w.ENVIRONMENT | w.GAS_LEFT)
        and not transfer.amount.origin & (w.ENVIRONMENT | w.GAS_LEFT | w.ELEMENT)
        and not (transfer.message.in_loop or transfer.message.ever_proved & w.CHECKED)
        for transfer in function.transfers
    ) and not (function.hands_on and function.records_someone)


def _can_be_emptied(behaviour: Behaviour) -> bool:
    """Whether what it is paid can reach someone, so that a trap would be worth setting."""
    return any(t.payee != Party.ITSELF for t in behaviour.transfers) or any(
        event.kind in (w.DESTROY, w.DELEGATE) for event in behaviour.flow.events
    )


def _is_lure(function: Function, behaviour: Behaviour) -> bool:
    if function.selector not in _named(_LURES) or function.hands_on or function.does(w.RESULT):
        return False
    for transfer in function.transfers:
        # A cut of the payment for an accomplice, whom the input names, does nothing for the payer.
        is_cut = transfer.asset == Asset.ETHER and transfer.amount.origin & w.VALUE
        if is_for_users(transfer) and not (is_cut and transfer.payee != Party.CALLER):
            return False
    if not function.records_someone:
        return True
    # A record is a claim only if strangers can do something else with the contract.
    return not any(
        _serves(other) for other in behaviour.functions if other.selector not in _named(_LURES)
    )


def _takes_silently(function: Function, behaviour: Behaviour) -> bool:
    if not function.keeps_no_claim or function.logs:
        return False
    if function.selector in _named(_GIFTS) or function.selector in _named(_TOP_UPS):
        return False
    if function.callers != {Caller.ANYONE} or any(b.origin & w.CALLER for b in function.branches):
        return False  # An owner's function, which does nothing for others instead of failing.
    if any(transfer.recipient.origin & w.ENVIRONMENT for transfer in function.transfers):
        return False  # A tip for the block's builder.
    if function.pulls:
        # A shop takes a set token at a set price. This takes all of one, or whichever is named.
        return any(
            pull.amount.origin & w.THEIR_TOKENS
            or (pull.payee in PRESET and party(pull.message.target) == Party.NAMED)
            for pull in function.pulls
        )
    if not function.transfers:
        return not any(branch.origin & w.INPUT for branch in function.branches)
    if _is_forwarder(function, behaviour):
        return False
    return len({transfer.recipient for transfer in function.transfers}) < 2  # Or it is a splitter.


def _is_forwarder(function: Function, behaviour: Behaviour) -> bool:
    """Whether it empties a deposit address, whose tokens anyone may send the same way too."""
    return all(t.amount.origin & w.BALANCE for t in function.transfers) and any(
        transfer.payee in PRESET and transfer.amount.origin & w.OWN_TOKENS
        for other in behaviour.functions
        if other.is_open
        for transfer in other.transfers
    )


def _refunds_at_will(function: Function, behaviour: Behaviour) -> bool:
    """Whether a switch or a quiz's answer, which its owner can change, decides on a payout."""
    paid_in = w.VALUE | w.BALANCE
    refunds = [
        t for t in function.transfers if t.payee == Party.CALLER and t.amount.origin & paid_in
    ]
    if not refunds or function.records_someone or function.hands_on:
        return False
    switches = 0
    for other in behaviour.functions:
        for store in other.stores if not other.is_open else ():
            switches |= store.first.variables
    return any(
        not branch.is_required and branch.variables & switches and not branch.origin & w.VALUE
        for branch in function.branches
    )


def _serves(function: Function) -> bool:
    """Whether it does anything for a stranger."""
    return function.is_open and (
        function.pays_users or function.records_someone or function.hands_on
    )
