"""Keeping the stored account scores current, so that the guard mostly looks one up."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import sqlalchemy as sa

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.errors import ServiceError
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.progress import log
from chainsieve.screening.rule import model_hit
from chainsieve.screening.rules import risky_account
from chainsieve.service.facts.completeness import complete_accounts
from chainsieve.service.store import histories
from chainsieve.service.store.alerts import Alert, Origin, raise_alerts
from chainsieve.service.store.blocks import BLOCKS_LOCK, POSITION
from chainsieve.service.store.database import Store
from chainsieve.service.store.facts import Account as Account
from chainsieve.service.store.tables import accounts
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.node import Node
from chainsieve.sources.transfers import History

PARTIAL = "partial-history"

_BATCH = 500
_MOST_FETCHES = 100
_FETCH_SECONDS = 120
_REFETCH_SECONDS = 3600
_SCORED_WITH = "accounts.model"


_SELECT = f"SELECT {', '.join(Account._fields)} FROM accounts"


def _as_partial(assessment: Assessment, why: str) -> Assessment:
    """Part of a history can look like anything, so it is never `high` and never `low`."""
    if assessment.score is None:
        return assessment
    caveat = Finding(PARTIAL, Verdict.UNKNOWN, why)
    if assessment.verdict is Verdict.HIGH:
        return replace(
            assessment, verdict=Verdict.ELEVATED, findings=(*assessment.findings, caveat)
        )
    return replace(assessment, verdict=Verdict.UNKNOWN, findings=(caveat,))


class AccountScores:
    def __init__(
        self,
        store: Store,
        node: Node | None,
        explorer: Explorer | None,
        scorer: AccountScorer,
        reports: Callable[[Finding], bool],
    ) -> None:
        self.scorer = scorer
        self._reports = reports
        self._store, self._node, self._explorer = store, node, explorer
        self._fetchers = ThreadPoolExecutor(2, "explorer")
        self._fetching: dict[str, Future[None]] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self._fetchers.shutdown(wait=False, cancel_futures=True)

    def find(self, address: str) -> Account:
        rows = self._store.look_up(f"{_SELECT} WHERE address = ?", address)
        return Account(*rows[0]) if rows else Account(address)

    def assess(self, address: str, seconds: float = 10) -> Assessment:
        """The stored verdict, or a new one if there is none. Lists are not applied.

        An explorer gets this long to complete a partial history.
        """
        account = self.find(address)
        if self.wants_fetch(account) and (fetch := self.fetch(address)):
            try:
                fetch.result(seconds)
            except (TimeoutError, ServiceError):
                log.debug("No history of %s yet", address)
            account = self.find(address)
        if account.model == self.scorer.model.id and (stored := account.assessment):
            return stored
        return self.rescore([account])[0]

    def wants_fetch(self, account: Account) -> bool:
        if self._explorer is None:
            return False
        if account.fetched is None:
            return not account.complete
        return account.fetched < time.time() - _REFETCH_SECONDS

    def fetch(self, address: str) -> Future[None] | None:
        """Have the explorer complete the history. `None` if too many are waiting already."""
        with self._lock:
            self._fetching = {a: f for a, f in self._fetching.items() if not f.done()}
            if address not in self._fetching and len(self._fetching) < _MOST_FETCHES:
                self._fetching[address] = self._fetchers.submit(self._fetch, address)
            return self._fetching.get(address)

    def _fetch(self, address: str) -> None:
        assert self._explorer is not None
        try:
            history = self._explorer.history(address, _FETCH_SECONDS)
            histories.save_history(self._store, address, history)
            self.rescore([self.find(address)])
        except ServiceError as error:
            log.warning("No history of %s: %s", address, error)
            raise

    def rescore_stale(self) -> bool:
        """Score one batch of the accounts that have changed. Returns whether there may be more."""
        model = self.scorer.model.id
        if self._store.get(_SCORED_WITH) != model:
            flagged = accounts.c.verdict.in_([Verdict.ELEVATED.value, Verdict.HIGH.value])
            with self._store.writing() as connection:
                connection.execute(accounts.update().where(flagged).values(stale=True))
                self._store.put(connection, _SCORED_WITH, model)
        rows = self._store.look_up(f"{_SELECT} WHERE stale ORDER BY stored DESC LIMIT {_BATCH}")
        for assessment in self.rescore([Account(*row) for row in rows]):
            doubtful = any(finding.id == PARTIAL for finding in assessment.findings)
            suspect = doubtful and assessment.verdict is Verdict.ELEVATED
            if suspect and self.wants_fetch(self.find(assessment.subject)):
                self.fetch(assessment.subject)
        return len(rows) == _BATCH

    def rescore(self, wanted: Sequence[Account]) -> list[Assessment]:
        """Score the accounts from their stored histories, save the scores and raise alerts."""
        scorer = self.scorer
        small = [
            a.address for a in wanted if not a.fetched and a.transfers <= histories.MOST_SCORED
        ]
        judged = self._judge_watched(scorer, small) if small else {}
        for account in wanted:
            if account.address not in judged:
                judged[account.address] = self._judge_alone(scorer, account)
        if known := [account for account in wanted if account != Account(account.address)]:
            self._save(scorer.model.id, known, judged)
        return [judged[account.address][0] for account in wanted]

    def _judge_watched(
        self, scorer: AccountScorer, addresses: list[str]
    ) -> dict[str, tuple[Assessment, bool]]:
        block = self._store.get(POSITION)
        transfers = histories.watched_transfers(self._store, addresses)
        assessments = scorer.assess(History(transfers, histories.WATCHED_KINDS), addresses)
        scored = [found.subject for found in assessments if found.score is not None]
        complete: set[str] = set()
        if scored and self._node is not None and block is not None:
            complete = complete_accounts(self._node, transfers, scored, block)
        why = "only the part of its history that this service watched is known"
        return {
            found.subject: (found, True)
            if found.subject in complete
            else (_as_partial(found, why), False)
            for found in assessments
        }

    def _judge_alone(self, scorer: AccountScorer, account: Account) -> tuple[Assessment, bool]:
        history = histories.stored_history(self._store, account.address)
        [assessment] = scorer.assess(history, [account.address])
        if (
            account.fetched
            and not history.notes
            and histories.has_fetched(self._store, account.address)
        ):
            return assessment, True
        why = ", and ".join(history.notes) or "the start of its history is no longer stored"
        return _as_partial(assessment, why), False

    def _save(
        self, model: str, wanted: Sequence[Account], judged: dict[str, tuple[Assessment, bool]]
    ) -> None:
        rows, alerts = [], []
        for account in wanted:
            assessment, complete = judged[account.address]
            rows.append(
                {
                    "key": account.address,
                    "count": account.transfers,
                    "verdict": assessment.verdict.value,
                    "score": assessment.score,
                    "findings": assessment.findings,
                    "complete": complete,
                }
            )
            if assessment.verdict.rank >= Verdict.ELEVATED.rank:
                alerts.append((account, _alert(assessment, account.last_block)))
        # An account that changed meanwhile, through a block or a reorganisation, stays stale.
        unchanged = accounts.update().where(
            accounts.c.address == sa.bindparam("key"), accounts.c.transfers == sa.bindparam("count")
        )
        update = unchanged.values(
            stale=False, scored_transfers=accounts.c.transfers, model=model, scored=time.time()
        )
        with self._store.writing() as connection:
            self._store.lock(connection, BLOCKS_LOCK)
            connection.execute(update, rows)
            current = [
                alert
                for account, alert in alerts
                if self.find(account.address).transfers == account.transfers
            ]
            raise_alerts(self._store, connection, (a for a in current if self._reports(a.finding)))


def _alert(assessment: Assessment, block: int) -> Alert:
    address = assessment.subject
    hit = model_hit(assessment, assessment.verdict, address, f"{address} {risky_account.CLAIM}")
    return Alert(hit.finding(risky_account.RULE.id), Origin.ACCOUNT, None, block)
