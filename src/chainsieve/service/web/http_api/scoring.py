"""Verdicts on addresses, histories, bytecode and transactions. Nothing here sends a transaction."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from chainsieve.chain.transactions import decode_transaction, transaction_from_json
from chainsieve.findings import Finding, Verdict
from chainsieve.screening.rule import Action
from chainsieve.service.facts import verdicts as lookups
from chainsieve.service.store.records import Address
from chainsieve.service.web.access.gate import Reader, Served, require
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


class ScoredAccounts(BaseModel):
    items: list[Scored]
    notes: list[str] = []


class Addresses(BaseModel):
    addresses: list[Address] = Field(max_length=lookups.MOST_ADDRESSES)


class Bytecode(BaseModel):
    bytecode: Hex = Field(description="Runtime or creation code.")


class Signed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    raw: Hex = Field(description="As for `eth_sendRawTransaction`.")


class Unsigned(BaseModel):
    model_config = ConfigDict(extra="forbid")

    transaction: dict[str, Any] = Field(
        description="As for `eth_sendTransaction`.",
        examples=[{"from": "0x" + "11" * 20, "to": "0x" + "22" * 20, "value": "0x1"}],
    )


class Screened(BaseModel):
    hash: str | None
    sender: str
    summary: str
    action: Action = Field(description="What the guard would do with it now.")
    advised: Action = Field(description="The same, but for watch-only mode.")
    verdict: Verdict
    reasons: str
    findings: list[Finding]
    policy: str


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
    assessments, history = lookups.assess_uploads(service, files, address or (), keep=keep)
    scored = list(map(Scored.model_validate, assessments))
    return ScoredAccounts(items=scored, notes=list(history.notes))


@router.post("/bytecode")
def score_bytecode(asked: Bytecode, service: Served) -> ScoredCode:
    """The Ponzi verdict."""
    assessment = lookups.assess_code(service, asked.bytecode)
    return ScoredCode.model_validate(assessment, from_attributes=True)


@router.post("/transactions")
def screen_transaction(asked: Signed | Unsigned, service: Served) -> Screened:
    """What the guard would do with a transaction. It is neither sent nor recorded."""
    if isinstance(asked, Signed):
        transaction = decode_transaction(asked.raw)
    else:
        transaction = transaction_from_json(asked.transaction)
    decision = service.screen(transaction)
    return Screened(
        hash=transaction.hash,
        sender=transaction.sender,
        summary=decision.summary,
        action=decision.action,
        advised=decision.advised,
        verdict=decision.verdict,
        reasons=decision.reasons,
        findings=list(decision.findings),
        policy=decision.policy,
    )
