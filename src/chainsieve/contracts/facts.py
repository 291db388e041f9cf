"""Plain facts about code, which are no verdict but which the guard's rules build on."""

from collections.abc import Iterator

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.access import Caller
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.functions import Function
from chainsieve.contracts.analysis.powers import Act
from chainsieve.contracts.analysis.transfers import Party
from chainsieve.contracts.detectors.detection import Reason, in_words, names_of
from chainsieve.contracts.detectors.drainer import RECIPIENTS, is_conduit
from chainsieve.contracts.detectors.token_trap import ACTS
from chainsieve.contracts.holders import Privileges

_MADE_UP = w.ENVIRONMENT | w.GAS_LEFT


def plain_facts(behaviour: Behaviour, privileges: Privileges) -> Iterator[Reason]:
    yield from _token_powers(behaviour, privileges)
    if keeping := [function for function in behaviour.functions if function.keeps_no_claim]:
        names, logging = names_of(keeping), names_of(f for f in keeping if f.logs)
        sentence = f"keeps no claim for whoever pays {in_words(names)}"
        dispatched = [f"{each:#010x}" for each in sorted(behaviour.flow.selectors)]
        evidence = {"functions": names, "logging": logging, "selectors": dispatched}
        yield Reason("keeps-no-claim", sentence, evidence)
    if behaviour.spends:
        yield _spends_for_others(behaviour, privileges.keyless)
    elif pulling := _pulling_only_from_caller(behaviour):
        yield Reason(
            "pulls-from-caller", "takes tokens only from its caller", {"functions": pulling}
        )
    if names := names_of(f for f in behaviour.functions if f.transfers and _reads_environment(f)):
        sentence = f"a payout in {in_words(names)} hangs on the block or on gas"
        yield Reason("reads-environment", sentence, {"functions": names})


def _token_powers(behaviour: Behaviour, privileges: Privileges) -> Iterator[Reason]:
    grouped: dict[tuple[Act, Caller, bool | None], list[Function]] = {}
    for act, function, caller, _ in behaviour.token.powers if behaviour.token else ():
        renounced = privileges.renounced.get(function.entry)
        grouped.setdefault((act, caller, renounced), []).append(function)
    for act, caller, renounced in sorted(grouped, key=lambda key: list(ACTS).index(key[0])):
        names = names_of(grouped[act, caller, renounced])
        who = "a hidden address" if caller == Caller.CALLBACK else caller.words
        sentence = f"{who} {'could' if renounced else 'can'} {ACTS[act]} ({in_words(names)})"
        holder = Caller.FIXED if caller == Caller.CALLBACK else caller
        evidence = {
            "power": act.value,
            "functions": names,
            "holder": holder.value,
            "renounced": renounced,
        }
        yield Reason(
            "token-power", sentence + ", but has renounced that" * bool(renounced), evidence
        )


def _spends_for_others(behaviour: Behaviour, keyless: frozenset[int]) -> Reason:
    conduits = [is_conduit(spend, behaviour, keyless) for spend in behaviour.spends]
    ranked = zip(conduits, behaviour.spends, strict=True)
    conduit, worst = min(
        ranked,
        key=lambda each: (each[0], each[1].transfer is None, each[1].caller != Caller.ANYONE),
    )
    how = "make any call, and so " * (worst.transfer is None)
    sentence = (
        f"{'as a conduit, it lets ' if conduit else 'lets '}{worst.caller.words} {how}move tokens "
        f"that others approved {RECIPIENTS[worst.recipient]} ({in_words(worst.function.names)})"
    )
    evidence = {
        "functions": names_of(spend.function for spend in behaviour.spends),
        "caller": worst.caller.value,
        "recipient": worst.recipient.value,
        "by": "transfer" if worst.transfer else "any-call",
        "conduit": conduit,
    }
    return Reason("spends-for-others", sentence, evidence)


def _pulling_only_from_caller(behaviour: Behaviour) -> list[str]:
    if any(t.payer not in (Party.CALLER, Party.ITSELF) for t in behaviour.transfers):
        return []
    return names_of(function for function in behaviour.functions if function.pulls)


def _reads_environment(function: Function) -> bool:
    decides = any(
        branch.origin & _MADE_UP and not branch.is_required for branch in function.branches
    )
    return any(
        (transfer.amount.origin | transfer.recipient.origin) & _MADE_UP
        or transfer.message.tested_origins & (_MADE_UP if decides else w.ENVIRONMENT)
        for transfer in function.transfers
    )
