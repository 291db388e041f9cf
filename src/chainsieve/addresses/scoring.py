"""The one verdict on the accounts of a history that is held in memory."""

from collections.abc import Collection, Sequence

import polars as pl

from chainsieve.accounts.features import account_features, every_account
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.histories import assess_histories, dealing_findings, exposure_in
from chainsieve.addresses.rows import address_rows, verdict_rows
from chainsieve.addresses.verdict import Evidence, assess_address
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment
from chainsieve.sources.transfers import History, Kind
from chainsieve.tracing.exposure import Exposure

_KINDS_IN_WORDS = {
    Kind.NORMAL: "normal transactions",
    Kind.INTERNAL: "internal transfers",
    Kind.TOKEN: "token transfers",
}


def assess_accounts(
    history: History,
    addresses: Sequence[str],
    scorer: AccountScorer,
    lists: AddressLists,
    exposure: Exposure | None = None,
) -> list[Assessment]:
    """Each account's verdict from the history and the lists."""
    return [
        assess_address(of_history.subject, Evidence(of_history), lists)
        for of_history in assess_histories(history, addresses, scorer, lists, exposure)
    ]


def account_rows(
    history: History,
    addresses: Sequence[str] | None,
    scorer: AccountScorer,
    lists: AddressLists,
    *,
    detailed: bool = False,
) -> pl.DataFrame:
    """The same as rows, for these accounts or for all. `detailed` adds their findings."""
    if detailed:
        wanted = every_account(history.transfers).to_list() if addresses is None else addresses
        assessments = assess_accounts(history, wanted, scorer, lists)
        naming = lists.on_chain(history.network).with_claims(history.names)
        return address_rows(assessments, naming, detailed=True)
    features = account_features(history, addresses)
    found = dealing_findings(history, addresses, lists)
    exposure = exposure_in(history, addresses, lists)
    return verdict_rows(features, history, scorer, lists, found, exposure)


def not_in(history: History) -> list[str]:
    """What the history lacks, in words."""
    missing = []
    for kind, words in _KINDS_IN_WORDS.items():
        if kind not in history.supplied:
            missing.append(words)
        elif lacking := history.lacking.get(kind):
            missing.append(f"{words} of {_some(lacking)}")
    return (
        [*missing, f"part of the history of {_some(history.partial)}"]
        if history.partial
        else missing
    )


def _some(accounts: Collection[str]) -> str:
    return next(iter(accounts)) if len(accounts) == 1 else f"{len(accounts):,} accounts"
