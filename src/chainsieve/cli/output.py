"""The options and the printing that every command with rows shares."""

import sys
from collections.abc import Callable, Iterable
from enum import StrEnum
from pathlib import Path
from typing import IO, Annotated, cast

import polars as pl
import typer

from chainsieve.cli.terminal import print_table
from chainsieve.errors import InputError
from chainsieve.findings import Verdict
from chainsieve.progress import log
from chainsieve.provenance import Provenance
from chainsieve.reports.rows import RowFormat, write_rows
from chainsieve.storage import replacing


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    JSONL = "jsonl"


FormatOption = Annotated[
    Format | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        help="How to write the rows. Default: a table, or what the --output name ends in.",
    ),
]
OutputOption = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        dir_okay=False,
        help="Write to a file: .csv, .json, .jsonl, .parquet, or .html where there is a report.",
    ),
]
FailOnOption = Annotated[
    Verdict | None,
    typer.Option(
        "--fail-on",
        case_sensitive=False,
        help="Exit with 1 if any verdict reaches this (low < unknown < elevated < high).",
    ),
]

_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".txt": "table",
}
_FORMAT_FIXED_BY_SUFFIX = {".parquet": "parquet", ".html": "html", ".htm": "html"}


def chosen_format(row_format: Format | None, output: Path | None) -> str:
    """What `--format` and `--output` ask for together: a `Format`, `parquet` or `html`."""
    if output is None:
        return row_format or "table"
    suffix = output.suffix.lower()
    return _FORMAT_FIXED_BY_SUFFIX.get(suffix) or row_format or _FORMAT_OF_SUFFIX.get(suffix, "csv")


def wants_findings(row_format: Format | None, output: Path | None) -> bool:
    """Whether the format can hold structured findings."""
    return chosen_format(row_format, output) in (Format.JSON, Format.JSONL)


def emit(
    rows: pl.DataFrame | Iterable[pl.DataFrame],
    row_format: Format | None,
    output: Path | None,
    *,
    report: Callable[[], str] | None = None,
    fail_on: Verdict | None = None,
    provenance: Provenance | None = None,
) -> None:
    """Print or save the rows, or the HTML that `report` makes; then apply `--fail-on`.

    Rows may come in batches, if those can be gone through more than once. The provenance goes
    to stderr, into JSON rows, and into a file beside any `output`.
    """
    batches = [rows] if isinstance(rows, pl.DataFrame) else rows
    chosen = chosen_format(row_format, output)

    def write(target: IO[bytes]) -> None:
        if chosen == "table":
            for batch in batches:
                print_table(batch, target)
        elif chosen != "html":
            write_rows(batches, target, cast(RowFormat, chosen), provenance)
        elif report is None:
            raise InputError("this command has no HTML report: use .csv, .json, .jsonl or .parquet")
        else:
            target.write(report().encode())

    if output is None:
        write(sys.stdout.buffer)
        sys.stdout.flush()
    else:
        with replacing(output) as scratch, scratch.open("wb") as target:
            write(target)
        if provenance is not None and output.is_file():
            provenance.save_beside(output)
        log.info("Wrote %s", output)
    if provenance is not None:
        log.info("%s", provenance)
    stop_at((verdict for batch in batches for verdict in batch["verdict"].unique()), fail_on)


def stop_at(verdicts: Iterable[str], level: Verdict | None) -> None:
    """Exit with 1 if a level is given, and any of the verdicts is as concerning or more."""
    if level is not None and any(Verdict(verdict).rank >= level.rank for verdict in verdicts):
        raise typer.Exit(1)
