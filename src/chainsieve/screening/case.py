"""The case that rules judge: a signer, its intents, perhaps their effects, and the facts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple, TypeVar

from chainsieve.addresses.verdict import Evidence, assess_address
from chainsieve.chain.effects import Effects
from chainsieve.chain.encoding import from_hex
from chainsieve.chain.intents import Act, Intent
from chainsieve.chain.networks import Network
from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import Transaction
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Assessment
from chainsieve.screening.activity import Sent
from chainsieve.screening.facts import WALLET, Code, Facts
from chainsieve.screening.flows import Flows

T = TypeVar("T")

NO_FACTS = Facts()
_AUTOMATED_NONCE = 2000


def once(work: Callable[["Case"], T]) -> Callable[["Case"], T]:
    """Keep a result with its case. It must follow from the request and effects, not from facts."""

    @wraps(work)
    def kept(case: "Case") -> T:
        result: T | None = case.kept.get(work)
        if result is None:
            result = case.kept[work] = work(case)
        return result

    return kept


class Moment(NamedTuple):
    """When a request is judged, and what gas costs then."""

    time: int
    base_fee: int | None = None
    usual_gas_price: int | None = None

    def premium(self, tx: Transaction) -> float | None:
        price = tx.gas_price(self.base_fee)
        return price / self.usual_gas_price if price is not None and self.usual_gas_price else None


@dataclass(slots=True)
class Case:
    """Gathering fills in `facts`, and may refine the rest. Rules only read."""

    request: Request
    intents: Sequence[Intent]
    moment: Moment
    lists: AddressLists
    network: Network
    effects: Effects | None = None
    is_mined: bool = False
    facts: Facts = NO_FACTS
    signer: str = field(init=False)
    acts: frozenset[Act] = field(init=False)
    accounts: tuple[str, ...] = field(init=False)
    """The signer, and the smart accounts that the request makes act."""
    payments: list[tuple[str, Intent]] = field(init=False)
    """What these accounts ask to pay, each with its payer."""
    flows: Flows = field(init=False)
    """Empty without effects."""
    kept: dict[object, Any] = field(init=False)

    def __post_init__(self) -> None:
        request, intents, self.kept = self.request, self.intents, {}
        self.signer = signer = request.signer
        self.acts = frozenset([intent.act for intent in intents])
        self.accounts = (signer,)
        if owners := [intent.owner for intent in intents if intent.owner]:
            acting = {call.sender for call in request.calls}
            acting.update(intent.party for intent in intents if intent.is_passage)
            self.accounts = tuple(dict.fromkeys([signer, *(o for o in owners if o in acting)]))
        self.payments = [
            (payer, intent)
            for intent in intents
            if intent.act is Act.PAY
            and not intent.is_passage
            and (payer := intent.owner or signer) in self.accounts
            and intent.party != payer
        ]
        calls = request.calls if self.effects else ()
        self.flows = Flows(calls, self.effects or Effects(), self.network.wrapped)

    def words(self, intent: Intent) -> str:
        return intent.words(self.network)

    def amounts_in_words(self, amounts: Mapping[str, int]) -> str:
        first = list(amounts.items())[:3]
        return " and ".join(self.network.amount_in_words(n, asset) for asset, n in first)

    def dollars(self, amount: int, asset: str) -> float | None:
        """The rough worth of an amount, if the asset has a reference price."""
        return self.network.dollars(amount, asset)

    @property
    def is_automated(self) -> bool:
        """Whether the signer has sent more than a person does, as bots and exchanges have."""
        tx = self.request.transaction
        return tx is not None and (tx.nonce or 0) >= _AUTOMATED_NONCE

    def mentions(self, address: str) -> int:
        """How often the calldata names the address."""
        return sum(call.data.count(from_hex(address)) for call in self.request.calls)

    def is_priced(self, asset: str) -> bool:
        """A token with a reference price is a real one, so its logs can be believed."""
        token = self.network.tokens.get(asset)
        return token is not None and token.dollars is not None

    def is_trusted(self, address: str) -> bool:
        return self.lists.is_trusted(address)

    def code(self, address: str) -> Code | None:
        code = self.facts.code(address)
        # Another account may yet put something else in the place of what it has pending.
        return WALLET if code and code.deployer not in (None, self.signer) else code

    def verdict_on(self, address: str) -> Assessment:
        """The one verdict on an address, from the gathered facts."""
        code = self.code(address) or WALLET
        history = self.facts.account(address)
        evidence = Evidence(history, code.assessment, code.delegate, code.delegate_code)
        return assess_address(address, evidence, self.lists)

    def sent_before(self) -> list[Sent]:
        """The signer's latest transactions before this one."""
        nonce = self.request.transaction.nonce if self.request.transaction else None
        return [s for s in self.facts.past(self.signer) if nonce is None or s.nonce < nonce]
