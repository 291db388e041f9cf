"""What one block teaches, and what in it deserves an alert."""

from collections.abc import Sequence

from chainsieve.chain.blocks import Block
from chainsieve.findings import Verdict
from chainsieve.screening.activity import Activity
from chainsieve.screening.case import Moment
from chainsieve.screening.facts import Code
from chainsieve.screening.memory import Memory
from chainsieve.screening.rules import malicious_contract, ponzi_contract, risky_account
from chainsieve.screening.screener import Screener
from chainsieve.screening.trusted_code import PONZI, code_hit
from chainsieve.service.core import Service
from chainsieve.service.store.alerts import Alert, Origin, alerts_of
from chainsieve.service.store.blocks import Digest, NewContract, market_before
from chainsieve.sources.blocks import transfers_of


def digest_block(service: Service, block: Block, contracts: Sequence[NewContract]) -> Digest:
    screener = Screener(service.lookups.for_blocks, Memory())
    for new in contracts:
        screener.memory.note_contract(new.assessment.subject, Code(new.assessment), block.time)
    usual = market_before(service.store, block.number).usual_gas_price or block.usual_gas_price
    setting = service.setting(Moment(block.time, block.base_fee, usual))
    activity = Activity()
    alerts: list[Alert] = []
    for decision, seen in screener.screen_block(block, setting):
        activity.extend(seen)
        alerts += filter(is_news, alerts_of(decision, Origin.BLOCK, block.number))
    for new in contracts:
        address = new.assessment.subject
        if hit := code_hit(new.assessment, address, f"the new contract {address}"):
            rule = ponzi_contract if hit.evidence["kind"] == PONZI else malicious_contract
            alerts.append(Alert(rule.RULE.finding(hit), Origin.BLOCK, new.hash, block.number))
    wanted = [alert for alert in alerts if service.reports(alert.finding)]
    transfers = transfers_of(block)
    return Digest(block, transfers, activity, contracts, wanted, activity.planted, activity.drains)


def is_news(alert: Alert) -> bool:
    """An `elevated` account has an alert of its own, and gets no other for each transaction."""
    return alert.finding.id != risky_account.RULE.id or alert.finding.severity is Verdict.HIGH
