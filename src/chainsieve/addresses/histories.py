"""What a history says of an account: the model's verdict on its behaviour, and the evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from chainsieve.accounts.scorer import SOURCE, AccountScorer
from chainsieve.addresses.unpriced import UNPRICED, unpriced_findings
from chainsieve.addresses.victims import victim_findings
from chainsieve.chain.networks import ETHEREUM, Network
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.sources.transfers import Cut, History
from chainsieve.tracing.bitcoin import BITCOIN
from chainsieve.tracing.exposure import Exposure, exposure_findings

PARTIAL = "partial-history"
NO_EXPOSURE = Finding(
    "no-exposure",
    Verdict.LOW,
    "no substantial money came from a listed address or went to one, in the transfers known",
    remedy="To see further, give its counterparties' histories too.",
)

_WHY_PARTIAL = {
    Cut.ROW_LIMIT: "its history was cut at a limit of rows",
    Cut.UNINDEXED: "the explorer has yet to index part of its history",
    Cut.WATCHED_ONLY: "only the part of its history that this service watched is known",
    Cut.PRUNED: "the start of its history is no longer stored",
    Cut.OTHERS_EXPORT: "these are other accounts' exports, which show only its dealings with them",
}


def assess_histories(
    history: History,
    addresses: Sequence[str],
    scorer: AccountScorer,
    lists: AddressLists,
    exposure: Exposure | None = None,
) -> list[Assessment]:
    """Each account's assessment from the history alone, which `assess_address` then completes.

    The lists serve to judge its counterparties. Whether it is itself listed is not asked here.
    Give the `exposure` if it was measured on more transfers than the history holds.
    """
    lists = lists.on_chain(history.network)
    if history.network == BITCOIN:
        modelled = [_without_model(address, history, lists) for address in addresses]
    else:
        modelled = scorer.assess(history, addresses)
    scores = pl.DataFrame(
        [(each.subject, each.score) for each in modelled],
        {"address": pl.String, "score": pl.Float64},
        orient="row",
    )
    if exposure is None:
        exposure = exposure_in(history, addresses, lists)
    exposure = with_scores(exposure, scores, history, scorer)
    found = dealing_findings(history, addresses, lists)
    return [with_history(each, history, lists, exposure, found) for each in modelled]


def dealing_findings(
    history: History, addresses: Sequence[str] | None, lists: AddressLists
) -> dict[str, list[Finding]]:
    """What takes an account's whole transactions to see: its losses, and unpriced dealings."""
    found = victim_findings(history, addresses, lists)
    for address, finding in unpriced_findings(history, addresses, lists.on_chain(history.network)):
        found.setdefault(address, []).append(finding)
    return found


def exposure_in(history: History, addresses: Sequence[str] | None, lists: AddressLists) -> Exposure:
    """Without a block list there is nothing to be exposed to."""
    if not lists.block_lists:
        return Exposure(None, history.network)
    network = history.network
    return exposure_findings(history.transfers, lists.on_chain(network), network, addresses)


def with_scores(
    exposure: Exposure, scores: pl.DataFrame, history: History, scorer: AccountScorer
) -> Exposure:
    """A weak tie counts against an account that the model, on a whole history, nearly flags."""
    whole = scores.select("address", "score").filter(
        ~pl.col("address").is_in(list(history.partial))
    )
    return exposure.given_scores(whole, scorer.model.thresholds.elevated)


def with_history(
    modelled: Assessment,
    history: History,
    lists: AddressLists,
    exposure: Mapping[str, Sequence[Finding]],
    dealings: Mapping[str, Sequence[Finding]],
) -> Assessment:
    """The model's assessment, limited by what the history lacks and joined by what it shows."""
    address = modelled.subject
    if modelled.score is not None and (cut := history.partial.get(address)):
        modelled = _as_partial(modelled, cut)
    exposed, dealt = exposure.get(address, ()), dealings.get(address, ())
    unweighed = any(finding.id == UNPRICED for finding in dealt)
    traced = lists.block_lists and not (lists.is_trusted(address) or lists.is_blocked(address))
    if traced and not (exposed or unweighed) and modelled.verdict is Verdict.LOW:
        exposed = (NO_EXPOSURE,)
    caveats = training_caveats(history.network)
    return joined(modelled, [*dealt, *exposed, *caveats])


def training_caveats(network: Network) -> tuple[Finding, ...]:
    if network == BITCOIN or network.id == ETHEREUM.id or network.is_development:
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


def _without_model(address: str, history: History, lists: AddressLists) -> Assessment:
    """A Bitcoin address is judged by its dealings alone, so `low` needs them all, and lists."""
    if history.transfers.is_empty():
        sentence, remedy = "no history: no transaction of it is known", "Check its spelling."
        finding = Finding("no-history", Verdict.UNKNOWN, sentence, remedy=remedy)
    elif cut := history.partial.get(address):
        finding = _partial_finding(cut)
    else:
        verdict = Verdict.LOW if lists.block_lists else Verdict.UNKNOWN
        sentence = "a Bitcoin address is judged by its dealings with listed ones, not by a model"
        finding = Finding("no-model", verdict, sentence, remedy="Keep the lists up to date.")
    return Assessment(address, finding.severity, None, (finding,))


def _partial_finding(cut: Cut) -> Finding:
    remedy = "Give its whole history, or let an explorer complete it."
    return Finding(PARTIAL, Verdict.UNKNOWN, _WHY_PARTIAL[cut], {"cut": cut.value}, "", remedy)


def _as_partial(modelled: Assessment, cut: Cut) -> Assessment:
    """Part of a history can look like anything, so the model makes it neither `high` nor `low`."""
    caveat = _partial_finding(cut)
    # Any busy wallet's last few days can look like a young account's whole life.
    least = Verdict.HIGH if cut.lacks_start else Verdict.ELEVATED
    if modelled.verdict.rank >= least.rank:
        return joined(model_capped(modelled), [caveat])
    return replace(modelled, verdict=Verdict.UNKNOWN, findings=(caveat,))
