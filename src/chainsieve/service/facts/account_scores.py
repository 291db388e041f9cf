"""Keeping the stored account scores current, so that the guard mostly looks one up."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.histories import PARTIAL, from_model
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import ServiceError
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.progress import log
from chainsieve.screening.rule import model_hit
from chainsieve.screening.rules.risky_account import CLAIM, RULE
from chainsieve.service.facts.seeds import Seeds
from chainsieve.service.facts.stored_scoring import is_unchecked, score_stored
from chainsieve.service.store import accounts, histories, proximity
from chainsieve.service.store.accounts import FLAGGED, Account, ScoredAccount
from chainsieve.service.store.alerts import NewAlert, Origin, raise_alerts
from chainsieve.service.store.database import Store
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.node import Node

_BATCH = 500
_MOST_FETCHES = 100
_FETCH_SECONDS = 120
_REFETCH_SECONDS = 3600
_RECHECK_SECONDS = 30
_SCORED_WITH = "accounts.model"


class AccountScores:
    """It assesses histories. `assess_address` adds the code and the lists' own hits."""

    def __init__(
        self,
        store: Store,
        node: Node | None,
        explorer: Explorer | None,
        scorer: AccountScorer,
        reports: Callable[[Finding], bool],
        lists: Callable[[], AddressLists],
    ) -> None:
        self.scorer = scorer
        self.seeds = Seeds(store, lists)
        self._reports = reports
        self._store, self._node, self._explorer = store, node, explorer
        self._fetchers = ThreadPoolExecutor(2, "explorer")
        self._fetching: dict[str, Future[None]] = {}
        self._lock = threading.Lock()
        self._followed: AddressLists | None = None
        self._unchecked: list[str] = []
        self._recheck_at = 0.0

    def close(self) -> None:
        self._fetchers.shutdown(wait=False, cancel_futures=True)

    def find(self, address: str) -> Account:
        return self._find_all([address])[address]

    def _find_all(self, addresses: Sequence[str]) -> dict[str, Account]:
        known = accounts.find_accounts(self._store, addresses)
        return {address: known.get(address) or Account(address) for address in addresses}

    def is_outdated(self, account: Account) -> bool:
        """Whether its stored verdict, or the lack of one, is not to be relied on."""
        if account.stale and (account.hops is not None or account.fetched):
            return True
        return account.verdict is not None and account.model != self.scorer.model.id

    def current(self, known: Mapping[str, Account]) -> dict[str, Assessment]:
        """The verdicts that these accounts have. There is I/O only for one that `is_outdated`."""
        outdated = [account for account in known.values() if self.is_outdated(account)]
        stored = {a: found for a, account in known.items() if (found := account.assessment)}
        return stored | {found.subject: found for found in self.rescore(outdated, brief=True)}

    def assess(self, address: str, seconds: float = 10) -> Assessment:
        return self.assess_all([address], seconds)[address]

    def assess_all(self, addresses: Sequence[str], seconds: float = 10) -> dict[str, Assessment]:
        """Each one's verdict with its findings. An explorer gets this long to complete them."""
        known = self._find_all(addresses)
        if partial := [address for address, account in known.items() if self.wants_fetch(account)]:
            wait([fetch for fetch in map(self.fetch, partial) if fetch], seconds)
            known |= self._find_all(partial)
        return {found.subject: found for found in self.rescore(list(known.values()))}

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

    def follow_seeds(self) -> AddressLists:
        """Have the scores renewed that new lists or labels may change. Returns those lists."""
        seeds = self.seeds.current()
        if seeds is not self._followed:
            proximity.follow_lists(self._store, seeds, self._followed)
            self._followed = seeds
        return seeds

    def rescore_stale(self) -> bool:
        """Score one batch of the accounts that have changed. Returns whether there may be more."""
        self._mark_outdated()
        stale = accounts.stale_accounts(self._store, _BATCH)
        for assessment in self._rescore_surely(stale):
            doubtful = any(finding.id == PARTIAL for finding in assessment.findings)
            suspect = doubtful and assessment.verdict is Verdict.ELEVATED
            if suspect and self.wants_fetch(self.find(assessment.subject)):
                self.fetch(assessment.subject)
        return len(stale) == _BATCH

    def _mark_outdated(self) -> None:
        store, model = self._store, self.scorer.model.id
        if store.get(_SCORED_WITH) != model:
            with store.writing() as connection:
                accounts.mark_flagged(connection)
                store.put(connection, _SCORED_WITH, model)
        if self._unchecked and time.monotonic() > self._recheck_at:
            with store.writing() as connection:
                accounts.mark_addresses(connection, self._unchecked)
            self._unchecked, self._recheck_at = [], time.monotonic() + _RECHECK_SECONDS

    def _rescore_surely(self, stale: Sequence[Account]) -> list[Assessment]:
        """An account that cannot be scored is found by halving, and holds up no other."""
        try:
            return self.rescore(stale, brief=True)
        except ServiceError:
            raise
        except Exception:
            if (half := len(stale) // 2) > 0:
                return self._rescore_surely(stale[:half]) + self._rescore_surely(stale[half:])
            [account] = stale
            log.exception("%s cannot be scored", account.address)
            unknown = Assessment(account.address, Verdict.UNKNOWN)
            self._save(
                self.scorer.model.id, [ScoredAccount(account, account.assessment or unknown)]
            )
            return []

    def rescore(self, wanted: Sequence[Account], *, brief: bool = False) -> list[Assessment]:
        """Score the accounts from their stored histories, save the scores and raise alerts."""
        if not wanted:
            return []
        scorer, before = self.scorer, {account.address: account for account in wanted}
        scores = list(
            score_stored(self._store, self._node, wanted, scorer, self.seeds.current(), brief=brief)
        )
        changed = [s for s in scores if _differs(before[s.account.address], s, scorer.model.id)]
        if changed:
            self._save(scorer.model.id, changed)
        # The node did not say whether these are whole, and that may be all that keeps them down.
        self._unchecked += [
            account.address
            for account, assessment in changed
            if self._node and is_unchecked(account) and assessment.verdict is Verdict.ELEVATED
        ]
        found = {assessment.subject: assessment for _, assessment in scores}
        return [found[account.address] for account in wanted]

    def _save(self, model: str, scores: Sequence[ScoredAccount]) -> None:
        flagged = {s.account.address: s for s in scores if s.assessment.verdict in FLAGGED}
        with self._store.writing(durable=False) as connection:
            accounts.save_scores(self._store, connection, model, scores)
            now = accounts.find_accounts(self._store, flagged, connection).values()
            saved = [
                flagged[a.address] for a in now if a.revision == flagged[a.address].account.revision
            ]
            raise_alerts(self._store, connection, self._alerts(saved))

    def _alerts(self, scores: Iterable[ScoredAccount]) -> list[NewAlert]:
        alerts = (
            NewAlert(_finding(s.assessment), Origin.ACCOUNT, None, s.account.last_block)
            for s in scores
        )
        return [alert for alert in alerts if self._reports(alert.finding)]


def _differs(before: Account, scored: ScoredAccount, model: str) -> bool:
    """Whether the score needs saving. A look-up that changes nothing takes no turn to write."""
    same = before == scored.account and (before.model, before.verdict) == (
        model,
        scored.assessment.verdict,
    )
    return before.id is not None and (before.stale or not same)


def _finding(assessment: Assessment) -> Finding:
    address = assessment.subject
    claim = CLAIM if from_model(assessment.findings[0]) else "has dealt with listed addresses"
    return RULE.finding(model_hit(assessment, assessment.verdict, address, f"{address} {claim}"))
