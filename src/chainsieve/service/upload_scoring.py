"""Reading and scoring an upload: the part that runs in the child process."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from chainsieve.accounts.features import every_account
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.scoring import assess_accounts
from chainsieve.chain.networks import Network
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError
from chainsieve.findings import Assessment
from chainsieve.models.files import model_from_bytes
from chainsieve.sources.exports import read_history
from chainsieve.sources.ownership import seen_for
from chainsieve.sources.transfers import History
from chainsieve.tables.files import Upload
from chainsieve.tables.limits import OversizedError

MOST_ACCOUNTS = 1_000
MOST_RETURNED = 60_000
"""Transfers that go back to the service, to be drawn or kept. An explorer gives as many."""

_LONGEST_TEXT = 100
_NAMED_FILES = 5

_scoring: tuple[AccountScorer, AddressLists]


def prepare(model: bytes, lists: AddressLists) -> None:
    """Set what later calls score with."""
    global _scoring
    _scoring = AccountScorer(model_from_bytes(model)), lists


def assess(
    files: Sequence[Upload],
    addresses: Sequence[str],
    chain: Network | None,
    *,
    keep: bool,
    drawn: bool,
) -> tuple[list[Assessment], History]:
    """The verdicts, and no more of the history than the service can handle at no cost."""
    history = seen_for(read_history(files, chain), addresses)
    if keep and history.transfers.height > MOST_RETURNED:
        raise OversizedError(f"a history of over {MOST_RETURNED:,} transfers cannot be kept")
    if history.transfers.is_empty():
        raise InputError(_why_empty(files, history))
    wanted = list(dict.fromkeys(addresses or history.owners))
    if not wanted:
        wanted = every_account(history.transfers).to_list()
        history = _noting(
            history, "this is no single account's export, so histories may be partial"
        )
    if len(wanted) > MOST_ACCOUNTS:
        raise InputError(f"this export covers {len(wanted):,} accounts: name those to score")
    assessments = assess_accounts(history, wanted, *_scoring)
    if not (keep or drawn):
        history = replace(history, transfers=history.transfers.clear())
    return assessments, _bounded(history, wanted)


def _why_empty(files: Sequence[Upload], history: History) -> str:
    names = ", ".join(file.name for file in files[:_NAMED_FILES])
    if history.supplied:
        return f"{names}: the export has no rows, so there is nothing to score"
    return f"{names}: holds no transfers. It is empty, or a file of blocks: give transactions"


def _noting(history: History, note: str) -> History:
    return replace(history, notes=(*history.notes, note))


def _bounded(history: History, accounts: list[str]) -> History:
    transfers = history.transfers
    if transfers.height > MOST_RETURNED:
        transfers = transfers.filter(pl.col("from").is_in(accounts) | pl.col("to").is_in(accounts))
    if transfers.height > MOST_RETURNED:
        transfers = transfers.sort("time", "block").tail(MOST_RETURNED)
        history = _noting(
            history, f"all was scored, but only the latest {MOST_RETURNED:,} transfers are drawn"
        )
    transfers = transfers.with_columns(pl.col("hash", "symbol", "position").str.head(_LONGEST_TEXT))
    parties = {*transfers["from"], *transfers["to"]}
    return replace(
        history,
        transfers=transfers,
        names={address: name for address, name in history.names.items() if address in parties},
        signings=history.signings.join(transfers, on="hash", how="semi"),
    )
