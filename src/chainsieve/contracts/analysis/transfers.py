"""The tokens and ether that code moves: from whom, to whom and how much."""

from enum import StrEnum
from typing import NamedTuple

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.events import Flow, Message
from chainsieve.contracts.analysis.signatures import TRANSFER, TRANSFER_FROM, selector
from chainsieve.contracts.analysis.words import Word


class Party(StrEnum):
    """Where an address came from."""

    CALLER = "caller"
    ITSELF = "itself"
    NAMED = "named"
    """The call's input."""
    RECORDED = "recorded"
    """A list or mapping."""
    STORED = "stored"
    FIXED = "fixed"
    UNCLEAR = "unclear"


PRESET = (Party.STORED, Party.FIXED)
"""The parties that the contract's maker or owner chose."""


class Asset(StrEnum):
    ETHER = "ether"
    TOKEN = "token"
    """By `transfer` or `transferFrom`, which some NFTs answer too."""
    NFT = "NFT"
    PERMIT2 = "Permit2"


class Transfer(NamedTuple):
    message: Message
    asset: Asset
    sender: Word
    recipient: Word
    amount: Word
    payer: Party
    payee: Party


_DUST_WEI = 10**12
_ITSELF = Word(w.VARYING, w.SELF, 0, 0, 0, 0, 0)
_PERMIT = "((address,uint256),uint256,uint256),(address,uint256),address"
_PERMITS = "((address,uint256)[],uint256,uint256),(address,uint256)[],address"
_BATCH = "address,address,uint256[],uint256[],bytes"

# The arguments that hold the sender, the recipient and the amount. Number 4 is all later ones.
_FORMS: dict[int, tuple[Asset, int | None, int, int]] = {
    TRANSFER: (Asset.TOKEN, None, 0, 1),
    TRANSFER_FROM: (Asset.TOKEN, 0, 1, 2),
    selector("safeTransferFrom(address,address,uint256)"): (Asset.NFT, 0, 1, 2),
    selector("safeTransferFrom(address,address,uint256,bytes)"): (Asset.NFT, 0, 1, 2),
    selector("safeTransferFrom(address,address,uint256,uint256,bytes)"): (Asset.NFT, 0, 1, 3),
    selector(f"safeBatchTransferFrom({_BATCH})"): (Asset.NFT, 0, 1, 3),
    selector("transferFrom(address,address,uint160,address)"): (Asset.PERMIT2, 0, 1, 2),
    selector("transferFrom((address,address,uint160,address)[])"): (Asset.PERMIT2, 2, 3, 4),
    selector(f"permitTransferFrom({_PERMIT},bytes)"): (Asset.PERMIT2, 4, 4, 4),
    selector(f"permitTransferFrom({_PERMITS},bytes)"): (Asset.PERMIT2, 2, 4, 4),
}


def party(address: Word) -> Party:
    origin = address.origin
    if origin & w.CALLER:  # Perhaps joined with the sender that a trusted forwarder appends.
        return Party.CALLER
    if origin & w.ELEMENT and not origin & w.INPUT:
        return Party.RECORDED
    if origin & (w.TRANSIENT | w.SIGNER | w.HASHED):
        return Party.UNCLEAR
    if origin & w.INPUT:
        return Party.NAMED
    if origin & w.SELF:
        return Party.ITSELF
    if origin & w.EXTERNAL:
        return Party.UNCLEAR
    return Party.STORED if origin & w.SCALAR else Party.FIXED


def read_transfers(flow: Flow) -> list[Transfer]:
    """Every call that sends ether, or asks a token to move."""
    found = []
    for message in flow.messages:
        if not message.is_call:
            continue
        if message.ether.constant != 0:
            found.append(_transfer(message, Asset.ETHER, _ITSELF, message.target, message.ether))
        if form := _FORMS.get(message.selector):
            asset, sender, recipient, amount = form
            source = _ITSELF if sender is None else message.argument(sender)
            words = source, message.argument(recipient), message.argument(amount)
            found.append(_transfer(message, asset, *words))
    return found


def _transfer(message: Message, asset: Asset, sender: Word, to: Word, amount: Word) -> Transfer:
    return Transfer(message, asset, sender, to, amount, party(sender), party(to))


def is_for_users(transfer: Transfer) -> bool:
    """Whether it sends more than dust to someone whom the contract's maker did not set."""
    is_dust = transfer.asset == Asset.ETHER and 0 <= transfer.amount.constant < _DUST_WEI
    return transfer.payee not in (*PRESET, Party.ITSELF) and not is_dust


def is_arbitrary(message: Message) -> bool:
    """Whether the call's input chooses both the target and what it is asked to do."""
    if party(message.target) != Party.NAMED or not (message.is_call or message.is_delegated):
        return False
    # A call with neither ether nor data would be pointless, so its data was not followed.
    unread = message.selector == w.NO_DATA and message.ether.constant == 0
    return message.selector == w.GIVEN_DATA or unread
