"""The page that judges what a reviewer brings: an export, bytecode or a transaction."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Form, Request, Response, UploadFile

from chainsieve.chain.addresses import parse_address
from chainsieve.chain.transactions import decode_transaction, transaction_from_json
from chainsieve.errors import InputError
from chainsieve.nesting import decode_json
from chainsieve.reports.account import DETAILED, activity, by_concern
from chainsieve.service.facts import verdicts as lookups
from chainsieve.service.uploads import assess_uploads
from chainsieve.service.web.access.gate import Reader, Served, require
from chainsieve.service.web.access.tokens import Role
from chainsieve.service.web.console.rendering import go, page

router = APIRouter()

Text = Annotated[str, Form()]


@router.get("/check")
def forms(request: Request) -> Response:
    return page(request, "check.html")


@router.get("/check/{_}")
async def after_a_result(_: str) -> Response:
    return go("/check")


@router.post("/check/history")
def history(
    files: list[UploadFile],
    request: Request,
    service: Served,
    user: Reader,
    address: Text = "",
    keep: Annotated[bool, Form()] = False,
) -> Response:
    if keep:
        require(user, Role.REVIEWER)
    wanted = [parse_address(address)] if address.strip() else []
    assessments, read = assess_uploads(service, files, wanted, keep=keep)
    if keep:
        return go(f"/address/{read.owners[0]}", "Kept this history.")
    ordered = by_concern(assessments)
    detailed = [(each, activity(read, each.subject)) for each in ordered[:DETAILED]]
    return page(request, "checked.html", assessments=ordered, detailed=detailed, notes=read.notes)


@router.post("/check/bytecode")
def bytecode(bytecode: Text, request: Request, service: Served) -> Response:
    assessment = lookups.assess_code(service, bytecode)
    return page(request, "check.html", assessment=assessment, bytecode=bytecode)


@router.post("/check/transaction")
def transaction(transaction: Text, request: Request, service: Served) -> Response:
    if transaction.lstrip().startswith("{"):
        try:
            fields = decode_json(msgspec.json.Decoder(dict[str, Any]), transaction)
            read = transaction_from_json(fields)
        except msgspec.DecodeError as error:
            raise InputError(f"not a transaction object: {error}") from None
    else:
        read = decode_transaction(transaction)
    return page(request, "check.html", decision=service.screen(read), transaction=transaction)
