"""One transaction through the rules and the policy, for the guard, the watcher and files alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from chainsieve.chain.blocks import Outcome
from chainsieve.chain.calldata import intents_of
from chainsieve.chain.intents import Act, Intent, describe
from chainsieve.chain.transactions import Transaction
from chainsieve.entities.lists import ALLOWED, AddressLists
from chainsieve.findings import REASON_SEPARATOR, Finding, Verdict
from chainsieve.screening.facts import Facts
from chainsieve.screening.policy import Policy
from chainsieve.screening.rule import Action, Case, Moment
from chainsieve.screening.rules import not_screened

_MOST_FINDINGS = 100


@dataclass(frozen=True, slots=True)
class Decision:
    transaction: Transaction
    intents: Sequence[Intent]
    findings: tuple[Finding, ...]
    """Most important first. Each one's evidence names the `address` that it is about."""
    action: Action
    advised: Action
    """What the action would be without watch-only mode."""
    policy: str

    @property
    def verdict(self) -> Verdict:
        return Verdict.worst(finding.severity for finding in self.findings)

    @property
    def reasons(self) -> str:
        return REASON_SEPARATOR.join(finding.sentence for finding in self.findings)

    @property
    def summary(self) -> str:
        """What the transaction does, in plain words."""
        return describe(self.intents)

    @property
    def is_thorough(self) -> bool:
        return all(finding.id != not_screened.ID for finding in self.findings)


def screen_transaction(
    tx: Transaction,
    moment: Moment,
    facts: Facts,
    lists: AddressLists,
    policy: Policy,
    outcome: Outcome | None = None,
) -> Decision:
    """Judge a transaction. Give the `outcome` of one that is mined."""
    intents = intents_of(tx)
    case = Case(tx, intents, moment, outcome, facts, lists, policy.tokens)
    if any(intent.maybe_token_zero for intent in intents):
        case.intents = [_as_nft_approval(intent, facts) for intent in intents]
    harmless = all(intent.act is Act.REVOKE for intent in case.intents)
    found = [] if harmless and policy.always_forward_revocations else list(_findings(case, policy))
    found.sort(key=lambda f: (policy.action_for(f).rank, f.severity.rank), reverse=True)
    advised = policy.action_for(found[0]) if found else Action.FORWARD
    action = Action.WARN if policy.watch_only and advised.stops else advised
    return Decision(tx, case.intents, tuple(found[:_MOST_FINDINGS]), action, advised, policy.id)


def _as_nft_approval(intent: Intent, facts: Facts) -> Intent:
    if intent.maybe_token_zero and facts.is_nft(intent.asset):
        return intent._replace(act=Act.APPROVE, amount=1)
    return intent


def is_allowed(address: str, lists: AddressLists) -> bool:
    listed = lists.finding(address)
    return listed is not None and listed.id == ALLOWED


def _findings(case: Case, policy: Policy) -> Iterator[Finding]:
    for rule, settings in policy.active_rules:
        worst: dict[str, Finding] = {}
        for hit in rule.check(case, settings):
            if is_allowed(hit.address, case.lists) and rule.id != not_screened.ID:
                continue
            if hit.address not in worst or hit.severity.rank > worst[hit.address].severity.rank:
                worst[hit.address] = hit.finding(rule.id)
        yield from worst.values()
