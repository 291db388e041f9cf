"""Decisions as the rows that `screen` gives."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import msgspec
import polars as pl

from chainsieve.assessment_rows import FINDINGS, findings_json
from chainsieve.findings import REASON_SEPARATOR
from chainsieve.screening.changes import Change
from chainsieve.screening.decision import Decision

_COLUMNS = (
    *("hash", "action", "reasons", "verdict", "rules", "from", "summary"),
    *("changes", "remedy", "not_available"),
)
_CHANGE = {f.name: pl.UInt8 if f.name == "decimals" else pl.String for f in fields(Change)}


def decision_rows(decisions: Iterable[Decision], *, detailed: bool = False) -> pl.DataFrame:
    """`detailed` rows hold changes and findings as records, and the others changes as text."""
    schema: dict[str, Any] = dict.fromkeys(_COLUMNS, pl.String)
    if detailed:
        schema |= {"changes": pl.List(pl.Struct(_CHANGE)), FINDINGS: pl.Binary}
    return pl.DataFrame([_row(each, detailed) for each in decisions], schema, orient="row")


def _row(decision: Decision, detailed: bool) -> tuple[object, ...]:
    changes, findings = decision.changes, decision.findings
    in_words = None if changes is None else REASON_SEPARATOR.join(c.text for c in changes)
    row = (
        decision.request.hash,
        decision.action.value,
        decision.reasons,
        decision.verdict.value,
        " ".join(dict.fromkeys(finding.id for finding in findings)),
        decision.request.signer,
        decision.summary,
        msgspec.to_builtins(changes) if detailed else in_words,
        next((finding.remedy for finding in findings), ""),
        REASON_SEPARATOR.join(decision.absent),
    )
    return (*row, findings_json(findings)) if detailed else row
