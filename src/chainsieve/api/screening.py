"""Transactions in files through the rules and the policy."""

import os
import time
from collections.abc import Iterable

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.entities.lists import AddressLists
from chainsieve.models.model import Model
from chainsieve.screening.offline import FileFacts, screen_all
from chainsieve.screening.policy import Policy
from chainsieve.screening.scorers import models_by_subject
from chainsieve.sources.exports import read_history
from chainsieve.sources.transaction_files import read_transactions
from chainsieve.tables.files import Source

_COLUMNS = "hash", "action", "reasons", "verdict", "rules", "from", "summary"


def screen(
    sources: Source | Iterable[Source],
    *,
    policy: Policy | str | os.PathLike[str] | None = None,
    history: Source | Iterable[Source] | None = None,
    models: Iterable[Model | str | os.PathLike[str]] = (),
    lists: bool = True,
) -> pl.DataFrame:
    """What the guard would do with each transaction, asking no node.

    `sources` hold signed transactions, or a node's blocks, transactions and receipts. `history`
    gives exports from which payees, habits and account scores are learnt. The columns are `hash`,
    `action`, `reasons`, `verdict`, `rules`, `from` and `summary`.
    """
    if not isinstance(policy, Policy):
        policy = Policy() if policy is None else Policy.load(policy)
    chosen = models_by_subject(models)
    items = read_transactions(sources)
    facts = FileFacts(ContractScorer(chosen.get("contracts")))
    if history is not None:
        facts.study(read_history(history), AccountScorer(chosen.get("accounts")))
    in_force = AddressLists.load() if lists else AddressLists()
    rows = [
        (
            decision.transaction.hash,
            decision.action.value,
            decision.reasons,
            decision.verdict.value,
            " ".join(dict.fromkeys(finding.id for finding in decision.findings)),
            decision.transaction.sender,
            decision.summary,
        )
        for decision in screen_all(items, facts, in_force, policy, int(time.time()))
    ]
    return pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row")
