"""What the guard would do with a transaction or a wallet's request. Nothing is sent or recorded."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from chainsieve.chain.requests import Request, read_request
from chainsieve.chain.transaction_objects import read_transaction_object
from chainsieve.chain.transactions import decode_transaction
from chainsieve.findings import Finding, Verdict
from chainsieve.screening.changes import Change
from chainsieve.screening.decision import Decision
from chainsieve.screening.rule import Action
from chainsieve.screening.screener import require_chain
from chainsieve.service.core import Service
from chainsieve.service.web.access.dependencies import Served
from chainsieve.service.web.http_api.scoring import Hex

router = APIRouter(tags=["screening"])


class Signed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    raw: Hex = Field(description="As for `eth_sendRawTransaction`.")


class Unsigned(BaseModel):
    model_config = ConfigDict(extra="forbid")

    transaction: dict[str, Any] = Field(
        description="As for `eth_sendTransaction`, or as viem or ethers spell it.",
        examples=[{"from": "0x" + "11" * 20, "to": "0x" + "22" * 20, "value": "0x1"}],
    )


class WalletRequest(BaseModel):
    method: str = Field(examples=["personal_sign"])
    params: list[Any] | dict[str, Any] = Field(examples=[["0x6869", "0x" + "11" * 20]])
    origin: str | None = Field(None, description="The origin of the page or frame that asks.")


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
    changes: list[Change] | None = Field(description="`null` if it was not simulated.")
    revert: str | None = Field(description="Why the simulation fails, if it does.")
    not_available: list[str] = Field(description="What this verdict had to do without.")

    @classmethod
    def of(cls, decision: Decision) -> "Screened":
        return cls(
            hash=decision.request.hash,
            sender=decision.request.signer,
            summary=decision.summary,
            action=decision.action,
            advised=decision.advised,
            verdict=decision.verdict,
            reasons=decision.reasons,
            findings=list(decision.findings),
            policy=decision.policy,
            changes=decision.changes,
            revert=decision.revert,
            not_available=[*decision.unchecked, *decision.absent],
        )


_UNCHECKED: dict[int | str, dict[str, Any]] = {
    503: {"model": Screened, "description": "It could not be checked: `action` is `retry`."}
}


def _screen(request: Request, service: Service, response: Response) -> Screened:
    require_chain(request, service.network)
    decision = service.screen(request)
    if decision.action is Action.RETRY:  # A client that knows only four actions must not go on.
        response.status_code, response.headers["retry-after"] = 503, "1"
    return Screened.of(decision)


@router.post("/transactions", responses=_UNCHECKED)
def screen_transaction(asked: Signed | Unsigned, service: Served, response: Response) -> Screened:
    """What a transaction will do, and what the guard would do with it."""
    if isinstance(asked, Signed):
        transaction = decode_transaction(asked.raw)
    else:
        transaction = read_transaction_object(asked.transaction)
    return _screen(Request.of(transaction), service, response)


@router.post("/requests", responses=_UNCHECKED)
def screen_request(asked: WalletRequest, service: Served, response: Response) -> Screened:
    """The same for what a page asks of a wallet: a signature, a transaction or a batch."""
    return _screen(read_request(dict(asked), service.network.id), service, response)
