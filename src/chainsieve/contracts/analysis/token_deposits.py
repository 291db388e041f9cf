"""Deposits in a token, restated as deposits of ether so that one analysis reads both."""

import itertools
from dataclasses import replace

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.events import Event, Message
from chainsieve.contracts.analysis.transfers import Asset, Party, Transfer
from chainsieve.contracts.analysis.words import Word

_NO_VALUE = w.proof(w.NO_VALUE)


def same_token(one: Word, other: Word) -> bool:
    """Whether these could be one token. Two immutables that are not yet filled in could."""
    if (one.origin | other.origin) & w.INPUT:
        return bool(one.origin & (w.INPUT | w.ELEMENT) and other.origin & (w.INPUT | w.ELEMENT))
    if one.variables or other.variables:
        return bool(one.variables & other.variables)
    return one.base == other.base


def deposits_of(behaviour: Behaviour) -> list[Transfer]:
    """The transfers by which strangers pay in tokens."""
    return [
        pull
        for function in behaviour.functions
        for pull in function.pulls
        if pull.asset == Asset.TOKEN and not behaviour.access.who(pull.message).is_privileged
    ]


def with_own_answers(behaviour: Behaviour) -> Behaviour:
    """The same code, if each `this.getter()` were an internal call."""
    flow = behaviour.flow
    asked = {(m.entry, m.selector + 1) for m in flow.messages if m.target.origin == w.SELF}
    answers: dict[int, Word] = {}
    for event in flow.events if asked else ():
        for entry, getter in asked if event.kind == w.RESULT else ():
            if event.entry == getter:
                answers[entry] = _joined(answers.get(entry, event.second), event.second)
    if not answers:
        return behaviour

    def answered(word: Word, entry: int) -> Word:
        if entry not in answers or not word.origin & w.ANSWER:
            return word
        # The getter's input is not this function's, and is taken to name the caller.
        answer = answers[entry]
        origin = answer.origin & ~(w.INPUT | w.ARGUMENTS | w.KEY_ARGUMENTS | w.BY_INPUT)
        origin |= w.BY_CALLER * bool(answer.origin & w.BY_INPUT)
        return _joined(word, answer._replace(origin=origin))

    def with_arguments(message: Message) -> Message:
        words = (answered(message.argument(number), message.entry) for number in range(5))
        return message._replace(argument_fields=tuple(itertools.chain(*words)))

    events = [event._replace(second=answered(event.second, event.entry)) for event in flow.events]
    messages = list(map(with_arguments, flow.messages))
    return Behaviour(behaviour.code, replace(flow, events=events, messages=messages))


def _joined(one: Word, other: Word) -> Word:
    return one._replace(origin=one.origin | other.origin, variables=one.variables | other.variables)


def as_ether(behaviour: Behaviour, deposits: list[Transfer]) -> Behaviour:
    """The same code, if the token of these deposits were ether, and ether were nothing."""
    paid: dict[int, Word] = {}
    for deposit in deposits:
        known = paid.get(deposit.message.entry, deposit.amount)
        paid[deposit.message.entry] = _joined(known, deposit.amount)

    def restated(event: Event) -> Event:
        amount = paid.get(event.entry)
        origin = event.second.origin & ~(w.VALUE | w.BALANCE)
        if origin & w.OWN_TOKENS:
            # In a deposit, a difference of balances is how much arrived.
            origin |= w.VALUE if amount and origin & w.SUBTRACTED else w.BALANCE
        if amount and stems_from(event.second, amount):
            origin = origin & ~w.INPUT | w.VALUE
        return event._replace(
            proved=event.proved & ~_NO_VALUE if amount else event.proved | _NO_VALUE,
            tested_origins=event.tested_origins
            | w.BALANCE * bool(event.tested_origins & w.OWN_TOKENS),
            second=event.second._replace(origin=origin),
        )

    events = [event for event in behaviour.flow.events if event.kind == w.STORE]
    events += [
        Event(*t.message[:6], w.CALL, t.message.offset, t.recipient, t.amount)
        for t in behaviour.transfers
        if t.asset == Asset.TOKEN
        and t.payee != Party.ITSELF
        and any(same_token(t.message.target, deposit.message.target) for deposit in deposits)
    ]
    flow = replace(behaviour.flow, events=list(map(restated, events)), value_tested=frozenset(paid))
    return Behaviour(behaviour.code, flow)


def stems_from(word: Word, amount: Word) -> bool:
    """Whether it comes from this amount, which is an argument or else a price in storage."""
    if arguments := amount.origin & w.ARGUMENTS:
        return bool(word.origin & arguments)
    return bool(amount.variables) and word.variables & amount.variables == amount.variables
