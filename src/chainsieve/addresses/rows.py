"""The one verdict as rows, for jobs with too many accounts to make objects of them all.

Most accounts have nothing to them but the model's verdict, and stay in the table. The rest go
through the same functions as a single address does.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

import polars as pl

from chainsieve.accounts.features import AccountFeatures
from chainsieve.accounts.scorer import SOURCE, AccountScorer
from chainsieve.addresses.histories import training_caveats, with_history
from chainsieve.addresses.verdict import Evidence, assess_address, not_listed, with_lists
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.notation import normal_addresses
from chainsieve.findings import REASON_SEPARATOR, Assessment, Finding, Verdict
from chainsieve.sources.transfers import History


def verdict_rows(
    features: AccountFeatures,
    history: History,
    scorer: AccountScorer,
    lists: AddressLists,
    findings: Mapping[str, Sequence[Finding]] | None = None,
) -> pl.DataFrame:
    """`address`, `verdict`, `score`, `reasons` and `name` of the measured accounts.

    `findings` are those of `transfer_findings`, so the history need not hold its transfers.
    """
    found, accounts = findings or {}, features.addresses

    def assess(modelled: Assessment) -> Assessment:
        of_history = with_history(modelled, history, found.get(modelled.subject, ()))
        return assess_address(modelled.subject, Evidence(of_history), lists)

    rows = scorer.score_features(features)
    reasons = pl.concat_str(
        "reasons",
        *(pl.lit(caveat.sentence) for caveat in training_caveats(history.network)),
        pl.when(verdict=Verdict.LOW.value).then(pl.lit(not_listed(lists).sentence)),
        separator=REASON_SEPARATOR,
        ignore_nulls=True,
    )
    notable = [*found, *history.partial, *lists.listed_among(accounts)]
    names = lists.on_chain(history.network).with_claims(history.names).names_of(accounts)
    assessed = _reassessed(rows, accounts, notable, assess, rows.with_columns(reasons=reasons))
    return assessed.with_columns(name=names)


def listed_rows(rows: pl.DataFrame, lists: AddressLists) -> pl.DataFrame:
    """The rows of a model that scores tables, with the lists applied to any `address` column."""
    if not lists or "address" not in rows.columns:
        return rows
    addresses = normal_addresses(rows["address"])
    listed = lists.listed_among(addresses.drop_nulls())
    return _reassessed(rows, addresses, listed, lambda scored: with_lists(scored, lists), rows)


def _reassessed(
    rows: pl.DataFrame,
    addresses: pl.Series,
    chosen: Collection[str],
    assess: Callable[[Assessment], Assessment],
    otherwise: pl.DataFrame,
) -> pl.DataFrame:
    """`otherwise`, with the verdict and reasons that `assess` gives the chosen addresses' rows."""
    if not chosen:
        return otherwise
    places = addresses.is_in(pl.Series(list(chosen), dtype=pl.String).implode()).arg_true()
    verdicts, reasons = [], []
    picked = rows.select(addresses.alias("address"), "verdict", "score", "reasons")[places]
    for address, word, score, text in picked.iter_rows():
        verdict = Verdict(word)
        said = (Finding("", verdict, text, {}, SOURCE),) if text else ()
        assessment = assess(Assessment(address, verdict, score, said))
        verdicts.append(assessment.verdict.value)
        reasons.append(assessment.reasons)
    return otherwise.with_columns(
        otherwise[column].clone().scatter(places, pl.Series(cells, dtype=rows.schema[column]))
        for column, cells in (("verdict", verdicts), ("reasons", reasons))
    )
