"""Following money through the store or the explorer."""

from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from chainsieve.errors import InputError
from chainsieve.service.facts.traces import EXPLORED_ACCOUNTS, trace_in_service
from chainsieve.service.store.records import Address
from chainsieve.service.web.access.dependencies import Reader, Served, require
from chainsieve.service.web.access.tokens import Role
from chainsieve.tracing.query import HOPS, LEAST_DOLLARS, Query

router = APIRouter(tags=["tracing"])

_MOST_ROWS = 10_000


class TraceRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    addresses: list[Address] = Field([], max_length=EXPLORED_ACCOUNTS)
    transaction: Annotated[str, Field(pattern="^0x[0-9a-fA-F]{64}$")] | None = None
    backward: bool = False
    hops: int = Field(HOPS, ge=1, le=HOPS)
    min_dollars: float = Field(LEAST_DOLLARS, ge=0, allow_inf_nan=False)
    source: Literal["store", "explorer"] = Field("store", description="Reviewers may ask either.")


class Reached(BaseModel):
    address: str
    hop: int
    amount: float
    asset: str
    name: str | None
    stop: str | None
    remaining: float
    symbol: str | None
    dollars: float | None
    list: str | None
    via: str | None
    transaction: str | None


class TracedPayment(BaseModel):
    hop: int
    time: int
    sender: str = Field(alias="from")
    to: str
    amount: float
    asset: str
    symbol: str | None
    dollars: float | None
    paid: float
    transaction: str | None
    venue: str | None
    new_amount: float | None
    new_asset: str | None
    new_symbol: str | None


class Traced(BaseModel):
    items: list[Reached]
    flows: list[TracedPayment]
    notes: list[str]


@router.post("/trace")
def trace_money(asked: TraceRequest, service: Served, user: Reader) -> Traced:
    """Where the money of some addresses or a transaction went, or where it came from."""
    query = Query.of(
        asked.addresses, asked.transaction, asked.backward, asked.hops, asked.min_dollars
    )
    explorer = None
    if asked.source == "explorer":
        require(user, Role.REVIEWER)  # It spends the service's quota.
        if (explorer := service.explorer) is None:
            raise InputError("this service was started without an explorer")
    found = trace_in_service(query, service.store, service.lists, explorer)
    notes = list(found.notes)
    if max(found.rows.height, found.flows.height) > _MOST_ROWS:
        notes.append(f"only the first {_MOST_ROWS:,} items and flows are given")
    items, flows = (rows.head(_MOST_ROWS).to_dicts() for rows in (found.rows, found.flows))
    return Traced.model_validate({"items": items, "flows": flows, "notes": notes})
