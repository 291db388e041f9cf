"""Attack contracts: code that is built to exploit one protocol, once.

Arbitrage bots borrow and swap too, so a model weighs the signs, and says `elevated` at most. It
reads no address and no name of a lender, since those would tell it the chain.
"""

import functools
import operator
from collections.abc import Iterator, Sequence

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.events import Message
from chainsieve.contracts.analysis.functions import Function
from chainsieve.contracts.analysis.signatures import CALLBACKS, FLASH_CALLBACKS, selectors
from chainsieve.contracts.analysis.transfers import PRESET, Party, party
from chainsieve.contracts.detectors.detection import Detection, Kind, Reason, in_words, names_of
from chainsieve.contracts.detectors.traits import TraitModel, at_least
from chainsieve.findings import Verdict

_ROUTED = "(uint256,uint256,address[],address,uint256)"
_CALLS = {
    name: selectors(signatures)
    for name, signatures in {
        "a flash loan": """
            flashLoan(uint256,uint256,address,bytes) flashLoan(address,address[],uint256[],bytes)
            flashLoan(address,address[],uint256[],uint256[],address,bytes,uint16)
            flashLoanSimple(address,address,uint256,bytes,uint16) flashLoan(address,uint256,bytes)
            flashLoan(address,address,uint256,bytes) flash(address,uint256,uint256,bytes)""",
        "a pool's swap": "swap(uint256,uint256,address,bytes)",
        "a concentrated pool's swap": "swap(address,bool,int256,uint160,bytes)",
        "a router's swap": f"""
            swapExactTokensForTokens{_ROUTED} swapTokensForExactTokens{_ROUTED}
            swapExactTokensForETH{_ROUTED} swapExactETHForTokens(uint256,address[],address,uint256)
            swapExactTokensForTokensSupportingFeeOnTransferTokens{_ROUTED}
            swapExactTokensForETHSupportingFeeOnTransferTokens{_ROUTED}
            swapExactETHForTokensSupportingFeeOnTransferTokens(uint256,address[],address,uint256)""",
        "a pool's reserves": "getReserves() slot0() getAmountsOut(uint256,address[])",
        "a pool's upkeep": "skim(address) sync()",
        "approve": "approve(address,uint256)",
        "balanceOf": "balanceOf(address)",
        "transfer": "transfer(address,uint256)",
        "transferFrom": "transferFrom(address,address,uint256)",
        "wrapping": "deposit() withdraw(uint256)",
        "a lender": """
            mint() mint(uint256) borrow(uint256) redeem(uint256) redeemUnderlying(uint256)
            enterMarkets(address[]) repayBorrow(uint256) deposit(uint256) stake(uint256)""",
    }.items()
}
_CALL_NAMES = {each: name for name, members in _CALLS.items() for each in members}
_RECEIVERS = selectors("""
    onERC721Received(address,address,uint256,bytes) onTokenTransfer(address,uint256,bytes)
    onERC1155Received(address,address,uint256,uint256,bytes)
    tokensReceived(address,address,address,uint256,bytes,bytes)
    tokensToSend(address,address,address,uint256,bytes,bytes)
""")
_GIVEN = {"its balance": w.OWN_TOKENS, "itself": w.SELF, "input": w.INPUT, "the caller": w.CALLER}
_ANY_GIVEN = sum(_GIVEN.values())
_TESTED = {
    "the clock": w.TIME,
    "the block": w.ENVIRONMENT | w.GAS_LEFT,
    "its tokens": w.OWN_TOKENS,
    "others' tokens": w.THEIR_TOKENS,
    "a signature": w.SIGNER,
    "the payment": w.VALUE,
}
_EVENTS = {w.DESTROY: "destroys it", w.CREATE: "creates a contract"}


def judge(model: TraitModel, behaviours: Sequence[Behaviour]) -> list[Detection | None]:
    """One result for each contract that is flagged."""
    able = {row: each for row, each in enumerate(behaviours) if calls_out(each)}
    scores = model.scores([attack_traits(behaviour) for behaviour in able.values()])
    found: list[Detection | None] = [None] * len(behaviours)
    for (row, behaviour), score in zip(able.items(), scores, strict=True):
        if model.thresholds.verdict(score) != Verdict.LOW:
            functions = names_of(f for f in behaviour.functions if f.hands_on)
            headline = "the code is built like known attack contracts"
            details = list(_reasons(behaviour))
            found[row] = Detection(
                Kind.ATTACK, Verdict.ELEVATED, headline, functions, details, score, model.source
            )
    return found


def calls_out(behaviour: Behaviour) -> bool:
    """Whether it asks any contract for more than a transfer, as every attack must."""
    return any(
        function.messages
        and function.hands_on
        and any(message.is_call for message in function.messages)
        for function in behaviour.functions
    )


