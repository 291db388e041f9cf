"""A trace as one page, for sending to an exchange or to the police."""

import polars as pl

from chainsieve.entities.categories import SERVICES
from chainsieve.provenance import Provenance
from chainsieve.reports.about import About
from chainsieve.reports.page import render
from chainsieve.reports.trace_picture import MOST_HOPS, amount_in_words, layers_of
from chainsieve.tracing.results import Stop, Trace

_COLUMNS = {"wide": 7, "narrow": 3}
_MOST_ROWS = 500

_MEANINGS = {
    Stop.STILL_THERE: "no later payment of it is known",
    Stop.ORIGIN_UNKNOWN: "no earlier payment explains it",
    Stop.HUB: "an unnamed address that deals with a crowd",
    Stop.TOO_SMALL: "below the least value to follow",
    Stop.HOP_LIMIT: "the trace was asked to go no further",
    Stop.NOT_READ: "its history was not read in full",
}


def trace_context(trace: Trace) -> dict[str, object]:
    """What `trace.html` needs, in a report or in another page."""
    service = pl.col("stop").is_in([category.value for category in SERVICES])
    worth = pl.col("dollars") * pl.col("remaining") / pl.col("amount")
    ends = (
        trace.rows.filter(pl.col("stop").is_not_null())
        .with_columns(worth=worth)
        .sort("worth", descending=True, nulls_last=True, maintain_order=True)
    )
    totals = ends.group_by("stop", maintain_order=True).agg(
        pl.sum("worth"), addresses=pl.n_unique("address")
    )
    side = "from" if trace.query.backward else "to"
    services = ends.filter(service).select(pl.col("address").alias(side), "name").unique(side)
    return {
        "trace": trace,
        "lists": trace.lists,
        "drawings": {size: layers_of(trace, columns) for size, columns in _COLUMNS.items()},
        "columns": _COLUMNS,
        "most_hops": MOST_HOPS if (trace.flows["hop"] > MOST_HOPS).any() else None,
        "totals": totals.sort("worth", descending=True).to_dicts(),
        "meanings": _MEANINGS,
        "ends": ends.head(_MOST_ROWS).to_dicts(),
        "end_count": ends.height,
        "deposits": _largest(trace.flows.join(services, on=side, maintain_order="left")),
        "flows": _largest(trace.flows),
        "words": amount_in_words,
    }


def _largest(flows: pl.DataFrame) -> dict[str, object]:
    rank = pl.col("dollars").fill_null(0.0).rank("ordinal", descending=True)
    return {"rows": flows.filter(rank <= _MOST_ROWS).to_dicts(), "count": flows.height}


def trace_report(trace: Trace) -> str:
    """A self-contained HTML page."""
    title = "Where the money came from" if trace.query.backward else "Where the money went"
    provenance = Provenance.of((), trace.lists, chain=trace.network.name)
    about = About(title, trace.query.subjects, [trace.read_from], provenance)
    return render("trace_report.html", about, **trace_context(trace))
