"""The work of `score`: in memory if the input fits, and through scratch files if not."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.scoring import account_rows, assess_accounts, not_in
from chainsieve.addresses.subjects import Subjects
from chainsieve.chain.networks import Network
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.notation import is_any_address
from chainsieve.errors import InputError
from chainsieve.models.files import load_model, shipped_model
from chainsieve.models.model import Model
from chainsieve.provenance import Provenance
from chainsieve.scale.local import LocalJob
from chainsieve.scale.ordering import riskiest_first
from chainsieve.scale.sizing import estimate_rows, read_ahead
from chainsieve.scale.spill import spilling
from chainsieve.scale.stages import Judging
from chainsieve.sources.exports import ExportReader, NotAHistoryError, history_of
from chainsieve.sources.ownership import choose_accounts, seen_for
from chainsieve.sources.transfers import History
from chainsieve.tables.files import Source, expand, listed_sources, name_of
from chainsieve.tracing.exposure import Exposure

REPORTED_ACCOUNTS = 1_000

ModelChoice = Model | str | os.PathLike[str] | None


@dataclass(frozen=True, slots=True)
class ScoredRows:
    """The rows, and what a report on them needs."""

    batches: Iterable[pl.DataFrame]
    """At least one. If there are several, the riskiest come first."""
    model: Model
    lists: AddressLists
    outline: History | None = None
    """What is known of the input, if it is histories. It need not hold their transfers."""
    history_of: Callable[[list[str]], History] | None = None
    exposure_of: Callable[[list[str]], Exposure] | None = None
    """Present where `history_of` gives too little to measure it."""
    files: Sequence[str] = ()

    def provenance(self) -> Provenance:
        if self.outline is None:
            return Provenance.of([self.model], self.lists)
        missing, chain = not_in(self.outline), self.outline.network.name
        return Provenance.of([self.model], self.lists, missing, chain)

    def report(self) -> str:
        """A self-contained HTML page on the most concerning accounts."""
        from chainsieve.reports.account import account_report

        if self.history_of is None:
            raise InputError("an HTML report needs account histories and an account model")
        shown: list[str] = []
        total = 0
        for rows in self.batches:
            if len(shown) < REPORTED_ACCOUNTS:
                ordered = riskiest_first(rows)["address"].drop_nulls().unique(maintain_order=True)
                shown += filter(is_any_address, ordered.head(REPORTED_ACCOUNTS - len(shown)))
            total += rows.height
        history = self.history_of(shown)
        exposure = self.exposure_of(shown) if self.exposure_of else None
        assessments = assess_accounts(
            history, shown, AccountScorer(self.model), self.lists, exposure
        )
        notes = history.notes
        if total > REPORTED_ACCOUNTS:
            notes = (f"The {len(shown):,} most concerning of {total:,} accounts.", *notes)
        history = replace(history, notes=notes)
        return account_report(assessments, history, self.lists, self.provenance(), self.files)


@contextmanager
def scoring(
    sources: Source | Iterable[Source],
    subjects: Subjects | None,
    model: ModelChoice,
    lists: bool,
    *,
    edges: str | os.PathLike[str] | None = None,
    chain: Network | str | int | None = None,
    detailed: bool = False,
    for_report: bool = False,
) -> Iterator[ScoredRows]:
    """A large result lies in scratch files until the block ends. `detailed` adds the findings."""
    given = listed_sources(sources)
    _refuse_addresses(given)
    named = None if subjects is None else subjects.addresses.to_list()
    chosen = choose_model(model)
    listed = AddressLists.load() if lists else AddressLists()
    if chosen.subject == "table":
        from chainsieve.addresses.table_models import table_model_rows

        yield ScoredRows([table_model_rows(given, named, chosen, listed, edges)], chosen, listed)
        return
    if chosen.subject == "contracts":
        raise InputError("this model scores bytecode: use it with `chainsieve contract`")
    scorer, reader, files = AccountScorer(chosen), ExportReader(chain), expand(given)
    names = list(map(name_of, files))
    try:
        batches, fits = read_ahead(reader.read(files))
    except NotAHistoryError as error:
        raise NotAHistoryError(f"{error}. To score a table of features, give --model") from None
    if fits:
        history = seen_for(history_of(reader, batches), named)
        accounts = choose_accounts(history, named)
        rows = account_rows(history, accounts, scorer, listed, detailed=detailed)
        rows = riskiest_first(rows) if accounts is None else rows
        yield ScoredRows(
            as_asked([rows], subjects), chosen, listed, history, lambda _: history, files=names
        )
        return
    with spilling() as spill:
        choose = partial(choose_accounts, named=named)
        job = LocalJob(reader, batches, estimate_rows(files), choose, spill, listed)
        with job.scores(Judging(scorer, listed, detailed), keep_history=for_report) as ordered:
            evidence = job.plan.outline, job.history_of, job.exposure_of
            yield ScoredRows(as_asked(ordered, subjects), chosen, listed, *evidence, names)


def as_asked(batches: Iterable[pl.DataFrame], subjects: Subjects | None) -> Iterable[pl.DataFrame]:
    """The rows in the order, and with the columns, of the file that named the accounts."""
    return batches if subjects is None else [subjects.answered(pl.concat(batches))]


def choose_model(model: ModelChoice) -> Model:
    """The model itself, the one in a file, or for None the shipped account model."""
    if model is None:
        return shipped_model("accounts")
    return model if isinstance(model, Model) else load_model(Path(model))


def _refuse_addresses(sources: list[Source]) -> None:
    for source in sources:
        if isinstance(source, str) and is_any_address(source) and not Path(source).exists():
            raise InputError(
                f"score reads export files. To look an address up, run `chainsieve check {source}`"
            )
