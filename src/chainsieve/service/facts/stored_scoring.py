"""Judging accounts by what the store has of them and of those around them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from chainsieve.accounts.features import MIN_EVENTS
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.histories import (
    assess_histories,
    exposure_in,
    from_model,
    joined,
    model_capped,
    with_history,
)
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment, Verdict
from chainsieve.service.facts.completeness import are_complete
from chainsieve.service.facts.seeds import stopping_at
from chainsieve.service.store import facts
from chainsieve.service.store.accounts import MOST_SCORED, Account, ScoredAccount, find_accounts
from chainsieve.service.store.blocks import POSITION, watched_from_creation
from chainsieve.service.store.database import Store
from chainsieve.service.store.histories import added_to, cuts_of, histories_of
from chainsieve.service.store.proximity import FARTHEST, HUB_TRANSFERS
from chainsieve.sources.node import Node
from chainsieve.sources.transfers import Cut, History
from chainsieve.tracing.exposure import Exposure


def score_stored(
    store: Store,
    node: Node | None,
    wanted: Sequence[Account],
    scorer: AccountScorer,
    lists: AddressLists,
    *,
    brief: bool = False,
) -> Iterator[ScoredAccount]:
    """Each account's assessment, in any order. Only those near a listed party cost much.

    `brief` may leave out findings that decide no verdict, such as a victim's.
    """
    near, far = (
        [a for a in wanted if not a.fetched and (a.hops is not None) == is_near]
        for is_near in (True, False)
    )
    # A fetched history has rows of other accounts, which must not depend on who is scored with it.
    for group in filter(None, [far, near, *([a] for a in wanted if a.fetched)]):
        history = histories_of(store, group)
        if group[0].fetched:
            group = [_as_found(group[0], history.partial.get(group[0].address))]
        else:
            group = _checked(store, node, group, history)
            history = replace(history, partial=cuts_of(group))
        is_near = bool(group[0].fetched) or group[0].hops is not None
        assessments = _assessed(store, history, scorer, lists, is_near=is_near, brief=brief)
        contracts = facts.contracts(
            store, [a.subject for a in assessments if a.verdict is Verdict.HIGH]
        )
        for account, assessment in zip(group, assessments, strict=True):
            if account.address in contracts:
                assessment = model_capped(assessment)
            elif account.address in history.partial and account.model in (None, scorer.model.id):
                assessment = _still_high(account, assessment)
            yield ScoredAccount(account, assessment)


def _assessed(
    store: Store,
    history: History,
    scorer: AccountScorer,
    lists: AddressLists,
    *,
    is_near: bool,
    brief: bool,
) -> list[Assessment]:
    exposure = Exposure(None, history.network)
    if is_near and lists.block_lists:
        wider, hubs = with_surroundings(store, history)
        exposure = exposure_in(wider, history.owners, stopping_at(lists, store, hubs))
    elif brief:
        modelled = scorer.assess(history, history.owners)
        return [with_history(each, history, lists, exposure, {}) for each in modelled]
    return assess_histories(history, history.owners, scorer, lists, exposure)


def is_unchecked(account: Account) -> bool:
    """Whether the node has yet to say if a history that is long enough to score is whole."""
    return not (account.complete or account.cut) and MIN_EVENTS <= account.transfers <= MOST_SCORED


def _as_found(account: Account, cut: Cut | None) -> Account:
    return account._replace(complete=cut is None, cut=cut)


def _checked(
    store: Store, node: Node | None, group: list[Account], history: History
) -> list[Account]:
    """A whole history stays whole while it is watched, so the node is asked about it once."""
    unchecked = [account.address for account in group if is_unchecked(account)]
    if not unchecked or (block := store.get(POSITION)) is None:
        return group
    whole = dict.fromkeys(watched_from_creation(store, unchecked, block), True)
    if node is not None:
        whole |= are_complete(node, history, [a for a in unchecked if a not in whole], block)
    return [
        _as_found(a, None if whole[a.address] else Cut.WATCHED_ONLY) if a.address in whole else a
        for a in group
    ]


def with_surroundings(store: Store, history: History) -> tuple[History, set[str]]:
    """With the transfers of the accounts that lead back to listed parties; and the hubs met."""
    met, hubs, listed = set(history.owners), set[str](), list[Account]()
    transfers = latest = history.transfers
    for farthest in reversed(range(FARTHEST)):
        parties = set(pl.concat([latest["from"], latest["to"]]).drop_nulls().unique()) - met
        met |= parties
        known = find_accounts(store, filter(_is_address, parties)).values()
        listed += [a for a in known if a.hops == 0 and a.transfers <= MOST_SCORED]
        hubs |= {a.address for a in known if a.hops != 0 and a.transfers > HUB_TRANSFERS}
        between = [a for a in known if 0 < (a.hops or 0) <= farthest and a.address not in hubs]
        if not between:
            break
        latest = histories_of(store, between).transfers
        transfers = added_to(transfers, latest)
    if listed:  # They show which accounts a listed one emptied itself into.
        transfers = added_to(transfers, histories_of(store, listed).transfers)
    return replace(history, transfers=transfers), hubs


def _is_address(party: str) -> bool:
    return len(party) == 42  # An export can name others, such as `GENESIS`.


def _still_high(account: Account, assessment: Assessment) -> Assessment:
    """What the model saw in a whole history stands, whatever later makes it too long to read."""
    before = account.assessment
    findings = before.findings if before else ()
    shown = [f for f in findings if from_model(f) and f.severity is Verdict.HIGH]
    if before is None or not shown:
        return assessment
    rest = tuple(finding for finding in assessment.findings if not from_model(finding))
    return joined(replace(assessment, score=before.score, findings=rest), shown)