def _reasons(behaviour: Behaviour) -> Iterator[Reason]:
    for place, name, sentence in (
        ("loan callback", "flash-loan", "acts on a flash loan in"),
        ("receiver", "re-entry", "calls out again while it is being paid, in"),
    ):
        if names := names_of(f for f in behaviour.functions if _place(f) == place and f.hands_on):
            yield Reason(name, f"{sentence} {in_words(names)}", {"functions": names})
    asked = {message.selector for message in behaviour.flow.messages if message.selector > 0}
    shown = [name for name, members in _CALLS.items() if name.startswith("a ") and asked & members]
    if shown:
        yield Reason("calls", f"calls on {in_words(shown)}", {"calls": shown})


def _re_enters(behaviour: Behaviour) -> bool:
    """Whether what it does on being paid includes a call that another function makes too."""
    receiving: set[int] = set()
    starting: set[int] = set()
    for function in behaviour.functions:
        asked = {m.selector for m in function.messages if m.is_call and m.selector > 0}
        (receiving if _place(function) == "receiver" else starting).update(asked)
    return bool(receiving & starting)


def _place(function: Function) -> str:
    if function.selector in FLASH_CALLBACKS:
        return "loan callback"
    if function.selector in CALLBACKS:
        return "swap callback"
    if function.selector is None or function.selector in _RECEIVERS:
        return "receiver"
    return "open function" if function.is_open else "privileged function"


def attack_traits(behaviour: Behaviour) -> set[str]:
    """What the attack model reads."""
    traits, flow = set(), behaviour.flow
    calls_seen: set[tuple[str, str, Party, int, int]] = set()
    moves: set[tuple[str, str, str]] = set()
    for function in behaviour.functions:
        place = _place(function)
        traits.add(f"has {place}, for {'anyone' if function.is_open else 'some'}")
        calls_seen.update((place, *_call(message)) for message in function.messages)
        moves.update((t.asset, t.payer, t.payee) for t in function.transfers)
        traits.update(f"{place} {_EVENTS[e.kind]}" for e in function.others if e.kind in _EVENTS)
        if function.stores:
            traits.add(
                f"{place} stores"
                + " records" * any(s.first.origin & w.MAPPED for s in function.stores)
            )
        if function.logs:
            traits.add(f"{place} logs")
    for place, what, callee, in_loop, given in calls_seen:
        target = "a set address" if callee in PRESET else callee
        traits |= {f"calls {what}", f"calls {what} at {target}", f"{place} calls {what}"}
        traits.update(f"passes {name} to {what}" for name, bits in _GIVEN.items() if given & bits)
        if in_loop:
            traits.add(f"calls {what} in a loop")
    traits.update(f"{asset} from {payer} to {payee}" for asset, payer, payee in moves)
    tested = functools.reduce(operator.or_, (branch.origin for branch in flow.branches), 0)
    traits.update(f"tests {name}" for name, bits in _TESTED.items() if tested & bits)
    if _re_enters(behaviour):
        traits.add("repeats a call while it is being paid")
    if not any(
        function.is_open and function.stores and function.logs for function in behaviour.functions
    ):
        traits.add("books nothing for strangers")
    calls = [message for message in flow.messages if message.is_call]
    targets = {
        (m.target.base, m.target.variables) for m in flow.messages if party(m.target) in PRESET
    }
    busiest = max(len({m.offset for m in f.messages}) for f in behaviour.functions)
    traits.update(
        at_least("functions", len(behaviour.functions)),
        at_least("getters", sum(f.does(w.RESULT) and not f.messages for f in behaviour.functions)),
        at_least("kinds of log", len({e.first.constant for e in flow.events if e.kind == w.LOG})),
        at_least("set targets", len(targets)),
        at_least("unusual calls", len({m.selector for m in calls} - _CALL_NAMES.keys())),
        at_least("calls in one function", busiest),
        at_least("mappings", sum(name % 2 for name in flow.variables)),
    )
    return traits


def _call(message: Message) -> tuple[str, Party, int, int]:
    """What it asks, of whom, whether in a loop, and with what. Most of a contract's are alike."""
    selector, is_call = message.selector, message.is_call
    what = _CALL_NAMES.get(selector) or _other_call(selector, is_call)
    given = message.origin_of(0) | message.origin_of(1) if selector > 0 and is_call else 0
    what = "a delegate" if message.is_delegated else what
    return what, party(message.target), message.in_loop, given & _ANY_GIVEN


def _other_call(selector: int, is_call: bool) -> str:
    if selector < 0:
        return "what it is given" if selector == w.GIVEN_DATA else "with no data"
    return "something else" if is_call else "a getter"
