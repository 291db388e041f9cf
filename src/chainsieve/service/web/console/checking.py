"""The page that judges what a reviewer brings: an export, bytecode or a wallet's request."""

import json
from collections.abc import Callable

import msgspec
from fastapi import APIRouter, Response, UploadFile
from fastapi import Request as WebRequest

from chainsieve.chain.requests import Request, read_request
from chainsieve.chain.transaction_objects import read_transaction_object
from chainsieve.chain.transactions import decode_transaction
from chainsieve.errors import ChainsieveError, InputError
from chainsieve.nesting import check_depth
from chainsieve.reports.account import accounts_context
from chainsieve.screening.screener import require_chain
from chainsieve.service.facts.verdicts import assess_code
from chainsieve.service.refusals import status_of
from chainsieve.service.uploads import assess_uploads
from chainsieve.service.web.access.dependencies import Reader, Served, require
from chainsieve.service.web.access.tokens import Role
from chainsieve.service.web.console.fields import Text, Tick, address_in
from chainsieve.service.web.console.rendering import go, page

router = APIRouter()


@router.get("/check")
def forms(request: WebRequest) -> Response:
    return page(request, "check.html", typed={})


@router.get("/check/{_}")
async def after_a_result(_: str) -> Response:
    return go("/check")


def _answer(request: WebRequest, typed: dict[str, object], judge: Callable[[], object]) -> Response:
    """The forms with what was typed, under the result or the reason why there is none."""
    try:
        return page(request, "check.html", typed=typed, result=judge())
    except ChainsieveError as error:
        return page(request, "check.html", status_of(error), typed=typed, problem=str(error))


@router.post("/check/history")
def history(
    files: list[UploadFile],
    request: WebRequest,
    service: Served,
    user: Reader,
    address: Text = "",
    keep: Tick = False,
) -> Response:
    if keep:
        require(user, Role.REVIEWER)
    try:
        wanted = [address_in(address)] if address.strip() else []
        assessments, read = assess_uploads(service, files, wanted, keep=keep)
    except ChainsieveError as error:
        typed = {"address": address, "keep": keep}
        return page(request, "check.html", status_of(error), typed=typed, problem=str(error))
    if keep:
        return go(f"/address/{read.owners[0]}", "Added this export to the account's history.")
    context = accounts_context(assessments, read, service.lists)
    return page(request, "checked.html", files=[file.filename for file in files], **context)


@router.post("/check/bytecode")
def bytecode(
    request: WebRequest, service: Served, bytecode: Text = "", as_delegate: Tick = False
) -> Response:
    typed: dict[str, object] = {"bytecode": bytecode, "as_delegate": as_delegate}
    return _answer(request, typed, lambda: assess_code(service, bytecode, as_delegate))


@router.post("/check/transaction")
def transaction(request: WebRequest, service: Served, transaction: Text = "") -> Response:
    def screen() -> object:
        read = _read_paste(transaction.strip(), service.network.id)
        require_chain(read, service.network)
        return service.screen(read)

    return _answer(request, {"transaction": transaction}, screen)


def _read_paste(text: str, chain_id: int) -> Request:
    """Signed hex, a transaction object, a wallet's request, or a body for `/transactions`."""
    if not text.startswith(("{", "[")):
        return Request.of(decode_transaction(text.strip("\"'")))
    match _json_in(text):
        case {"method": _} as document:
            return read_request(document, chain_id)
        case {"raw": str(raw), **rest} if not rest:
            return Request.of(decode_transaction(raw))
        case {"transaction": dict(fields), **rest} if not rest:
            return Request.of(read_transaction_object(fields))
        case other:
            return Request.of(read_transaction_object(other))


def _json_in(text: str) -> object:
    try:
        check_depth(text)
        return json.loads(text, parse_float=str)
    except json.JSONDecodeError as error:
        fault = "it is cut off" if error.pos >= len(text) else "it goes wrong"
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"this is not valid JSON: {fault} at {where}") from None
    except (msgspec.DecodeError, ValueError):
        raise InputError("this JSON is nested too deeply, or has too long a number") from None
