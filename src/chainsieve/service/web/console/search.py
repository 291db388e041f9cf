"""The search field, which leads to the page of an address or a transaction."""

from fastapi import APIRouter, Request, Response

from chainsieve.errors import InputError
from chainsieve.service.web.console.fields import is_hash, subject_in
from chainsieve.service.web.console.rendering import go, page

router = APIRouter()


@router.get("/search")
def search(request: Request, q: str = "") -> Response:
    try:
        found = subject_in(q)
    except InputError as error:
        return page(request, "search.html", 422, searched=q, problem=str(error))
    return go(f"/{'transaction' if is_hash(found) else 'address'}/{found}")
