"""The verdict on one piece of code by itself, from all the detectors."""

from collections.abc import Sequence
from dataclasses import dataclass

from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.detectors import attack, bait, drainer, sweeper, token_trap
from chainsieve.contracts.detectors.detection import Detection, Reason
from chainsieve.contracts.detectors.ponzi import PonziDetector
from chainsieve.contracts.detectors.traits import TraitModel
from chainsieve.contracts.facts import plain_facts
from chainsieve.contracts.holders import Privileges
from chainsieve.findings import Assessment, Verdict
from chainsieve.models.files import shipped_model
from chainsieve.models.model import Model


@dataclass(frozen=True, slots=True)
class Scored:
    """Code with the results of the learned detectors."""

    behaviour: Behaviour
    ponzi: Detection
    token_trap: Detection | None
    attack: Detection | None


class LearnedDetectors:
    """These need nothing but the code, and are cheaper in batches."""

    def __init__(self, ponzi_model: Model) -> None:
        self._ponzi = PonziDetector(ponzi_model)
        self._tokens = TraitModel(shipped_model("contracts-tokens"), "token")
        self._attacks = TraitModel(shipped_model("contracts-attacks"), "attack")

    def score(self, behaviours: Sequence[Behaviour]) -> list[Scored]:
        schemes = self._ponzi.judge(behaviours)
        traps = token_trap.judge(self._tokens, behaviours)
        attacks = attack.judge(self._attacks, behaviours)
        return list(map(Scored, behaviours, schemes, traps, attacks))


def own_verdict(scored: Scored, privileges: Privileges, as_delegate: bool) -> Assessment:
    """The most severe detector names the kind. Of equals, the first below does."""
    behaviour = scored.behaviour
    results = (
        sweeper.detect(behaviour, as_delegate),
        drainer.detect(behaviour, privileges.keyless),
        bait.detect(behaviour),
        scored.ponzi,
        token_trap.given_renouncements(scored.token_trap, behaviour, privileges.renounced),
        scored.attack,
    )
    flagged = [each for each in results if each and each.verdict != Verdict.LOW]
    flagged.sort(key=lambda each: -each.verdict.rank)
    facts = [reason.finding(Verdict.LOW) for reason in plain_facts(behaviour, privileges)]
    if flagged:
        findings = (*(finding for each in flagged for finding in each.findings()), *facts)
        return Assessment("", flagged[0].verdict, flagged[0].score, findings, flagged[0].kind.value)
    if gap := _gap(behaviour):
        # What was seen still holds, but not what was only not seen.
        seen = [fact for fact in facts if fact.id in ("token-power", "spends-for-others")]
        return Assessment("", Verdict.UNKNOWN, None, (gap.finding(Verdict.UNKNOWN), *seen))
    clear = Reason("no-scheme", scored.ponzi.headline).finding(Verdict.LOW, scored.ponzi.source)
    return Assessment("", Verdict.LOW, scored.ponzi.score, (clear, *facts))


def _gap(behaviour: Behaviour) -> Reason | None:
    """Why some of the code was not seen."""
    flow = behaviour.flow
    if flow.jumps_past_end:
        return Reason("cut-off", "the code jumps past its own end, so it is probably cut off")
    if not flow.complete:
        sentence = "the code has too many paths to follow them all, and those seen show no fraud"
        return Reason("too-complex", sentence)
    if flow.loses_track:
        return Reason("too-complex", "the code computes jumps that could not be followed")
    return None
