"""What a transaction sets out to do, and to whom."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from chainsieve.chain.tokens import ETHER, amount_in_words, token_in_words


class Act(StrEnum):
    PAY = "pay"
    APPROVE = "approve"
    REVOKE = "revoke"
    DELEGATE = "delegate"
    DEPLOY = "deploy"
    CALL = "call"
    HAND_OVER = "hand-over"
    """A delegatecall: the party's code runs with the whole account in its hands."""
    CONTROL = "control"
    """The party becomes an owner, module, guard or signer of the account."""
    ORDER = "order"
    """A signed offer of `asset` for what `returns` lists. The party is the exchange."""
    MENTION = "mention"
    """The party's address stands in calldata or a message that no known form explains."""
    SIGN_IN = "sign-in"
    """An ERC-4361 message. `note` is the site that it names."""
    SIGN_TEXT = "sign-text"
    SIGN_BLIND = "sign-blind"
    """A bare hash, or a root of items that are not shown: it can stand for anything."""
    UNREAD = "unread"
    """Something that the decoder could not follow. `note` says what."""


class Return(NamedTuple):
    """What an order asks in exchange, at the least, and who gets it."""

    recipient: str
    asset: str
    amount: int
    token_id: int | None = None


class Intent(NamedTuple):
    act: Act
    party: str
    """The real counterparty: payee, spender, operator, delegate, new contract or callee."""
    asset: str = ETHER
    amount: int | None = None
    """`None` for an approval without limit, and where no amount applies."""
    owner: str | None = None
    """Whose assets or account it concerns, if not the sender's own."""
    code: bytes = b""
    maybe_token_zero: bool = False
    """`approve(spender, 0)` revokes an ERC-20 allowance, but hands over NFT number 0."""
    token_id: int | None = None
    """Set where the asset is known to be an NFT."""
    returns: tuple[Return, ...] = ()
    note: str = ""

    @property
    def is_own_payment(self) -> bool:
        return self.act is Act.PAY and self.owner is None

    def __str__(self) -> str:
        if self.amount is None:
            what = f"all {token_in_words(self.asset)}"
        else:
            what = amount_in_words(self.amount, self.asset)
        words = _WORDS[self.act].format(party=self.party, what=what)
        return f"{words} on behalf of {self.owner}" if self.owner else words


_WORDS = {
    Act.PAY: "pays {what} to {party}",
    Act.APPROVE: "approves {party} to spend {what}",
    Act.REVOKE: "withdraws a permission ({party})",
    Act.DELEGATE: "hands control of the account to the code at {party}",
    Act.DEPLOY: "deploys a contract",
    Act.CALL: "calls {party}",
    Act.UNREAD: "makes more calls through {party} than can be read",
}
_DESCRIBED = 3


def describe(intents: Sequence[Intent]) -> str:
    """The transaction in plain words."""
    words = [str(intent) for intent in intents[:_DESCRIBED]]
    if len(intents) > _DESCRIBED:
        words.append(f"{len(intents) - _DESCRIBED} more")
    return " and ".join(words) or "does nothing but use up its nonce"
