"""Judging a case whose facts are gathered. Nothing here does I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from chainsieve.chain.intents import Act, Intent, describe
from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import Transaction
from chainsieve.findings import REASON_SEPARATOR, Finding, Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.changes import Change, changes_of
from chainsieve.screening.policy import Policy
from chainsieve.screening.rule import Action, is_flagged
from chainsieve.screening.rules import not_screened, risky_account

_MOST_FINDINGS = 100
_GAINING = Act.PAY, Act.APPROVE, Act.DELEGATE, Act.HAND_OVER


@dataclass(frozen=True, slots=True)
class Decision:
    case: Case
    findings: tuple[Finding, ...]
    """Most important first. Each one's evidence names the `address` that it is about."""
    action: Action
    advised: Action
    """What the action would be without watch-only mode."""
    policy: str

    @property
    def request(self) -> Request:
        return self.case.request

    @property
    def transaction(self) -> Transaction:
        """Only for a request that is one transaction."""
        assert self.request.transaction is not None
        return self.request.transaction

    @property
    def intents(self) -> Sequence[Intent]:
        return self.case.intents

    @property
    def verdict(self) -> Verdict:
        return Verdict.worst(finding.severity for finding in self.findings)

    @property
    def reasons(self) -> str:
        return REASON_SEPARATOR.join(finding.sentence for finding in self.findings)

    @property
    def summary(self) -> str:
        """What the request asks for, in plain words."""
        return describe(self.intents, self.case.network)

    @property
    def changes(self) -> list[Change] | None:
        """What the signer would lose, gain and grant. `None` if it was not simulated."""
        return None if self.case.facts.simulation is None else changes_of(self.case)

    @property
    def revert(self) -> str | None:
        """Why the simulation failed, if it did."""
        simulation = self.case.facts.simulation
        return simulation and simulation.revert

    @property
    def unchecked(self) -> tuple[str, ...]:
        """Failed look-ups that could have stopped it."""
        return self.case.facts.unchecked

    @property
    def absent(self) -> tuple[str, ...]:
        """What else was not available. None of it stops anything."""
        return self.case.facts.absent

    @property
    def counterparties(self) -> list[str]:
        """Those whom it pays or empowers."""
        gaining = (i for i in self.intents if i.act in _GAINING and not i.is_passage)
        return list(dict.fromkeys(i.party for i in gaining if i.party not in self.case.accounts))

    @property
    def only_revokes(self) -> bool:
        return only_revokes(self.case)


def only_revokes(case: Case) -> bool:
    """Whether the request does no more than withdraw permissions or use up its nonce."""
    if not case.acts <= {Act.REVOKE} or case.facts.unchecked:
        return False
    # A contract can give the name of a revocation to a function that takes something.
    return not case.flows.losses(case.signer)


def judge(case: Case, policy: Policy) -> Decision:
    passes = policy.always_forward_revocations and only_revokes(case)
    found = [] if passes else _findings(case, policy)
    if len(found) > 1:
        found.sort(key=lambda f: (policy.action_for(f).rank, f.severity.rank), reverse=True)
        if is_flagged(found[0]):  # That little is known of a payee adds nothing to an alarm.
            found = [finding for finding in found if not _is_shrug(finding)]
    advised = policy.action_for(found[0]) if found else Action.FORWARD
    action = Action.WARN if policy.watch_only and advised.stops else advised
    return Decision(case, tuple(found[:_MOST_FINDINGS]), action, advised, policy.id)


def _is_shrug(finding: Finding) -> bool:
    return finding.id == risky_account.RULE.id and finding.severity is Verdict.UNKNOWN


def _findings(case: Case, policy: Policy) -> list[Finding]:
    """Each rule's worst finding about each address."""
    worst: dict[tuple[str, str], Finding] = {}
    for rule, settings in policy.rules_for(case):
        for hit in rule.check(case, settings):
            if case.lists.is_allowed(hit.address) and rule is not not_screened.RULE:
                continue
            key = rule.id, hit.address
            if key not in worst or hit.severity.rank > worst[key].severity.rank:
                worst[key] = rule.finding(hit)
    return list(worst.values())
