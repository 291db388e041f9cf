"""The stored records: each kind as pages of JSON, and as one CSV file."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Annotated, Any

import msgspec
import polars as pl
from fastapi import APIRouter
from fastapi import Query as InQuery
from fastapi.responses import StreamingResponse

from chainsieve.findings import REASON_SEPARATOR
from chainsieve.reports.rows import write_rows
from chainsieve.service.store import queries
from chainsieve.service.store.records import Page, Record
from chainsieve.service.web.access.dependencies import Served

router = APIRouter(tags=["records"])

_KINDS: dict[str, type[queries.RecordQuery[Any]]] = {
    "holds": queries.HoldQuery,
    "alerts": queries.AlertQuery,
    "contracts": queries.ContractQuery,
    "labels": queries.LabelQuery,
    "decisions": queries.AuditQuery,
    "watched": queries.WatchedQuery,
}
_TIMES = ("time", "created", "expires", "decided", "reviewed")


def _flat(record: Record) -> dict[str, Any]:
    row = record.model_dump(mode="json")
    if "findings" in row:
        row["findings"] = REASON_SEPARATOR.join(f["sentence"] for f in row["findings"] or ())
    return {
        name: msgspec.json.encode(value).decode() if isinstance(value, dict | list) else value
        for name, value in row.items()
    }


def _as_csv(pages: Iterable[Sequence[Record]], columns: list[str]) -> Iterator[bytes]:
    for number, page in enumerate(pages):
        rows = pl.DataFrame(list(map(_flat, page)), schema=columns, infer_schema_length=None)
        times = [pl.from_epoch(pl.col(name).cast(pl.Int64)) for name in _TIMES if name in columns]
        piece = io.BytesIO()
        write_rows([rows.with_columns(times)], piece, "csv")
        header, _, lines = piece.getvalue().partition(b"\n")
        yield lines if number else b"\n".join([header, lines])


def _add_routes(name: str, kind: Any) -> None:
    def page(query: Annotated[kind, InQuery()], service: Served) -> Any:
        return query.page(service.store)

    def export(query: Annotated[kind, InQuery()], service: Served) -> StreamingResponse:
        pieces = _as_csv(query.pages(service.store), list(kind.record.model_fields))
        first = next(pieces)  # While a failing store can still be answered with a status.
        saved_as = {"content-disposition": f'attachment; filename="{name}.csv"'}
        return StreamingResponse(chain([first], pieces), headers=saved_as, media_type="text/csv")

    router.get(f"/{name}", name=f"list_{name}", response_model=Page[kind.record])(page)
    router.get(
        f"/{name}.csv",
        name=f"export_{name}",
        description="Every row that matches. `limit` does not apply.",
        response_class=StreamingResponse,
        responses={200: {"content": {"text/csv": {}}}},
    )(export)


for _name, _kind in _KINDS.items():
    _add_routes(_name, _kind)
