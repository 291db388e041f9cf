"""The answers to the rules' questions: from memory, the store, the node or an explorer."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from enum import Enum, auto
from typing import Any, TypeVar

from chainsieve.chain.lookalikes import tail
from chainsieve.chain.tokens import ETHER, balance_calldata
from chainsieve.contracts.analysis.proxies import delegate_of
from chainsieve.contracts.scorer import ContractScorer
from chainsieve.errors import ServiceError
from chainsieve.findings import Assessment, Verdict
from chainsieve.screening.facts import PAST_LENGTH, WALLET, Code, Payee, Sent
from chainsieve.screening.memory import Memory, Recent, RememberedFacts
from chainsieve.service.facts.account_scores import Account, AccountScores
from chainsieve.service.store.database import Store, findings_from
from chainsieve.sources.explorer import Explorer
from chainsieve.sources.node import Node, RpcError

T = TypeVar("T")

_IS_ERC_721 = bytes.fromhex("01ffc9a7" + "80ac58cd".ljust(64, "0"))  # supportsInterface
_CONTRACT_SECONDS = 600  # A proxy can be upgraded.
_BLANK_SECONDS = 2  # Code can appear with the next block.
_CACHED = 50_000

_CONTRACT = "SELECT time, model, verdict, score, findings FROM contracts WHERE address = ?"
_PAYEES = "SELECT payee, time, hash FROM payees WHERE payer = ? AND tail = ? LIMIT 100"
_PAST = (
    f"SELECT {', '.join(Sent._fields)} FROM sent WHERE sender = ? "
    f"ORDER BY nonce DESC LIMIT {PAST_LENGTH}"
)


class Reach(Enum):
    """How far a look-up may go. What lies beyond is a gap."""

    MEMORY = auto()
    STORE = auto()
    NETWORK = auto()


class Knowledge:
    """The sources, and what the node has said lately."""

    def __init__(
        self,
        store: Store,
        node: Node | None,
        explorer: Explorer | None,
        accounts: AccountScores,
        scorer: ContractScorer,
    ) -> None:
        self.store, self.accounts, self.scorer = store, accounts, scorer
        self._node, self._explorer = node, explorer
        self._codes: Recent[str, tuple[float, str, Assessment | None]] = Recent(_CACHED)
        self.nfts: Recent[str, bool] = Recent(_CACHED)

    @property
    def node(self) -> Node:
        if self._node is None:
            raise ServiceError("no node is configured")
        return self._node

    def cached_code(self, address: str) -> Code | None:
        until, model, assessment = self._codes.get(address, (0.0, "", None))
        return (
            Code(assessment) if until > time.monotonic() and model == self.scorer.model.id else None
        )

    def ask_code(self, address: str) -> Code:
        chain = self._node or self._explorer or self.node
        scorer, code = self.scorer, chain.get_code(address)
        assessment, seconds = None, _BLANK_SECONDS
        if code and delegate_of(code) is None:
            assessment = scorer.assess_address(address, chain, code=code)
            seconds = seconds if assessment.verdict is Verdict.UNKNOWN else _CONTRACT_SECONDS
        self._codes.remember(address, (time.monotonic() + seconds, scorer.model.id, assessment))
        return Code(assessment)

    def ask_number(self, contract: str, calldata: bytes) -> int:
        try:
            return int.from_bytes(self.node.call(contract, calldata)[:32])
        except RpcError:  # It reverted: the contract has no such function.
            return 0

    def ask_nft(self, token: str) -> bool:
        self.nfts.remember(token, answer := self.ask_number(token, _IS_ERC_721) == 1)
        return answer


class ServiceFacts(RememberedFacts):
    """The facts for one screening. A look-up that fails or is too late leaves a gap."""

    def __init__(
        self,
        knowledge: Knowledge,
        memory: Memory,
        reach: Reach,
        deadline: float = 0,
        *,
        use_explorer: bool = True,
    ) -> None:
        super().__init__(memory)
        self.fetches: list[Future[None]] = []
        """Histories on their way from the explorer, to be waited for."""
        self._knowledge, self._reach, self._deadline = knowledge, reach, deadline
        self._use_explorer = use_explorer
        self._accounts: dict[str, Account | None] = {}
        self._pasts: dict[str, list[Sent]] = {}
        self._answers: dict[str, Any] = {}

    def again(self) -> "ServiceFacts":
        """For a second pass, once histories have arrived. The node's answers carry over."""
        self.gaps, self._accounts, self._pasts = [], {}, {}
        return self

    def _stored(self, what: str, read: Callable[..., T], *arguments: object) -> T | None:
        if self._reach is not Reach.MEMORY:
            try:
                return read(*arguments)
            except ServiceError:
                pass
        self.gaps.append(what)
        return None

    def _slow(self, what: str, ask: Callable[[], T]) -> T | None:
        if what not in self._answers:
            if self._reach is not Reach.NETWORK or time.monotonic() > self._deadline:
                self.gaps.append(what)
                return None
            if (answer := self._stored(what, ask)) is None:
                return None
            self._answers[what] = answer
        return self._answers[what]  # type: ignore[no-any-return]

    def _row(self, address: str) -> Account | None:
        if address not in self._accounts:
            find = self._knowledge.accounts.find
            self._accounts[address] = self._stored(f"the history of {address}", find, address)
        return self._accounts[address]

    def _history(self, address: str) -> Account | None:
        """The account's row. If an explorer should complete it, that is begun."""
        accounts, account = self._knowledge.accounts, self._row(address)
        # A contract's history is long, and its code is judged instead.
        if (
            self._use_explorer
            and account
            and accounts.wants_fetch(account)
            and self.code(address) == WALLET
        ):
            fetch = accounts.fetch(address)
            if account.fetched is None:
                self.gaps.append(f"the history of {address}")
                self.fetches += [fetch] if fetch else []
        return account

    def account(self, address: str) -> Assessment | None:
        accounts, account = self._knowledge.accounts, self._history(address)
        if account is None or account.verdict is None:
            return None
        if account.model != accounts.scorer.model.id:
            return self._slow(f"a new score of {address}", lambda: accounts.rescore([account])[0])
        if account.verdict in (Verdict.LOW, Verdict.UNKNOWN):  # No rule quotes their reasons.
            return Assessment(address, Verdict(account.verdict), account.score)
        return account.assessment

    def code(self, address: str) -> Code | None:
        knowledge, account, what = self._knowledge, self._row(address), f"the code of {address}"
        if account is not None and account.signs:
            return WALLET
        created = None
        for created, model, verdict, score, stored in (
            self._stored(what, knowledge.store.look_up, _CONTRACT, address) or ()
        ):
            findings = findings_from(stored)
            if model == knowledge.scorer.model.id and all(f.id != "proxy" for f in findings):
                return Code(Assessment(address, Verdict(verdict), score, findings), created)
        code = knowledge.cached_code(address) or self._slow(
            what, lambda: knowledge.ask_code(address)
        )
        return code and Code(code.assessment, created)

    def deployed(self, creation_code: bytes) -> Assessment | None:
        scorer = self._knowledge.scorer
        return self._slow(
            "a verdict on the new code", lambda: scorer.assess(creation_code, form="creation")
        )

    def payees_like(self, payer: str, address: str) -> Sequence[Payee]:
        self._history(payer)
        look_up = self._knowledge.store.look_up
        rows = self._stored(f"the history of {payer}", look_up, _PAYEES, payer, tail(address))
        return [*map(Payee._make, rows or ()), *super().payees_like(payer, address)]

    def past(self, sender: str) -> Sequence[Sent]:
        if (stored := self._pasts.get(sender)) is None:
            look_up = self._knowledge.store.look_up
            rows = self._stored(f"the history of {sender}", look_up, _PAST, sender)
            stored = list(map(Sent._make, rows or ()))
            if rows is not None:
                self._pasts[sender] = stored
        mined = {sent.nonce for sent in stored}
        return stored + [sent for sent in super().past(sender) if sent.nonce not in mined]

    def balance(self, owner: str, asset: str) -> int | None:
        knowledge = self._knowledge
        if asset == ETHER:
            return self._slow(f"the balance of {owner}", lambda: knowledge.node.get_balance(owner))
        what = f"the balance of {owner} in {asset}"
        return self._slow(what, lambda: knowledge.ask_number(asset, balance_calldata(owner)))

    def is_unused(self, address: str) -> bool | None:
        if (account := self._row(address)) is not None and account.signs:
            return False
        # Its balance says nothing: anyone can give it one.
        knowledge = self._knowledge
        return self._slow(f"the nonce of {address}", lambda: knowledge.node.get_nonce(address) == 0)

    def is_nft(self, token: str) -> bool | None:
        knowledge = self._knowledge
        if (known := knowledge.nfts.get(token)) is not None:
            return known
        return self._slow(f"the kind of token {token}", lambda: knowledge.ask_nft(token))
