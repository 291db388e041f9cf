"""The questions that rules ask about the world, and the answers that were gathered."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from chainsieve.chain.lookalikes import tail
from chainsieve.chain.tokens import Token
from chainsieve.findings import Assessment, Finding
from chainsieve.screening.activity import Drain, Payee, Planted, Sent
from chainsieve.sources.simulation.results import Sale, Simulation


class Topic(StrEnum):
    """Each value words a question for a reply that has to say what could not be had."""

    ACCOUNT = "the history of {0}"
    PAYEES = "the payees of {0}"
    EARLIER_PAYEES = "the earlier payments of {0}"
    PLANTED = "the transfers to {0}"
    PAST = "the latest transactions of {0}"
    DRAINS = "the record of {0}"
    CREATED = "the age of {0}"
    CODE = "the code of {0}"
    DELEGATE = "the code of the delegate {0}"
    NEW_CODE = "a verdict on the new code"
    NONCE = "the nonce of {0}"
    BALANCE = "the balance of {0}"
    IS_NFT = "the kind of token {0}"
    TOKEN = "the name of token {0}"
    SIMULATION = "a simulation"
    SALE = "a simulated sale"
    RECORD = "a trace of what it stores"


class Question(NamedTuple):
    topic: Topic
    subject: Any
    detail: Hashable = None

    def __str__(self) -> str:
        return self.topic.format(self.subject)


def payees_like(payer: str, address: str) -> Question:
    return Question(Topic.PAYEES, payer, tail(address))


def planted_like(victim: str, address: str) -> Question:
    return Question(Topic.PLANTED, victim, tail(address))


class Code(NamedTuple):
    """What lives at an address."""

    assessment: Assessment | None = None
    """The verdict on a contract. `None` for a wallet or a blank address."""
    delegate: str | None = None
    """The code that a wallet has delegated to under EIP-7702."""
    delegate_code: Assessment | None = None
    deployer: str | None = None
    """Set while the contract exists only in this account's pending transaction."""

    @property
    def is_contract(self) -> bool:
        return self.assessment is not None

    def finding(self, id_: str) -> Finding | None:
        findings = self.assessment.findings if self.assessment else ()
        return next((finding for finding in findings if finding.id == id_), None)


WALLET = Code()


class EarlierPayees(NamedTuple):
    payees: Sequence[Payee]
    complete: bool
    """Whether every transaction that the payer has sent was read."""


class Answers(Protocol):
    def get(self, question: Question, /) -> Any: ...


@dataclass(frozen=True, slots=True)
class Facts:
    """Answers by question. `None` means "not known", and never "no"."""

    answers: Answers = field(default_factory=dict[Question, Any])
    unchecked: tuple[str, ...] = ()
    """Failed look-ups that could have stopped the request."""
    absent: tuple[str, ...] = ()
    """Optional sources that are not there, and failed look-ups that could have stopped nothing."""
    simulation: Simulation | None = None

    def _get(self, topic: Topic, subject: Hashable, detail: Hashable = None) -> Any:
        return self.answers.get((topic, subject, detail))  # type: ignore[arg-type]

    def account(self, address: str) -> Assessment | None:
        found: Assessment | None = self._get(Topic.ACCOUNT, address)
        return found

    def code(self, address: str) -> Code | None:
        found: Code | None = self._get(Topic.CODE, address)
        return found

    def as_delegate(self, address: str) -> Code | None:
        """The code at the address, judged as if a wallet were handed to it."""
        found: Code | None = self._get(Topic.DELEGATE, address)
        return found

    def new_code(self, creation_code: bytes) -> Assessment | None:
        found: Assessment | None = self._get(Topic.NEW_CODE, creation_code)
        return found

    def created(self, address: str) -> int | None:
        found: int | None = self._get(Topic.CREATED, address)
        return found

    def payees_like(self, payer: str, address: str) -> Sequence[Payee]:
        """The payer's payees that end as the address does, itself included."""
        return self._get(Topic.PAYEES, payer, tail(address)) or ()

    def planted_like(self, victim: str, address: str) -> Sequence[Planted]:
        return self._get(Topic.PLANTED, victim, tail(address)) or ()

    def earlier_payees(self, payer: str) -> EarlierPayees | None:
        found: EarlierPayees | None = self._get(Topic.EARLIER_PAYEES, payer)
        return found

    def past(self, sender: str) -> Sequence[Sent]:
        """The sender's latest `PAST_LENGTH` transactions."""
        return self._get(Topic.PAST, sender) or ()

    def drains(self, spender: str) -> Sequence[Drain]:
        return self._get(Topic.DRAINS, spender) or ()

    def nonce(self, address: str) -> int | None:
        found: int | None = self._get(Topic.NONCE, address)
        return found

    def balance(self, owner: str, asset: str) -> int | None:
        found: int | None = self._get(Topic.BALANCE, owner, asset)
        return found

    def is_nft(self, token: str) -> bool | None:
        found: bool | None = self._get(Topic.IS_NFT, token)
        return found

    def token(self, asset: str) -> Token | None:
        """What the token says of itself."""
        found: Token | None = self._get(Topic.TOKEN, asset)
        return found

    def keeps_record(self, question: Question) -> bool | None:
        found: bool | None = self.answers.get(question)
        return found

    def sale(self, question: Question) -> Sale | None:
        found: Sale | None = self.answers.get(question)
        return found
