"""The pages of contracts, labels, lists, the watch list and the overview."""

import re

from fastapi import APIRouter, Request, Response

from chainsieve.entities.store import plain_note
from chainsieve.errors import InputError
from chainsieve.reports.page import plural
from chainsieve.service.store import queries
from chainsieve.service.store.watched import unwatch, watch
from chainsieve.service.web.access.dependencies import Admin, Served
from chainsieve.service.web.console.fields import AddressInPath, Text, address_in, filters
from chainsieve.service.web.console.listings import listing
from chainsieve.service.web.console.rendering import go, page
from chainsieve.service.web.overview import lists_in_use, overview

router = APIRouter()

_ADDRESS_AND_NAME = re.compile(r"[\s,;]+")
_LONGEST_NAME = 100


@router.get("/contracts")
def contracts(request: Request) -> Response:
    return listing(request, "contracts.html", queries.ContractQuery)


@router.get("/labels")
def labels(request: Request) -> Response:
    return listing(request, "labels.html", queries.LabelQuery)


@router.get("/lists")
def lists(request: Request, service: Served) -> Response:
    return page(request, "lists.html", in_use=lists_in_use(service))


@router.get("/lists/{name}")
def entries(name: str, request: Request, service: Served) -> Response:
    query = filters(queries.ListQuery, request)
    found = query.page(service.lists, name)
    listed = next(each for each in lists_in_use(service) if each.name == name)
    return page(request, "entries.html", listed=listed, query=query, found=found)


@router.get("/watched")
def watched(request: Request) -> Response:
    return listing(request, "watched.html", queries.WatchedQuery)


@router.post("/watched")
def add_watched(service: Served, user: Admin, addresses: Text = "") -> Response:
    """One address a line, and after it any name."""
    lines = enumerate(map(str.strip, addresses.splitlines()), start=1)
    names = dict(_address_and_name(number, line) for number, line in lines if line)
    if not names:
        raise InputError("give the addresses to watch, one a line")
    watch(service.store, names, user.name)
    return go("/watched", f"Put {plural(len(names), 'account')} on the watch list.")


def _address_and_name(number: int, line: str) -> tuple[str, str]:
    address, *name = _ADDRESS_AND_NAME.split(line, maxsplit=1)
    try:
        return address_in(address), plain_note("".join(name))[:_LONGEST_NAME]
    except InputError as error:
        raise InputError(f"line {number}: {error}. Nothing was added") from None


@router.post("/watched/{address}/remove")
def remove_watched(address: AddressInPath, service: Served, _: Admin) -> Response:
    unwatch(service.store, address)
    return go("/watched", f"No longer watching {address}.")


@router.get("/overview")
def show_overview(request: Request, service: Served) -> Response:
    return page(request, "overview.html", overview=overview(service))
