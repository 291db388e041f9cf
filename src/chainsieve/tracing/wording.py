"""Rows of exposure in words. Sentences are made a table at a time, since victims are many."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from chainsieve.chain.networks import Network
from chainsieve.entities.categories import Category
from chainsieve.findings import Finding, Verdict
from chainsieve.tracing.levels import Relation, refunded, victim
from chainsieve.tracing.rounds import STEP

LISTED_SOURCE = "listed-source"
SANCTIONED_PAYEE = "sanctioned-payee"
LISTED_PAYEE = "listed-payee"
SCAM_VICTIM = "scam-victim"
MIXER_EXPOSURE = "mixer-exposure"
SHARED_COLLECTOR = "shared-collector"
SHARED_COUNTERPARTY = "shared-counterparty"

_REMEDIES = {
    LISTED_SOURCE: "Check the transactions on the path, and ask where the funds came from.",
    SANCTIONED_PAYEE: "Escalate it as a breach, unless it was paid before the listing.",
    LISTED_PAYEE: "Ask what the payment was for.",
    SCAM_VICTIM: "Warn the owner to pay no more, to revoke open approvals, and to report the loss.",
    MIXER_EXPOSURE: "Ask for the source or purpose of the funds, if your policy covers mixers.",
    SHARED_COLLECTOR: "Trace the collector. If it is a service's address, name it in a list.",
    SHARED_COUNTERPARTY: "Review the account's history. The link alone proves nothing.",
}
_PARTIES = {
    Category.SANCTIONS: "the sanctioned address ",
    Category.THEFT: "the thief's address ",
    Category.SCAM: "the scam address ",
    Category.CRIME: "the criminal address ",
    Category.MIXER: "the mixer ",
}
_ROUTES = {1: "directly", 2: "through one intermediary", 3: "through two intermediaries"}
_EVIDENCE = "relation", "category", "hops", "party", "list", "parties", "payments"

_RELATION, _CATEGORY, _DIRECT = pl.col("relation"), pl.col("category"), pl.col("hops") == 1


def number_in_words(amount: float) -> str:
    """Such as `1,500.25`."""
    digits = f"{amount:,.4f}" if amount >= 0.01 else f"{amount:.8f}"
    return digits.rstrip("0").rstrip(".")


def with_sentences(rows: pl.DataFrame, network: Network) -> pl.DataFrame:
    """Rows that have a `severity`, and are `tied` or not, with a finding's `id` and `sentence`."""
    rows = rows.with_columns(id=_id(), sums=_sums(rows, network))
    party = _party()
    share = _percent()
    route = pl.col("hops").replace_strict(_ROUTES, return_dtype=pl.String)
    middle = pl.col("path").str.split(STEP).list.last()
    outflow, inflow = (
        pl.format("{}, {} of its " + f, "sums", share) for f in ("outflow", "inflow")
    )
    back = pl.when(refunded()).then(pl.lit(", which is no more than it paid in"))
    more = pl.when(pl.col("parties") > 1).then(pl.format(" and {} more", pl.col("parties") - 1))
    them = pl.concat_str(party, more, ignore_nulls=True)
    received = pl.format("received {}, {} from {}", inflow, route, them)
    wordings = [
        (
            pl.col("id") == SCAM_VICTIM,
            pl.format("paid {} to {}, and may be a victim", "sums", them),
        ),
        (_RELATION == Relation.IN, pl.concat_str(received, back, ignore_nulls=True)),
        (_DIRECT, pl.format("paid {}, directly to {}", outflow, them)),
        (_RELATION == Relation.OUT, pl.format("{}, went on {} to {}", outflow, route, them)),
        (
            _RELATION == Relation.COLLECTOR,
            pl.format("sent {}, to {}, into which {} emptied itself", outflow, middle, party),
        ),
        (
            _RELATION == Relation.PAYEE,
            pl.format("sent {}, to {}, which {} paid too", outflow, middle, party),
        ),
        (pl.lit(True), pl.format("received {}, from {}, which paid {} too", inflow, middle, party)),
    ]
    # Each wording is applied to its own rows alone, where `when` would work out all for all.
    cases = pl.coalesce(pl.when(case).then(index) for index, (case, _) in enumerate(wordings))
    doubted = pl.when("tied").then(pl.lit(", and its own behaviour is borderline"))
    parts = [
        part.with_columns(sentence=pl.concat_str(wordings[case][1], doubted, ignore_nulls=True))
        for (case,), part in rows.with_row_index("place")
        .with_columns(case=cases)
        .partition_by("case", as_dict=True, include_key=False)
        .items()
    ]
    if not parts:
        return rows.with_columns(sentence=pl.lit(None, pl.String))
    return pl.concat(parts).sort("place").drop("place")


