"""Stored rows as the API gives them and the console shows them. Times are Unix seconds."""

from enum import StrEnum
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from chainsieve.findings import Finding, Verdict
from chainsieve.service.store.alerts import AlertState, Origin
from chainsieve.service.store.holds import HoldState

Address = Annotated[str, Field(pattern=r"^0[xX][0-9a-fA-F]{40}$"), AfterValidator(str.lower)]
Hash = Annotated[str, Field(pattern=r"^0[xX][0-9a-fA-F]{64}$"), AfterValidator(str.lower)]
Id = Annotated[int, Field(ge=0, le=2**53)]
Note = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
Severity = Literal["elevated", "high"]


class LabelName(StrEnum):
    ORDINARY = "ordinary"
    FRAUD = "fraud"


class Judgement(StrEnum):
    CONFIRMED = "confirmed"
    OVERTURNED = "overturned"


class Record(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int


class Hold(Record):
    """A held transaction. Its signed bytes are left out: whoever has them can broadcast it."""

    hash: str
    sender: str
    nonce: int
    summary: str
    verdict: Verdict
    findings: list[Finding]
    state: HoldState
    created: float
    expires: float
    decided: float | None
    reviewer: str | None
    note: str | None
    changes: list[dict[str, Any]] | None
    method: str
    screening: dict[str, Any] | None


class Alert(Record):
    time: float
    rule: str
    severity: Verdict
    address: str
    hash: str | None
    block: int | None
    state: AlertState
    origin: Origin
    sentence: str
    evidence: dict[str, Any]
    source: str
    review: Judgement | None
    reviewer: str | None
    note: str | None
    reviewed: float | None
    remedy: str
    sender: str | None
    party: str | None = Field(description="A victim, or the watched address.")


class Contract(Record):
    address: str
    creator: str
    hash: str
    block: int
    time: int
    by_factory: bool
    verdict: Verdict
    score: float | None
    findings: list[Finding]
    model: str
    kind: str


def _label_name(stored: object) -> object:
    return list(LabelName)[stored] if isinstance(stored, int) else stored


class Label(Record):
    address: str
    label: Annotated[LabelName, BeforeValidator(_label_name)]
    reviewer: str
    note: str | None
    time: float


class WatchedAddress(Record):
    address: str
    name: str
    actor: str
    time: float


class AuditEntry(Record):
    time: float
    hash: str = Field(description="The transaction, or the address for a label or a list edit.")
    sender: str | None
    action: str
    verdict: Verdict | None
    findings: list[Finding] | None
    actor: str
    note: str | None
    policy: str | None
    account_model: str | None
    contract_model: str | None
    changes: list[dict[str, Any]] | None


R = TypeVar("R", bound=Record)


class Page(BaseModel, Generic[R]):
    items: list[R]
    next: int | None = Field(
        description="If there is more: send it as `before`, or as `after` if you sent `after`."
    )
