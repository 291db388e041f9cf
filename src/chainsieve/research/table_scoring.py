"""Scoring the rows of a table with a model that was trained on one."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from chainsieve.bitcoin.tables import scoring_transactions
from chainsieve.learning.table_scorer import TableScorer
from chainsieve.models.convolution import GraphNetwork
from chainsieve.models.model import Model
from chainsieve.tables.files import Source, expand
from chainsieve.tables.reading import read_table

_BATCH_ROWS = 20_000


def score_table(
    sources: Source | Iterable[Source], model: Model, edges: Source | None = None
) -> pl.DataFrame:
    """`address` or `id`, `verdict`, `score` and `reasons` for every row, in the table's order."""
    scorer, files = TableScorer(model), expand(sources)
    joined = scoring_transactions(files, model, edges)
    if joined is not None and isinstance(model.predictor, GraphNetwork):
        return scorer.score(joined.table, links=joined.graph.links)
    parts: list[pl.DataFrame] = []
    for table in map(read_table, files) if joined is None else [joined.table]:
        for start in range(0, max(table.frame.height, 1), _BATCH_ROWS):
            rows = slice(start, start + _BATCH_ROWS)
            batch = replace(table, frame=table.frame[rows], rows=table.rows[rows])
            scored = scorer.score(batch, first_number=1 + sum(map(len, parts)))
            parts.append(
                scored.rename({scored.columns[0]: parts[0].columns[0]}) if parts else scored
            )
    return pl.concat(parts)
