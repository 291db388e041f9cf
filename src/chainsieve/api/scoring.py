"""`chainsieve.score`: verdicts on the accounts in history files, or on the rows of a table."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.api.histories import choose_accounts, named_accounts
from chainsieve.errors import InputError
from chainsieve.models.files import load_model, shipped_model
from chainsieve.models.model import Model
from chainsieve.screening.lists import AddressLists
from chainsieve.sources.exports import NotAHistoryError, holds_history, read_history
from chainsieve.sources.files import listed_sources
from chainsieve.sources.tables import Source, column_key, expand
from chainsieve.sources.transfers import History, transfers_frame

REPORTED_ACCOUNTS = 1_000

ModelChoice = Model | str | os.PathLike[str] | None


def score(
    sources: Source | Iterable[Source],
    *,
    addresses: str | Iterable[str] | None = None,
    model: ModelChoice = None,
    lists: bool = True,
    edges: str | os.PathLike[str] | None = None,
) -> pl.DataFrame:
    """One row an account: `address`, `verdict`, `score` and `reasons`.

    `sources` are export files, folders, globs or data frames. Without `addresses`, an account's
    own export scores its owner, and a chain-wide one scores every account, riskiest first.
    A `model` trained on a table scores a table's rows instead; `edges` is their graph, if it
    needs one. `lists=False` leaves the installed address lists out.
    """
    return score_sources(sources, addresses, model, lists, edges).rows


@dataclass(frozen=True, slots=True)
class Scored:
    """The rows, and what a report on them needs."""

    rows: pl.DataFrame
    model: Model
    lists: AddressLists
    history: History | None = None

    def report(self) -> str:
        """A self-contained HTML page on the most concerning accounts."""
        from chainsieve.reports.account import account_report

        if self.history is None:
            raise InputError("an HTML report needs account histories and an account model")
        shown = riskiest_first(self.rows).head(REPORTED_ACCOUNTS)
        assessments = AccountScorer(self.model).assess(self.history, shown["address"].to_list())
        history = self.history
        if shown.height < self.rows.height:
            note = f"The {shown.height:,} most concerning of {self.rows.height:,} accounts."
            history = replace(history, notes=(note, *history.notes))
        return account_report([self.lists.apply_to(one) for one in assessments], history)


def score_sources(
    sources: Source | Iterable[Source],
    addresses: str | Iterable[str] | None,
    model: ModelChoice,
    lists: bool,
    edges: str | os.PathLike[str] | None,
) -> Scored:
    """The work of `score`."""
    named = named_accounts(addresses)
    chosen = _load(model)
    listed = AddressLists.load() if lists else AddressLists()
    if chosen.subject == "table":
        rows = _score_with_table_model(sources, named, chosen, edges)
        return Scored(listed.apply(rows) if "address" in rows.columns else rows, chosen, listed)
    if chosen.subject == "contracts":
        raise InputError("this model scores bytecode: use it with `chainsieve contract`")
    try:
        history = read_history(sources)
    except NotAHistoryError as error:
        raise NotAHistoryError(f"{error}. To score a table of features, give --model") from None
    accounts = choose_accounts(history, named)
    rows = listed.apply(AccountScorer(chosen).score(history, accounts))
    return Scored(riskiest_first(rows) if accounts is None else rows, chosen, listed, history)


def riskiest_first(rows: pl.DataFrame) -> pl.DataFrame:
    """By verdict and then by score, with the accounts that could not be judged last."""
    order = pl.col("verdict").cast(pl.Enum(["high", "elevated", "low", "unknown"]))
    return rows.sort(order, -pl.col("score"), nulls_last=True, maintain_order=True)


def _load(model: ModelChoice) -> Model:
    if model is None:
        return shipped_model("accounts")
    return model if isinstance(model, Model) else load_model(Path(model))


def _score_with_table_model(
    sources: Source | Iterable[Source],
    named: list[str] | None,
    model: Model,
    edges: str | os.PathLike[str] | None,
) -> pl.DataFrame:
    from chainsieve.accounts.classic import classic_features
    from chainsieve.api.table_scoring import score_table

    given = listed_sources(sources)
    classic = classic_features(History(transfers_frame([]), frozenset()), []).columns
    wants_classic = set(map(column_key, model.feature_names)) & set(map(column_key, classic))
    if wants_classic and holds_history(expand(given)):
        history = read_history(given)
        given = [classic_features(history, choose_accounts(history, named))]
    rows = score_table(given, model, edges=Path(edges) if edges else None)
    if named is None:
        return rows
    if "address" not in rows.columns:
        raise InputError("--address needs a table with an address column")
    return rows.filter(pl.col("address").is_in(named))
