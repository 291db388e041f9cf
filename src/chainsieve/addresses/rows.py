"""The one verdict as rows, for jobs with too many accounts to make objects of them all.

Most accounts have only the model's verdict and perhaps some exposure, and stay in the table.
The rest go through the same functions as a single address does.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import msgspec
import polars as pl

from chainsieve.accounts.features import AccountFeatures
from chainsieve.accounts.scorer import SOURCE, AccountScorer
from chainsieve.addresses.histories import (
    NO_EXPOSURE,
    training_caveats,
    with_history,
    with_scores,
)
from chainsieve.addresses.verdict import Evidence, assess_address, not_listed, with_lists
from chainsieve.assessment_rows import assessment_rows
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.notation import normal_addresses
from chainsieve.findings import REASON_SEPARATOR, Assessment, Finding, Verdict
from chainsieve.sources.transfers import History
from chainsieve.tracing.exposure import Exposure

_VERDICT = pl.Enum([verdict.value for verdict in Verdict])


def address_rows(
    assessments: Iterable[Assessment], lists: AddressLists, *, detailed: bool = False
) -> pl.DataFrame:
    """`address`, `verdict`, `score`, `reasons` and `name`; and `findings` if `detailed`."""
    rows = assessment_rows(assessments, "address", detailed=detailed)
    return rows.insert_column(4, lists.names_of(rows["address"]).alias("name"))


def verdict_rows(
    features: AccountFeatures,
    history: History,
    scorer: AccountScorer,
    lists: AddressLists,
    findings: Mapping[str, Sequence[Finding]] | None = None,
    exposure: Exposure | None = None,
    *,
    detailed: bool = False,
) -> pl.DataFrame:
    """The `address_rows` of the measured accounts.

    With the `findings` of `victim_findings` and the `exposure`, the history needs no transfers.
    """
    found, accounts = findings or {}, features.addresses
    lists = lists.on_chain(history.network).with_claims(history.names)
    rows = scorer.score_features(features)
    exposed = Exposure(None, history.network) if exposure is None else exposure
    exposed = with_scores(exposed, rows, history, scorer)

    def assess(modelled: Assessment) -> Assessment:
        of_history = with_history(modelled, history, lists, exposed, found)
        return assess_address(modelled.subject, Evidence(of_history), lists)

    if detailed:
        return address_rows(map(assess, scorer.assess_features(features)), lists, detailed=True)
    names = lists.names_of(accounts)
    named = accounts.filter(names.is_not_null())
    notable = [*found, *history.partial, *lists.listed_among(accounts), *named]
    usual = _usual_rows(rows, exposed.sentences, history, lists)
    return _reassessed(rows, accounts, notable, assess, usual).with_columns(name=names)


def _usual_rows(
    rows: pl.DataFrame, exposure: pl.DataFrame, history: History, lists: AddressLists
) -> pl.DataFrame:
    """What `with_history` and `assess_address` make of an account that is on no list."""
    levels = Verdict.HIGH.value, Verdict.ELEVATED.value, Verdict.LOW.value
    for level in levels:
        said = exposure.filter(severity=level).group_by("address")
        joined = said.agg(pl.col("sentence").str.join(REASON_SEPARATOR).alias(level))
        rows = rows.join(joined, on="address", how="left", maintain_order="left")
    high, elevated, low = map(pl.col, levels)
    modelled = pl.col("verdict").cast(_VERDICT)
    verdict = (
        pl.when(high.is_not_null())
        .then(pl.lit(Verdict.HIGH.value))
        .when(elevated.is_not_null() & (modelled != Verdict.HIGH.value))
        .then(pl.lit(Verdict.ELEVATED.value))
        .otherwise("verdict")
    )
    is_low = verdict == Verdict.LOW.value
    reasons = pl.concat_str(
        high,
        pl.when(modelled == Verdict.HIGH.value).then("reasons"),
        elevated,
        pl.when(modelled == Verdict.ELEVATED.value).then("reasons"),
        low,
        pl.when(modelled < Verdict.ELEVATED.value).then("reasons"),
        pl.when(is_low, low.is_null(), bool(lists.block_lists)).then(pl.lit(NO_EXPOSURE.sentence)),
        *(pl.lit(caveat.sentence) for caveat in training_caveats(history.network)),
        pl.when(is_low).then(pl.lit(not_listed(lists).sentence)),
        separator=REASON_SEPARATOR,
        ignore_nulls=True,
    )
    return rows.select("address", verdict.alias("verdict"), "score", reasons.alias("reasons"))


def listed_rows(rows: pl.DataFrame, lists: AddressLists) -> pl.DataFrame:
    """Rows with `verdict`, `score` and `reasons`, once the lists have decided on any `address`."""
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
    places = places_of(chosen, addresses)
    picked = rows.select(addresses.alias("address"), "verdict", "score", "reasons")[places]
    assessments = []
    for address, word, score, text in picked.iter_rows():
        said = (Finding("", Verdict(word), text, {}, SOURCE),) if text else ()
        assessments.append(assess(Assessment(address, Verdict(word), score, said)))
    new = assessment_rows(assessments, "address").select("verdict", "reasons")
    return overwritten(otherwise, places, new)


def places_of(chosen: Collection[str], addresses: pl.Series) -> pl.Series:
    return addresses.is_in(pl.Series(list(chosen), dtype=pl.String).implode()).arg_true()


def overwritten(rows: pl.DataFrame, places: pl.Series, new: pl.DataFrame) -> pl.DataFrame:
    """The rows, with the columns of `new` put in at these places."""
    if places.is_empty():
        return rows
    order = pl.int_range(rows.height, dtype=pl.UInt32, eager=True)
    order = order.scatter(places, pl.int_range(new.height, dtype=pl.UInt32, eager=True) + rows.height)
    return rows.with_columns(
        pl.concat([rows[cells.name], cells.cast(rows.schema[cells.name])]).gather(order) for cells in new
    )
