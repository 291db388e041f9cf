"""What one block shows, and what in it deserves an alert."""

from collections.abc import Callable, Iterator, Sequence

from chainsieve.chain.blocks import Block
from chainsieve.findings import Finding, Verdict
from chainsieve.screening.activity import Activity
from chainsieve.screening.case import Moment
from chainsieve.screening.facts import Code
from chainsieve.screening.gathering import Gatherer
from chainsieve.screening.memory import Memory
from chainsieve.screening.rules import malicious_contract, ponzi_contract, risky_account
from chainsieve.screening.screener import Screener, Setting
from chainsieve.screening.trusted_code import PONZI, code_hit
from chainsieve.service.store.alerts import NewAlert, Origin, alerts_of
from chainsieve.service.store.blocks import BlockRecord, NewContract, market_before
from chainsieve.service.store.database import Store
from chainsieve.sources.blocks import transfers_of


class BlockExaminer:
    def __init__(
        self,
        store: Store,
        gatherer: Gatherer,
        setting: Callable[[Moment], Setting],
        reports: Callable[[Finding], bool],
    ) -> None:
        self._store, self._gatherer = store, gatherer
        self._setting, self._reports = setting, reports

    def examine(self, block: Block, contracts: Sequence[NewContract] = ()) -> BlockRecord:
        screener = Screener(self._gatherer, Memory())
        for new in contracts:
            screener.memory.note_contract(new.assessment.subject, Code(new.assessment), block.time)
        usual = market_before(self._store, block.number).usual_gas_price or block.usual_gas_price
        setting = self._setting(Moment(block.time, block.base_fee, usual))
        activity, alerts = Activity(), list[NewAlert]()
        for decision, seen in screener.screen_block(block, setting):
            activity.extend(seen)
            alerts += filter(is_news, alerts_of(decision, Origin.BLOCK, block.number))
        alerts += _contract_alerts(block, contracts)
        wanted = [alert for alert in alerts if self._reports(alert.finding)]
        transfers = transfers_of(block, self._store.network)
        return BlockRecord(block, transfers, activity, contracts, wanted)


def _contract_alerts(block: Block, contracts: Sequence[NewContract]) -> Iterator[NewAlert]:
    for new in contracts:
        address = new.assessment.subject
        if hit := code_hit(new.assessment, address, f"the new contract {address}"):
            rule = ponzi_contract if hit.evidence["kind"] == PONZI else malicious_contract
            yield NewAlert(
                rule.RULE.finding(hit), Origin.BLOCK, new.hash, block.number, new.creator
            )


def is_news(alert: NewAlert) -> bool:
    """An `elevated` account has an alert of its own, and gets no other for each transaction."""
    return alert.finding.id != risky_account.RULE.id or alert.finding.severity is Verdict.HIGH
