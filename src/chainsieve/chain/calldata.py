"""From calldata to intents: every call is followed through the forms that are known."""

from collections.abc import Iterable
from itertools import chain, islice

from chainsieve.chain.abi import Call, Words, address_words
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.encoding import keccak, to_hex
from chainsieve.chain.forms import ADDRESS_FIRST, FORMS
from chainsieve.chain.forms.accounts import EXECUTE_USER_OP, user_operation
from chainsieve.chain.forms.permit2 import PERMIT2
from chainsieve.chain.forms.relays import DISPERSE, MULTICALL3
from chainsieve.chain.forms.safe import (
    MULTI_SEND,
    MULTI_SEND_LIBRARIES,
    SIGN_MESSAGE_LIBRARIES,
    hashed_message,
    multi_send,
)
from chainsieve.chain.intents import Act, Intent, unread
from chainsieve.chain.tokens import ETHER
from chainsieve.chain.transactions import Authorization, Transaction

MOST_CALLS = 1000
MOST_MENTIONS = 200

_CREATE2_DEPLOYER = "0x4e59b44847b379578588920ca78fbf26c0b4956c"
_MOST_SCANNED = 1 << 21  # Bytes. Offsets can make many calls of one stretch of calldata.


def intents_of(tx: Transaction) -> list[Intent]:
    """Everything that the transaction asks for. Empty if it only uses up its nonce."""
    if tx.to and tx.value and not tx.data and not tx.authorizations:  # Half of all traffic.
        return [Intent(Act.PAY, tx.to, ETHER, tx.value)]
    return follow(steps_of(tx), tx.sender)


def steps_of(tx: Transaction) -> list[Intent | Call]:
    steps: list[Intent | Call] = [delegation(each, tx.chain_id) for each in tx.authorizations]
    if tx.to is None:
        steps.append(Intent(Act.DEPLOY, tx.created or tx.sender, amount=tx.value, code=tx.data))
    elif tx.data or tx.value or tx.to not in (tx.sender, ZERO_ADDRESS):
        steps.append(Call(tx.sender, tx.to, tx.value, memoryview(tx.data)))
    return steps


def delegation(entry: Authorization, chain_id: int | None) -> Intent:
    if entry.signature and entry.authority is None:  # The chain skips it.
        return Intent(Act.MENTION, entry.delegate)
    # One for another chain is skipped here too, but anyone can then submit it there.
    is_foreign = entry.chain_id and chain_id and entry.chain_id != chain_id
    act = Act.REVOKE if entry.delegate == ZERO_ADDRESS else Act.DELEGATE
    note = f"on chain {entry.chain_id}" if is_foreign else ""
    return Intent(act, entry.delegate, owner=entry.authority, note=note)


def follow(steps: Iterable[Intent | Call], signer: str) -> list[Intent]:
    """The intents of these steps and of all calls inside them, in order. Mentions come last."""
    reading = _Reading(signer)
    pending = list(steps)[::-1]
    while pending:
        step = pending.pop()
        if isinstance(step, Call):
            pending += reversed(reading.open(step))
        else:
            reading.add(step)
    return reading.finish()


def direct_calls(call: Call) -> list[Call]:
    """What an account's operation comes to as plain calls, which can be simulated."""
    calls, words = [call], Words(call.data[4:])
    if call.is_delegated and _is_safe_batch(call):
        calls = list(islice(multi_send(words, call), MOST_CALLS))
    elif call.data[:4] == EXECUTE_USER_OP:
        calls = list(islice(user_operation(words, call), MOST_CALLS))
    if sum(len(each.data) for each in calls) > _MOST_SCANNED:
        return []
    return [each for each in calls if not each.is_delegated]


def _is_safe_batch(call: Call) -> bool:
    return call.to in MULTI_SEND_LIBRARIES and call.data[:4] == MULTI_SEND


