"""The one verdict on an address. Commands, the service, the rules and Spark all end here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from chainsieve.accounts.reasons import NO_HISTORY
from chainsieve.addresses.histories import joined, model_capped
from chainsieve.entities.lists import ALLOWED, BLOCKED, AddressLists
from chainsieve.findings import Assessment, Finding, Verdict

LISTED_DELEGATE = "listed-delegate"
RISKY_DELEGATE = "risky-delegate"
UNKNOWN_DELEGATE = "unknown-delegate"
NOT_FETCHED = "not-fetched"
NOT_LISTED = "not-listed"

_IF_DELEGATED = "Send it nothing. If it is yours, move what is left to a new key."


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that was gathered on an address. `None` means none, unless `missing` says otherwise."""

    history: Assessment | None = None
    """From `assess_histories`."""
    code: Assessment | None = None
    """Of its code, if it is a contract."""
    delegate: str | None = None
    """The address whose code it runs (EIP-7702)."""
    delegate_code: Assessment | None = None
    missing: Mapping[str, str] = field(default_factory=dict)
    """What was asked for and not had, such as `code`, with the cause."""


def assess_address(address: str, evidence: Evidence, lists: AddressLists) -> Assessment:
    """The most concerning thing that the evidence shows, unless the address is on a list."""
    assessment = evidence.history or _without_history(address, evidence)
    if evidence.code is not None:
        assessment = _with_code(assessment, evidence.code)
    gaps = [_not_fetched(what, why) for what, why in evidence.missing.items()]
    assessment = joined(assessment, [*_delegate_findings(evidence, lists), *gaps])
    return with_lists(assessment, lists)


def with_lists(assessment: Assessment, lists: AddressLists) -> Assessment:
    """A list decides, and the score stays. No allow list outweighs a block-listed delegate."""
    hits, findings = lists.findings(assessment.subject), assessment.findings
    if not hits:
        if assessment.verdict is Verdict.LOW:
            return replace(assessment, findings=(*findings, not_listed(lists)))
        return assessment
    if hits[0].id == ALLOWED and any(finding.id == LISTED_DELEGATE for finding in findings):
        return replace(assessment, findings=(*findings, *hits))
    return replace(assessment, verdict=hits[0].severity, findings=(*hits, *findings))


def not_listed(lists: AddressLists) -> Finding:
    """What the block lists rule out."""
    names = [listed.name for listed in lists.block_lists]
    if not names:
        sentence, remedy = "no block list was checked", "Run `chainsieve lists update`."
        return Finding(NOT_LISTED, Verdict.LOW, sentence, {"lists": names}, "", remedy)
    sentence, remedy = f"on no block list ({', '.join(names)})", "Keep the lists up to date."
    return Finding(NOT_LISTED, Verdict.LOW, sentence, {"lists": names}, "", remedy)


def _without_history(address: str, evidence: Evidence) -> Assessment:
    if "history" in evidence.missing:
        return Assessment(address, Verdict.UNKNOWN)
    finding = Finding("no-history", Verdict.UNKNOWN, NO_HISTORY, remedy="Give its history.")
    return Assessment(address, Verdict.UNKNOWN, None, (finding,))


def _with_code(of_history: Assessment, of_code: Assessment) -> Assessment:
    """The more concerning verdict with its score, and the findings of both."""
    # A busy contract takes money from strangers just as a phisher does.
    both = of_code, model_capped(of_history)
    first, second = sorted(both, key=lambda each: -each.verdict.rank)
    findings = first.findings + second.findings
    return replace(first, subject=of_history.subject, findings=findings, kind=of_code.kind)


def _delegate_findings(evidence: Evidence, lists: AddressLists) -> list[Finding]:
    delegate, code = evidence.delegate, evidence.delegate_code
    if delegate is None:
        return []
    handed = f"has handed control (EIP-7702) to {delegate}"
    if (hit := lists.finding(delegate)) and hit.id == BLOCKED:
        sentence = f"{handed}, which is {hit.sentence}"
        return [replace(hit, id=LISTED_DELEGATE, sentence=sentence, remedy=_IF_DELEGATED)]
    if hit or code is None or code.verdict is Verdict.LOW:
        return []
    if code.verdict is Verdict.UNKNOWN:
        sentence, remedy = f"{handed}, whose code could not be judged", "Find out whose code it is."
        return [
            Finding(UNKNOWN_DELEGATE, code.verdict, sentence, {"delegate": delegate}, "", remedy)
        ]
    sentence = ": ".join(
        [f"{handed}, whose code is flagged", *(f.sentence for f in code.findings[:1])]
    )
    facts = {"delegate": delegate, "kind": code.kind}
    return [Finding(RISKY_DELEGATE, code.verdict, sentence, facts, "", _IF_DELEGATED)]


def _not_fetched(what: str, why: str) -> Finding:
    sentence = f"the {what} could not be fetched: {why}"
    return Finding(NOT_FETCHED, Verdict.UNKNOWN, sentence, {"missing": what}, "", "Try again.")
