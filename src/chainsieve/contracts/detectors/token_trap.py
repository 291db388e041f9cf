"""Token traps: tokens that are built so that buyers cannot sell, or lose what they hold.

USDT can mint and freeze too, so no one power is fraud. Concealing one is, and a model weighs
the rest. It reads only what the code does, since the compiler's age would give away the labels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.powers import Act, Power
from chainsieve.contracts.detectors.detection import Detection, Kind, Reason, in_words, names_of
from chainsieve.contracts.detectors.token_traits import (
    can_be_steered,
    concealed_powers,
    token_traits,
)
from chainsieve.contracts.detectors.traits import TraitModel
from chainsieve.findings import Verdict

ACTS = {
    Act.HOOK: "replace the contract that each transfer consults",
    Act.REWRITE: "lower or overwrite the balances of others",
    Act.FREEZE: "bar single accounts from transfers",
    Act.TAX: "change the fee on transfers",
    Act.LIMIT: "change a limit that transfers must meet",
    Act.PAUSE: "switch transfers on or off",
    Act.MINT: "mint",
}
_CONCEALMENTS = {
    Act.MINT: "the supply does not show it",
    Act.REWRITE: "the supply does not show it",
    Act.TAX: "it has no upper limit",
    Act.HOOK: "no getter shows which it is",
}


def judge(model: TraitModel, behaviours: Sequence[Behaviour]) -> list[Detection | None]:
    """One result for each token that is flagged."""
    tokens = {row: each for row, each in enumerate(behaviours) if can_be_steered(each)}
    scores = model.scores([token_traits(behaviour) for behaviour in tokens.values()])
    found: list[Detection | None] = [None] * len(behaviours)
    for (row, behaviour), score in zip(tokens.items(), scores, strict=True):
        verdict, concealed = model.thresholds.verdict(score), concealed_powers(behaviour)
        if verdict != Verdict.LOW:
            found[row] = replace(
                _detection(behaviour, concealed), verdict=verdict, score=score, source=model.source
            )
        elif concealed:
            found[row] = _detection(behaviour, concealed)
    return found


def given_renouncements(
    detection: Detection | None, behaviour: Behaviour, renounced: Mapping[int, bool | None]
) -> Detection | None:
    """One step milder if nobody holds any power now. What was set earlier may still bite."""
    token = behaviour.token
    if detection is None or token is None or token.hooks or not token.powers:
        return detection
    if not all(renounced.get(power.function.entry) for power in token.powers):
        return detection
    return (
        replace(detection, verdict=Verdict.ELEVATED) if detection.verdict == Verdict.HIGH else None
    )


def _detection(behaviour: Behaviour, concealed: list[Power]) -> Detection:
    token = behaviour.token
    assert token is not None
    headline = "the token is built like known rug pulls"
    if concealed:
        act = concealed[0].act
        names = names_of(power.function for power in concealed if power.act == act)
        headline = f"the token has a concealed way to {ACTS[act]} ({in_words(names)}): "
        headline += f"it logs nothing, and {_CONCEALMENTS[act]}"
    elif not (token.powers or token.hooks):
        headline += ", though no power over its holders was found"
    details = []
    if token.hooks:
        evidence = {"functions": names_of(token.transfers)}
        details.append(
            Reason(
                "transfer-hook",
                "transfers call another contract, which can make them fail",
                evidence,
            )
        )
    functions = names_of(p.function for p in concealed or token.powers) or names_of(token.transfers)
    return Detection(Kind.TOKEN_TRAP, Verdict.ELEVATED, headline, functions, details)
