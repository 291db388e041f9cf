"""Block and allow lists, and what a hit does to a verdict."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from chainsieve.entities.store import AddressList, ListKind, folder_state, stored_lists
from chainsieve.findings import REASON_SEPARATOR, Assessment, Finding, Verdict

__all__ = ["ALLOWED", "BLOCKED", "AddressList", "AddressLists", "ListKind"]

BLOCKED = "listed-address"
ALLOWED = "allow-listed"


class AddressLists:
    """A set of lists. Where they disagree, a block list wins."""

    def __init__(self, lists: Iterable[AddressList] = (), *, state: object = None) -> None:
        self.lists = tuple(lists)
        self._state = state
        self._deciding: dict[str, AddressList] = {}
        for listed in sorted(self.lists, key=lambda listed: listed.kind == ListKind.BLOCK):
            self._deciding.update(dict.fromkeys(listed.entries, listed))

    @classmethod
    def load(cls) -> "AddressLists":
        """The lists in `CHAINSIEVE_HOME`."""
        state = folder_state()
        return cls(stored_lists(), state=state)

    def refreshed(self) -> "AddressLists":
        """These lists, or a new reading if they were loaded from files that have changed since."""
        return self if self._state in (None, folder_state()) else self.load()

    def __bool__(self) -> bool:
        return bool(self._deciding)

    def finding(self, address: str) -> Finding | None:
        """The hit for an address in normal form: `high` if blocked, `low` if allowed."""
        listed = self._deciding.get(address)
        if listed is None:
            return None
        entry = listed.entries[address]
        date = entry.date or listed.date
        sentence = f"on the {listed.kind} list {listed.name} ({date})"
        evidence = {"address": address, "list": listed.name, "date": date, "origin": listed.origin}
        if entry.note:
            sentence += f": {entry.note}"
        if listed.kind == ListKind.BLOCK:
            return Finding(BLOCKED, Verdict.HIGH, sentence, evidence, listed.name)
        return Finding(ALLOWED, Verdict.LOW, sentence, evidence, listed.name)

    def apply_to(self, assessment: Assessment) -> Assessment:
        """The assessment with any hit as its verdict and first finding. The score stays."""
        hit = self.finding(assessment.subject)
        if hit is None:
            return assessment
        return replace(assessment, verdict=hit.severity, findings=(hit, *assessment.findings))

    def apply(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The same for rows with the columns `address`, `verdict` and `reasons`."""
        if not self or "address" not in rows.columns:
            return rows
        address = pl.col("address").cast(pl.String).str.strip_chars().str.to_lowercase()
        present = rows.select(address.filter(address.is_in(list(self._deciding))).unique())
        hits = {key: hit for key in present.to_series() if (hit := self.finding(key))}
        if not hits:
            return rows

        def of_hit(texts: list[str]) -> pl.Expr:
            return address.replace_strict(list(hits), texts, default=None, return_dtype=pl.String)

        verdict = of_hit([hit.severity.value for hit in hits.values()])
        sentence = of_hit([hit.sentence for hit in hits.values()])
        reasons = pl.col("reasons")
        return rows.with_columns(
            verdict=verdict.cast(rows.schema["verdict"]).fill_null(pl.col("verdict")),
            reasons=pl.concat_str(
                sentence,
                pl.when(reasons != "").then(reasons),
                separator=REASON_SEPARATOR,
                ignore_nulls=True,
            ),
        )
