"""The watch list of the operator's own addresses. `GET /watched` is with the other records."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from chainsieve.service.store import watched
from chainsieve.service.store.records import Address
from chainsieve.service.web.access.dependencies import Admin, Served

router = APIRouter(tags=["watch list"])


class OwnAddress(BaseModel):
    address: Address
    name: str = Field(default="", max_length=100, description="What alerts call it.")


class OwnAddresses(BaseModel):
    addresses: list[OwnAddress] = Field(max_length=10_000)


@router.post("/watched", status_code=204)
def watch_addresses(body: OwnAddresses, service: Served, user: Admin) -> None:
    """From the next block on, alert on what these receive from or send to a risky party."""
    watched.watch(service.store, {own.address: own.name for own in body.addresses}, user.name)


@router.delete("/watched/{address}", status_code=204)
def unwatch_address(address: Address, service: Served, _: Admin) -> None:
    watched.unwatch(service.store, address)