class _Reading:
    """The intents of one request so far, and how much more work it may cause."""

    __slots__ = ("_intents", "_mentions", "_room", "_scan_room", "_signer")

    def __init__(self, signer: str) -> None:
        self._signer = signer
        self._intents: list[Intent] = []
        self._mentions: list[str] = []
        self._room, self._scan_room = MOST_CALLS, _MOST_SCANNED

    def add(self, intent: Intent) -> None:
        if intent.act is Act.MENTION:
            self._mentions.append(intent.party)
        elif intent.owner == self._signer:
            self._intents.append(Intent._make((*intent[:4], None, *intent[5:])))
        else:
            self._intents.append(intent)

    def finish(self) -> list[Intent]:
        intents = self._intents
        if self._mentions:
            named = {self._signer, ZERO_ADDRESS}
            named.update(chain.from_iterable((i.party, i.asset, i.owner or "") for i in intents))
            others = (party for party in dict.fromkeys(self._mentions) if party not in named)
            intents += (Intent(Act.MENTION, party) for party in islice(others, MOST_MENTIONS))
        return intents

    def open(self, call: Call) -> list[Intent | Call]:
        """Note the callee, and give the steps inside the call."""
        selector = bytes(call.data[:4])
        if call.is_delegated:
            return self._open_delegated(call, selector)
        inner = self._read(call, selector)
        if call.to == _CREATE2_DEPLOYER and len(call.data) > 32 and self._may_scan(call):
            inner = [_deployment(call)]
        elif not inner or (len(call.data) > 68 and all(isinstance(s, Intent) for s in inner)):
            self._scan(call)
        if call.value:
            payer, passes = call.payer or call.caller, _passes_value_on(call, inner)
            self.add(
                Intent(
                    Act.PAY, call.to, ETHER, call.value, payer, selector=selector, is_passage=passes
                )
            )
        elif not inner or self._is_intermediate(call, inner[0]):
            self.add(
                Intent(
                    Act.CALL, call.to, owner=call.caller, selector=selector, is_passage=bool(inner)
                )
            )
        return inner

    def _open_delegated(self, call: Call, selector: bytes) -> list[Intent | Call]:
        if _is_safe_batch(call):
            return self._read(call, selector)
        if call.to in SIGN_MESSAGE_LIBRARIES:
            return [hashed_message(call.caller)]
        self.add(Intent(Act.HAND_OVER, call.to, owner=call.caller, selector=selector))
        if selector == MULTI_SEND:  # The code may be anything, but these would be its payees.
            return self._read(call, selector)
        self._scan(call)
        return []

    def _read(self, call: Call, selector: bytes) -> list[Intent | Call]:
        form = FORMS.get(selector)
        if form is None:
            return []
        words = Words(call.data[4:])
        if len(words.data) > 64 and selector in ADDRESS_FIRST and _starts_with_offset(words):
            return []
        steps = list(islice(form(words, call), self._room + 1))
        if len(steps) > self._room:
            steps[-1] = unread(f"more than {MOST_CALLS:,} calls", call.to)
        self._room = max(self._room - len(steps), 0)
        return steps

    def _is_intermediate(self, call: Call, first: Intent | Call) -> bool:
        """Whether the callee is a party of its own, not the account or the token concerned."""
        if call.to in (self._signer, call.caller, PERMIT2):
            return False
        return isinstance(first, Call) or (first.asset != call.to and first.act is not Act.DEPLOY)

    def _may_scan(self, call: Call) -> bool:
        had_room = self._scan_room >= 0
        self._scan_room -= len(call.data)
        if had_room and self._scan_room < 0:
            self.add(unread("calls that repeat the same bytes too often", call.to))
        return self._scan_room >= 0

    def _scan(self, call: Call) -> None:
        if self._may_scan(call):
            self._mentions += address_words(call.data[4:])


def _starts_with_offset(words: Words) -> bool:
    """An offset where an address belongs: another function has taken the selector."""
    first = words.number(0)
    return 0 < first < len(words.data) and first % 32 == 0


def _passes_value_on(call: Call, inner: list[Intent | Call]) -> bool:
    if call.to not in (MULTICALL3, DISPERSE, _CREATE2_DEPLOYER):
        return False
    coin = (s.value if isinstance(s, Call) else s.amount if s.asset == ETHER else 0 for s in inner)
    return sum(filter(None, coin)) == call.value


def _deployment(call: Call) -> Intent:
    salt, code = bytes(call.data[:32]), bytes(call.data[32:])
    digest = keccak(b"\xff" + bytes.fromhex(call.to[2:]) + salt + keccak(code))
    return Intent(Act.DEPLOY, to_hex(digest[12:]), ETHER, call.value, call.caller, code)
