"""The one verdict as rows, for jobs with too many accounts to make objects of them all.

Victims and cut histories are few, and go through the same functions as a single address does.
The rest stay in the table, and a test holds the two ways equal.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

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

    With the `findings` of `dealing_findings` and the `exposure`, the history needs no transfers.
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
    services = list(filter(lists.is_trusted, accounts.filter(names.is_not_null())))
    usual = _usual_rows(rows, exposed.sentences, history, lists, services)
    return _reassessed(rows, [*found, *history.partial], assess, usual).with_columns(name=names)


def _usual_rows(
    rows: pl.DataFrame,
    exposure: pl.DataFrame,
    history: History,
    lists: AddressLists,
    services: list[str],
) -> pl.DataFrame:
    """What `with_history` and `assess_address` make of an account that is not reassessed."""
    levels = Verdict.HIGH.value, Verdict.ELEVATED.value, Verdict.LOW.value
    for level in levels:
        said = exposure.filter(severity=level).group_by("address")
        joined = said.agg("sentence").select(
            "address", pl.col("sentence").list.join(REASON_SEPARATOR).alias(level)
        )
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
    rows = rows.join(_hits(rows["address"], lists), on="address", how="left", maintain_order="left")
    is_low = (verdict == Verdict.LOW.value) & pl.col("listed").is_null()
    traced = ~pl.col("address").is_in(services) & bool(lists.block_lists)
    reasons = pl.concat_str(
        "hits",
        high,
        pl.when(modelled == Verdict.HIGH.value).then("reasons"),
        elevated,
        pl.when(modelled == Verdict.ELEVATED.value).then("reasons"),
        low,
        pl.when(modelled < Verdict.ELEVATED.value).then("reasons"),
        pl.when(is_low, low.is_null(), traced).then(pl.lit(NO_EXPOSURE.sentence)),
        *(pl.lit(caveat.sentence) for caveat in training_caveats(history.network)),
        pl.when(is_low).then(pl.lit(not_listed(lists).sentence)),
        separator=REASON_SEPARATOR,
        ignore_nulls=True,
    )
    return rows.select(
        "address",
        pl.coalesce("listed", verdict).alias("verdict"),
        "score",
        reasons.alias("reasons"),
    )


def _hits(addresses: pl.Series, lists: AddressLists) -> pl.DataFrame:
    """Each listed `address`, the verdict that being `listed` gives it, and its `hits` in words."""
    listed = [
        with_lists(Assessment(address, Verdict.UNKNOWN), lists)
        for address in lists.listed_among(addresses)
    ]
    rows = assessment_rows(listed, "address")
    return rows.select("address", listed="verdict", hits="reasons")


def listed_rows(rows: pl.DataFrame, lists: AddressLists) -> pl.DataFrame:
    """Rows with `verdict`, `score` and `reasons`, once the lists have decided on any `address`."""
    if not lists or "address" not in rows.columns:
        return rows
    addresses = normal_addresses(rows["address"])
    hits = _hits(addresses.drop_nulls(), lists)
    hits = addresses.to_frame("address").join(hits, on="address", how="left", maintain_order="left")
    reasons = pl.col("reasons").replace("", None)
    joined = pl.concat_str(hits["hits"], reasons, separator=REASON_SEPARATOR, ignore_nulls=True)
    return rows.with_columns(
        verdict=hits["listed"].cast(rows.schema["verdict"]).fill_null(rows["verdict"]),
        reasons=pl.when(hits["hits"].is_null()).then("reasons").otherwise(joined),
    )


def _reassessed(
    rows: pl.DataFrame,
    chosen: Collection[str],
    assess: Callable[[Assessment], Assessment],
    otherwise: pl.DataFrame,
) -> pl.DataFrame:
    """`otherwise`, with the verdict and reasons that `assess` gives the chosen accounts' rows."""
    places = places_of(chosen, rows["address"])
    picked = rows[places]
    assessments = []
    for address, word, score, text in picked.iter_rows():
        said = (Finding("", Verdict(word), text, {}, SOURCE),)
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
    order = order.scatter(
        places, pl.int_range(new.height, dtype=pl.UInt32, eager=True) + rows.height
    )
    return rows.with_columns(
        pl.concat([rows[cells.name], cells.cast(rows.schema[cells.name])]).gather(order)
        for cells in new
    )
