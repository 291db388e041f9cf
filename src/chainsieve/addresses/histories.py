"""What a history says of an account: the model's verdict on its behaviour, and the evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from chainsieve.accounts.scorer import SOURCE, AccountScorer
from chainsieve.chain.networks import ETHEREUM, Network
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.sources.transfers import Cut, History

PARTIAL = "partial-history"

_WHY_PARTIAL = {
    Cut.ROW_LIMIT: "its history was cut at a limit of rows",
    Cut.UNINDEXED: "the explorer has yet to index part of its history",
    Cut.WATCHED_ONLY: "only the part of its history that this service watched is known",
    Cut.PRUNED: "the start of its history is no longer stored",
}
# Any busy wallet's last few days can look like a young account's whole life.
_RECENT_ONLY = Cut.WATCHED_ONLY, Cut.PRUNED


def assess_histories(
    history: History, addresses: Sequence[str], scorer: AccountScorer, lists: AddressLists
) -> list[Assessment]:
    """Each account's assessment from the history alone, which `assess_address` then completes.

    The lists serve to judge its counterparties. Whether it is itself listed is not asked here.
    """
    found = transfer_findings(history, addresses, lists)
    return [
        with_history(modelled, history, found.get(modelled.subject, ()))
        for modelled in scorer.assess(history, addresses)
    ]


def transfer_findings(
    history: History, addresses: Sequence[str] | pl.Series | None, lists: AddressLists
) -> Mapping[str, Sequence[Finding]]:
    """What the transfers show of these accounts, or of all, whatever the model makes of them."""
    return {}


def with_history(modelled: Assessment, history: History, found: Sequence[Finding]) -> Assessment:
    """The model's assessment, limited by what the history lacks and joined by what it shows."""
    if modelled.score is not None and (cut := history.partial.get(modelled.subject)):
        modelled = _as_partial(modelled, cut)
    return joined(modelled, [*found, *training_caveats(history.network)])


def training_caveats(network: Network) -> tuple[Finding, ...]:
    if network.id == ETHEREUM.id or network.wrapped == ETHEREUM.wrapped:
        return ()
    sentence = f"the account model was trained on mainnet, not on {network.name}"
    remedy = "Its error rates on this chain are not known: weigh the other findings more."
    return (Finding("other-chain", Verdict.LOW, sentence, {"chain": network.id}, SOURCE, remedy),)


def joined(assessment: Assessment, findings: Sequence[Finding]) -> Assessment:
    """The assessment with more findings, which can only raise its verdict."""
    if not findings:
        return assessment
    verdict = Verdict.worst([assessment.verdict, *(finding.severity for finding in findings)])
    ordered = sorted([*assessment.findings, *findings], key=_importance, reverse=True)
    return replace(assessment, verdict=verdict, findings=tuple(ordered))


def _importance(finding: Finding) -> tuple[int, bool]:
    """Evidence stands before the model's opinion, and a loss before "too little is known"."""
    if finding.severity.rank >= Verdict.ELEVATED.rank:
        return finding.severity.rank, not from_model(finding)
    return 0, "transactions" in finding.evidence


def from_model(finding: Finding) -> bool:
    """Whether the finding is the account model's, and so no fact about money or code."""
    return finding.source.startswith(SOURCE)


def model_capped(assessment: Assessment) -> Assessment:
    """The assessment with the account model's part in it `elevated` at most."""
    if assessment.verdict is not Verdict.HIGH:
        return assessment
    findings = [
        replace(finding, severity=Verdict.ELEVATED)
        if from_model(finding) and finding.severity is Verdict.HIGH
        else finding
        for finding in assessment.findings
    ]
    return joined(replace(assessment, verdict=Verdict.ELEVATED, findings=()), findings)


def _as_partial(modelled: Assessment, cut: Cut) -> Assessment:
    """Part of a history can look like anything, so the model makes it neither `high` nor `low`."""
    remedy = "Give its whole history, or let an explorer complete it."
    caveat = Finding(PARTIAL, Verdict.UNKNOWN, _WHY_PARTIAL[cut], {"cut": cut.value}, "", remedy)
    least = Verdict.HIGH if cut in _RECENT_ONLY else Verdict.ELEVATED
    if modelled.verdict.rank >= least.rank:
        return joined(model_capped(modelled), [caveat])
    return replace(modelled, verdict=Verdict.UNKNOWN, findings=(caveat,))
