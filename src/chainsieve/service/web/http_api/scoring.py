"""Verdicts on addresses, histories and bytecode."""

from typing import Annotated

from fastapi import APIRouter, Query, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from chainsieve.findings import Finding, Verdict
from chainsieve.service.facts import verdicts as lookups
from chainsieve.service.store.records import Address
from chainsieve.service.uploads import assess_uploads
from chainsieve.service.web.access.dependencies import Reader, Served, require
from chainsieve.service.web.access.tokens import Role

router = APIRouter(tags=["scoring"])

Hex = Annotated[str, Field(pattern=r"^(0[xX])?([0-9a-fA-F]{2})*$")]


class Scored(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    address: str = Field(validation_alias="subject")
    verdict: Verdict
    score: float | None
    reasons: str
    findings: list[Finding]


class ScoredCode(BaseModel):
    verdict: Verdict
    score: float | None
    reasons: str
    findings: list[Finding]
    kind: str = Field(description="The kind of malicious code, or blank.")


class ScoredAccounts(BaseModel):
    items: list[Scored]
    notes: list[str] = []


class Addresses(BaseModel):
    addresses: list[Address] = Field(max_length=lookups.MOST_ADDRESSES)


class Bytecode(BaseModel):
    bytecode: Hex = Field(description="Runtime or creation code.")


@router.get("/addresses/{address}")
def score_address(address: Address, service: Served) -> Scored:
    """The verdict from the address's history, its code and the lists."""
    return Scored.model_validate(lookups.assess_addresses(service, [address])[0])


@router.post("/addresses")
def score_addresses(asked: Addresses, service: Served) -> ScoredAccounts:
    """The same for many addresses, in the order given."""
    assessments = lookups.assess_addresses(service, asked.addresses)
    return ScoredAccounts(items=list(map(Scored.model_validate, assessments)))


@router.post("/histories")
def score_histories(
    files: list[UploadFile],
    service: Served,
    user: Reader,
    address: Annotated[list[Address] | None, Query(max_length=lookups.MOST_ADDRESSES)] = None,
    keep: Annotated[bool, Query(description="Store the history. For reviewers.")] = False,
) -> ScoredAccounts:
    """Score export files, in any layout that `chainsieve score` reads."""
    if keep:
        require(user, Role.REVIEWER)
    assessments, history = assess_uploads(service, files, address or (), keep=keep, drawn=False)
    scored = list(map(Scored.model_validate, assessments))
    return ScoredAccounts(items=scored, notes=list(history.notes))


@router.post("/bytecode")
def score_bytecode(asked: Bytecode, service: Served) -> ScoredCode:
    """The verdict on the code, and what it can do to its user."""
    assessment = lookups.assess_code(service, asked.bytecode)
    return ScoredCode.model_validate(assessment, from_attributes=True)
