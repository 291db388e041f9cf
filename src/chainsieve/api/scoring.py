"""`chainsieve.score`: verdicts on the accounts in history files, or on the rows of a table."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.api.histories import choose_accounts, named_accounts
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError
from chainsieve.models.files import load_model, shipped_model
from chainsieve.models.model import Model
from chainsieve.scale.local import LocalJob
from chainsieve.scale.ordering import riskiest_first
from chainsieve.scale.sizing import estimate_rows, read_ahead
from chainsieve.scale.spill import spilling
from chainsieve.sources.exports import (
    ExportReader,
    NotAHistoryError,
    history_of,
    holds_history,
    read_history,
)
from chainsieve.sources.transfers import History, transfers_frame
from chainsieve.tables.files import listed_sources
from chainsieve.tables.reading import Source, column_key, expand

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
    return pl.concat(
        score_batches(sources, addresses=addresses, model=model, lists=lists, edges=edges)
    )


def score_batches(
    sources: Source | Iterable[Source],
    *,
    addresses: str | Iterable[str] | None = None,
    model: ModelChoice = None,
    lists: bool = True,
    edges: str | os.PathLike[str] | None = None,
) -> Iterator[pl.DataFrame]:
    """The rows of `score` in order, a batch at a time, for results too large to hold."""
    with scoring(sources, addresses, model, lists, edges) as scored:
        yield from scored.batches


@dataclass(frozen=True, slots=True)
class Scored:
    """The rows, and what a report on them needs."""

    batches: Iterable[pl.DataFrame]
    """At least one. If there are several, the riskiest come first."""
    model: Model
    lists: AddressLists
    history_of: Callable[[list[str]], History] | None = None

    def report(self) -> str:
        """A self-contained HTML page on the most concerning accounts."""
        from chainsieve.reports.account import account_report

        if self.history_of is None:
            raise InputError("an HTML report needs account histories and an account model")
        shown: list[str] = []
        total = 0
        for rows in self.batches:
            if len(shown) < REPORTED_ACCOUNTS:
                shown.extend(riskiest_first(rows)["address"].head(REPORTED_ACCOUNTS - len(shown)))
            total += rows.height
        history = self.history_of(shown)
        assessments = AccountScorer(self.model).assess(history, shown)
        if len(shown) < total:
            note = f"The {len(shown):,} most concerning of {total:,} accounts."
            history = replace(history, notes=(note, *history.notes))
        return account_report([self.lists.apply_to(one) for one in assessments], history)


@contextmanager
def scoring(
    sources: Source | Iterable[Source],
    addresses: str | Iterable[str] | None,
    model: ModelChoice,
    lists: bool,
    edges: str | os.PathLike[str] | None,
    *,
    for_report: bool = False,
) -> Iterator[Scored]:
    """The work of `score`. A large result lies in scratch files until the block ends."""
    named = named_accounts(addresses)
    chosen = choose_model(model)
    listed = AddressLists.load() if lists else AddressLists()
    if chosen.subject == "table":
        rows = _score_with_table_model(sources, named, chosen, edges)
        yield Scored([listed.apply(rows)], chosen, listed)
        return
    if chosen.subject == "contracts":
        raise InputError("this model scores bytecode: use it with `chainsieve contract`")
    scorer, reader, files = AccountScorer(chosen), ExportReader(), expand(sources)
    try:
        batches, fits = read_ahead(reader.read(files))
    except NotAHistoryError as error:
        raise NotAHistoryError(f"{error}. To score a table of features, give --model") from None
    if fits:
        history = history_of(reader, batches)
        accounts = choose_accounts(history, named)
        rows = listed.apply(scorer.score(history, accounts))
        rows = riskiest_first(rows) if accounts is None else rows
        yield Scored([rows], chosen, listed, lambda _: history)
        return
    with spilling() as spill:
        choose = partial(choose_accounts, named=named)
        job = LocalJob(reader, batches, estimate_rows(files), choose, spill)
        with job.scores(scorer, listed, keep_history=for_report) as ordered:
            yield Scored(ordered, chosen, listed, job.history_of)


def choose_model(model: ModelChoice) -> Model:
    """The model itself, the one in a file, or for None the shipped account model."""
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
