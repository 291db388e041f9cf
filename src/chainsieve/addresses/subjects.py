"""The addresses that a user asks about, and their answers in the shape of the question."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

import polars as pl

from chainsieve.assessment_rows import FINDINGS, findings_json
from chainsieve.entities.columns import PLAIN, holds_addresses
from chainsieve.entities.notation import (
    ADDRESS_INSIDE,
    EXPECTED,
    addresses_in,
    normal_address,
)
from chainsieve.errors import InputError
from chainsieve.findings import Finding, Verdict
from chainsieve.progress import log
from chainsieve.tables.files import PandasFrame, Source, one
from chainsieve.tables.reading import read_table
from chainsieve.tables.table import Table, column_key

_HEADING = re.compile(r"(?i)addr|wallet|account")
_ADDRESS_LIKE = re.compile(rf"^0[xX]|{ADDRESS_INSIDE.pattern}")
_MOST_TITLES = 20
_NOT_AN_ADDRESS = Finding(
    "not-an-address",
    Verdict.UNKNOWN,
    f"not checked, since this is no address: {EXPECTED}",
    remedy="Correct the row and check it again.",
)


@dataclass(frozen=True, slots=True)
class Subjects:
    """One entry of each for every row of the answer."""

    given: pl.Series
    """The address in normal form, or whatever stood in its place."""
    valid: pl.Series
    extra: pl.DataFrame
    """The input's other columns."""

    @classmethod
    def of(cls, typed: Iterable[str] = (), source: Source | None = None) -> "Subjects":
        """Typed addresses, which must be right, and then a table's, where one may be wrong."""
        given = pl.Series("address", [normal_address(str(text)) for text in typed], pl.String)
        valid, extra = given.is_not_null(), pl.DataFrame()
        if source is not None:
            table, column = _address_table(source)
            cells = table.frame[column]
            normal, extra = addresses_in(cells), table.frame.drop(column)
            _report_bad_rows(table, normal)
            if extra.width:
                extra = pl.concat([extra.clear(len(given)), extra])
            written = cells.bin.encode("hex") if cells.dtype == pl.Binary else cells.cast(pl.String)
            given = pl.concat([given, normal.fill_null(written).alias("address")])
            valid = pl.concat([valid, normal.is_not_null().alias("address")])
        if not extra.width:  # Nothing tells repeats apart, so each counts once.
            first = _is_first(given)
            given, valid = given.filter(first), valid.filter(first)
        return cls(given, valid, extra)

    @property
    def addresses(self) -> pl.Series:
        """Those to judge, each once."""
        addresses = self.given.filter(self.valid)
        return addresses.filter(_is_first(addresses))

    def answered(self, verdicts: pl.DataFrame) -> pl.DataFrame:
        """A row for each subject, from rows on `addresses`, followed by the input's own columns."""
        rows = verdicts
        if not verdicts["address"].equals(self.given):
            asked = self.given.to_frame()
            rows = asked.join(verdicts, on="address", how="left", maintain_order="left")
            fillers = {"verdict": Verdict.UNKNOWN.value, "reasons": _NOT_AN_ADDRESS.sentence}
            rows = rows.with_columns(pl.col(name).fill_null(text) for name, text in fillers.items())
            if FINDINGS in rows.columns:
                rows = rows.with_columns(
                    pl.col(FINDINGS).fill_null(findings_json([_NOT_AN_ADDRESS]))
                )
        taken = {*rows.columns, FINDINGS, "checked"}
        for cells in self.extra:
            name = cells.name
            while name in taken or (name != cells.name and name in self.extra.columns):
                name = f"input_{name}"
            rows = rows.with_columns(cells.alias(name))
        return rows


AddressChoice = str | Iterable[str] | os.PathLike[str] | pl.DataFrame | PandasFrame | Subjects


def subjects_of(addresses: AddressChoice) -> Subjects:
    """From one address or several, or from a path or data frame with an `address` column."""
    if isinstance(addresses, Subjects):
        return addresses
    if isinstance(addresses, os.PathLike) or hasattr(addresses, "columns"):
        return Subjects.of(source=cast(Source, addresses))
    return Subjects.of(
        [addresses] if isinstance(addresses, str) else cast(Iterable[str], addresses)
    )


def _is_first(texts: pl.Series) -> pl.Series:
    """Most files repeat nothing, which hashes show in a fraction of the time."""
    if texts.hash().n_unique() == len(texts):
        return pl.repeat(True, len(texts), eager=True)
    return texts.is_first_distinct()


def _address_table(source: Source) -> tuple[Table, str]:
    file = one(source)
    table = read_table(file, surplus=True)
    titles = table.frame.columns
    is_lone = len(titles) == 1 and not _HEADING.search(titles[0])
    if is_lone or any(map(_ADDRESS_LIKE.search, titles)):
        table = read_table(file, header=False, surplus=True)
    column = table.find("address") or _address_column(table)
    if table.frame.width == 1 and table.frame[column].dtype == pl.String:
        table = table.filter(~_is_remark(table.frame[column]))
    return table, column


def _address_column(table: Table) -> str:
    holding = [cells.name for cells in table.frame if holds_addresses(cells)]
    found = [name for name in holding if PLAIN.fullmatch(column_key(name))] or holding
    if len(found) != 1:
        raise InputError(f"{table.name}: expected one address a line, or an `address` column")
    return found[0]


def _is_remark(lines: pl.Series) -> pl.Series:
    """Comments, and a heading with the titles above it."""
    remarks = lines.str.starts_with("#").fill_null(False)
    for row, line in enumerate(lines.head(_MOST_TITLES)):
        if _ADDRESS_LIKE.search(line or ""):
            break
        if _HEADING.search(line or ""):
            remarks = remarks.scatter(list(range(row + 1)), True)
    return remarks


def _report_bad_rows(table: Table, addresses: pl.Series) -> None:
    count = addresses.null_count()
    if count == len(addresses):
        raise InputError(f"{table.name}: holds no address: {EXPECTED}")
    if count:
        first = table.error(addresses.is_null().arg_true()[0], "not an address")
        more = f", and {count - 1:,} more like it" if count > 1 else ""
        log.warning("%s%s. Such a row is `unknown`.", first, more)
