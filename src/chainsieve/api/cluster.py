"""`score --engine spark`."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.scale.cluster import ClusterScores, cluster_scores
from chainsieve.scale.scoring import ModelChoice, choose_model
from chainsieve.scale.stages import Judging
from chainsieve.sources.ownership import choose_accounts, named_accounts


def scoring_on_spark(
    sources: list[str],
    addresses: Iterable[str] | None,
    model: ModelChoice,
    lists: bool,
    master: str | None,
    chain: str | None = None,
    detailed: bool = False,
) -> AbstractContextManager[ClusterScores]:
    """The work of `score` on a cluster, whose session ends with the block."""
    choose = partial(choose_accounts, named=named_accounts(addresses))
    listed = AddressLists.load() if lists else AddressLists()
    judging = Judging(AccountScorer(choose_model(model)), listed, detailed=detailed)
    return cluster_scores(sources, choose, judging, master, chain)
