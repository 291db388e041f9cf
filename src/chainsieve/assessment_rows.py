"""Assessments as the rows that commands print."""

from collections.abc import Iterable, Sequence

import msgspec
import polars as pl

from chainsieve.findings import Assessment, Finding

FINDINGS = "findings"
"""A binary column of JSON, which only the JSON formats write."""


def assessment_rows(
    assessments: Iterable[Assessment], subject: str, *, detailed: bool = False
) -> pl.DataFrame:
    """A row for each assessment, whose first column is named `subject`."""
    each = list(assessments)
    cells = [(one.subject, one.verdict.value, one.score, one.reasons) for one in each]
    schema = {subject: pl.String, "verdict": pl.String, "score": pl.Float64, "reasons": pl.String}
    rows = pl.DataFrame(cells, schema=schema, orient="row")
    if not detailed:
        return rows
    return rows.with_columns(
        pl.Series(FINDINGS, [findings_json(one.findings) for one in each], pl.Binary)
    )


def findings_json(findings: Sequence[Finding]) -> bytes:
    return msgspec.json.encode(findings)