def _id() -> pl.Expr:
    sanctioned = _DIRECT & (_CATEGORY == Category.SANCTIONS)
    cases = {
        MIXER_EXPOSURE: _CATEGORY == Category.MIXER,
        SHARED_COLLECTOR: _RELATION == Relation.COLLECTOR,
        SHARED_COUNTERPARTY: _RELATION.is_in([Relation.PAYEE, Relation.PAYER]),
        LISTED_SOURCE: _RELATION == Relation.IN,
        SANCTIONED_PAYEE: sanctioned,
        SCAM_VICTIM: victim(),
    }
    ids = (pl.when(case).then(pl.lit(name)) for name, case in cases.items())
    return pl.coalesce(*ids, pl.lit(LISTED_PAYEE))


def _sums(rows: pl.DataFrame, network: Network) -> pl.Series:
    symbols = {asset: token.symbol for asset, token in network.tokens.items()}
    each = (
        rows.select("assets", "amounts").with_row_index().explode("assets", "amounts").drop_nulls()
    )
    amounts = each["amounts"].round(8)
    distinct = amounts.unique().sort()
    numbers = pl.Series(list(map(number_in_words, distinct)), dtype=pl.String)
    numbers = numbers[distinct.search_sorted(amounts)]
    words = each.select("index", words=numbers + " " + each["assets"].replace(symbols))
    return words.group_by("index", maintain_order=True).agg("words")["words"].list.join(" and ")


def _party() -> pl.Expr:
    kind = _CATEGORY.cast(pl.String).replace_strict(_PARTIES, default="the listed address ")
    source = "list " + pl.col("list").replace("built-in", None)
    known_as = pl.concat_str("name", source, separator=", ", ignore_nulls=True)
    return pl.concat_str(kind, "party", pl.lit(" ("), known_as, pl.lit(")"))


def _percent() -> pl.Expr:
    share = pl.col("share")
    return (
        pl.when(share < 0.01)
        .then(pl.lit("under 1%"))
        .when(share.is_between(0.995, 0.999_999))
        .then(pl.lit("over 99%"))
        .otherwise((share * 100).round(6).round().cast(pl.Int16).cast(pl.String) + "%")
    )


def steps_in_order() -> list[pl.Expr]:
    """`path` and `transactions` as lists, which start at the party unless the money went to it."""
    texts = {
        "path": pl.concat_str("path", "address", separator=STEP),
        "transactions": pl.col("transactions"),
    }
    lists = {name: text.str.split(STEP) for name, text in texts.items()}
    return [
        pl.when(_RELATION == Relation.OUT).then(steps.list.reverse()).otherwise(steps).alias(name)
        for name, steps in lists.items()
    ]


def finding_of(row: Mapping[str, Any]) -> Finding:
    """What a row with its sentence and `steps_in_order` says."""
    evidence = {name: row[name] for name in _EVIDENCE} | {
        "amounts": row["sums"].split(" and "),
        "dollars": round(row["dollars"], 2),
        "share": round(row["share"], 4),
        "path": row["path"],
        "transactions": [each for each in row["transactions"] if each],
    }
    severity, remedy = Verdict(row["severity"]), _REMEDIES[row["id"]]
    return Finding(row["id"], severity, row["sentence"], evidence, row["list"] or "", remedy)
