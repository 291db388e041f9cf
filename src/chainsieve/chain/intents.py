"""What a transaction sets out to do, and to whom."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.networks import Network
from chainsieve.chain.tokens import ETHER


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
    """Who controls the account changes. `note` says how, and the party gains control by it."""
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


UNLIMITED = 1 << 127
"""Wallets write "no limit" as the largest uint128, uint160 or uint256."""
GAS_REFUND = "gas refund"
"""The `note` of what a Safe pays to whoever submits its transaction."""

ANY_TOKEN = -1
"""The `token_id` of an order's item that any NFT of a collection, or of a set in it, fills."""


class Item(NamedTuple):
    asset: str
    amount: int | None
    token_id: int | None = None


class Return(NamedTuple):
    """What an order asks in exchange, at the least, and who gets it."""

    recipient: str
    asset: str
    amount: int
    token_id: int | None = None
    may_pass_on: bool = False
    """The exchange routinely names a fee contract here, which pays the maker in turn."""


class Intent(NamedTuple):
    act: Act
    party: str
    """The real counterparty: payee, spender, operator, delegate, new contract or callee."""
    asset: str = ETHER
    amount: int | None = None
    """`None` for an approval without limit, and where no amount applies."""
    owner: str | None = None
    """The account that pays, approves or calls, if it is not the signer."""
    code: bytes = b""
    maybe_token_zero: bool = False
    """`approve(spender, 0)` revokes an ERC-20 allowance, but hands over NFT number 0."""
    token_id: int | None = None
    """Set where the asset is known to be an NFT."""
    returns: tuple[Return, ...] = ()
    note: str = ""
    selector: bytes = b""
    """The function that a call, or a payment of the coin, invokes on the party."""
    offered: tuple[Item, ...] = ()
    """All that an order gives. `asset`, `amount` and `token_id` repeat its first item."""
    is_passage: bool = False
    """The party only passes it on, and the other intents say what is asked of it."""

    @property
    def is_own_payment(self) -> bool:
        return self.act is Act.PAY and self.owner is None

    def words(self, network: Network) -> str:
        """Such as `pays 5 USDC to 0x...`."""
        what = item_in_words(Item(self.asset, self.amount, self.token_id), network)
        if self.act is Act.ORDER:
            given = _listing(_items_in_words(self.offered, network))
            asked = _listing([_return_in_words(back, network) for back in self.returns])
            what = f"{given or 'nothing'} for {asked or 'nothing'}"
        words = _WORDS[self.act].format(party=self.party, what=what, note=self.note)
        if self.note and self.act in (Act.APPROVE, Act.PAY, Act.DELEGATE, Act.CALL):
            words += f" ({self.note})"
        return f"{words} on behalf of {self.owner}" if self.owner else words


def approval(spender: str, token: str, amount: int, owner: str | None = None) -> Intent:
    """An allowance of this amount. Zero revokes."""
    act = Act.APPROVE if amount else Act.REVOKE
    return Intent(act, spender, token, amount if amount < UNLIMITED else None, owner)


def unread(what: str, party: str = ZERO_ADDRESS) -> Intent:
    return Intent(Act.UNREAD, party, note=what)


_WORDS = {
    Act.PAY: "pays {what} to {party}",
    Act.APPROVE: "approves {party} to spend {what}",
    Act.REVOKE: "withdraws a permission ({party})",
    Act.DELEGATE: "hands control of the account to the code at {party}",
    Act.DEPLOY: "deploys a contract",
    Act.CALL: "calls {party}",
    Act.HAND_OVER: "runs the code at {party} with full control of the account",
    Act.CONTROL: "{note} ({party})",
    Act.ORDER: "offers {what}",
    Act.MENTION: "names {party}",
    Act.SIGN_IN: "signs in to {note}",
    Act.SIGN_TEXT: "signs {note}",
    Act.SIGN_BLIND: "signs {note}",
    Act.UNREAD: "holds something that cannot be read: {note}",
}
_DESCRIBED = 3


def item_in_words(item: Item, network: Network) -> str:
    asset, amount, token_id = item
    if token_id is not None:
        many = "" if amount in (None, 1) else f"{amount:,} of "
        known = network.tokens.get(asset)
        which = "any NFT" if token_id == ANY_TOKEN else f"NFT {token_id}"
        return f"{many}{which} of {known.symbol if known else asset}"
    if amount is None:
        return f"all {'' if asset in network.tokens else 'of '}{network.asset_in_words(asset)}"
    return network.amount_in_words(amount, asset)


def _items_in_words(items: Sequence[Item], network: Network) -> list[str]:
    """Several NFTs of one collection are counted, and not listed."""
    nfts = Counter(item.asset for item in items if item.token_id is not None)
    words = (
        item_in_words(item, network)
        if nfts[item.asset] < 2
        else f"{nfts[item.asset]} NFTs of {network.asset_in_words(item.asset)}"
        for item in items
    )
    return list(dict.fromkeys(words)) if any(n > 1 for n in nfts.values()) else list(words)


def _return_in_words(back: Return, network: Network) -> str:
    what = item_in_words(Item(back.asset, back.amount, back.token_id), network)
    return f"{what} to {back.recipient}"


def _listing(words: list[str]) -> str:
    if len(words) > _DESCRIBED + 1:
        words = [*words[:_DESCRIBED], f"{len(words) - _DESCRIBED} more"]
    return " and ".join(words)


def describe(intents: Sequence[Intent], network: Network) -> str:
    """The request in plain words. Calls that only lead to something more telling are left out."""
    telling = [i for i in intents if i.act is not Act.MENTION and not i.is_passage] or intents
    words = [intent.words(network) for intent in telling[:_DESCRIBED]]
    if len(telling) > _DESCRIBED:
        words.append(f"{len(telling) - _DESCRIBED} more")
    return " and ".join(words) or "does nothing but use up its nonce"
