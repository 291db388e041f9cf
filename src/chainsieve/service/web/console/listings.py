"""A page of stored records under a filter form."""

from typing import Any

from fastapi import Request, Response

from chainsieve.errors import InputError
from chainsieve.service.store.queries import RecordQuery
from chainsieve.service.web.console.fields import filters
from chainsieve.service.web.console.rendering import page


def listing(
    request: Request, template: str, kind: type[RecordQuery[Any]], **context: object
) -> Response:
    """A filter that cannot be read shows no rows, and stays in its field to be mended."""
    context["typed"] = request.query_params
    try:
        query = filters(kind, request)
    except InputError as error:
        return page(request, template, 422, query=kind(), found=None, problem=str(error), **context)
    found = query.page(request.app.state.service.store)
    return page(request, template, 200, query=query, found=found, **context)
