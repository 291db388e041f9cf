"""What one block teaches, and what in it deserves an alert."""

from collections.abc import Sequence

from chainsieve.chain.blocks import Block
from chainsieve.findings import Verdict
from chainsieve.screening.facts import Code, Lessons
from chainsieve.screening.memory import Memory, screen_block
from chainsieve.screening.rule import Moment
from chainsieve.screening.rules import ponzi_contract, risky_account
from chainsieve.service.core import Service
from chainsieve.service.facts.lookups import Reach, ServiceFacts
from chainsieve.service.store.alerts import Alert, Origin, alerts_of
from chainsieve.service.store.blocks import Digest, NewContract, market_before
from chainsieve.sources.blocks import transfers_of


class _BlockFacts(ServiceFacts):
    """The store and the block's own contracts. A block is too large to ask the network about."""

    def __init__(self, service: Service, fresh: dict[str, Code]) -> None:
        super().__init__(service.knowledge, Memory(), Reach.STORE, use_explorer=False)
        self._fresh = fresh

    def code(self, address: str) -> Code | None:
        return self._fresh.get(address) or super().code(address)


def digest_block(service: Service, block: Block, contracts: Sequence[NewContract]) -> Digest:
    fresh = {new.assessment.subject: Code(new.assessment, block.time) for new in contracts}
    facts = _BlockFacts(service, fresh)
    usual = market_before(service.store, block.number).usual_gas_price or block.usual_gas_price
    moment = Moment(block.time, block.base_fee, usual)
    lessons = Lessons([], [])
    alerts: list[Alert] = []
    for decision, learnt in screen_block(block, moment, facts, service.lists, service.policy):
        facts.gaps.clear()
        lessons.sent.extend(learnt.sent)
        lessons.payees.extend(learnt.payees)
        alerts += filter(is_news, alerts_of(decision, Origin.BLOCK, block.number))
    for new in contracts:
        address = new.assessment.subject
        if hit := ponzi_contract.code_hit(new.assessment, address, f"the new contract {address}"):
            alerts.append(
                Alert(hit.finding(ponzi_contract.ID), Origin.BLOCK, new.hash, block.number)
            )
    wanted = [alert for alert in alerts if service.reports(alert.finding)]
    return Digest(block, transfers_of(block), lessons, contracts, wanted)


def is_news(alert: Alert) -> bool:
    """An `elevated` account has an alert of its own, and gets no other for each transaction."""
    return alert.finding.id != risky_account.RULE.id or alert.finding.severity is Verdict.HIGH
