"""What `personal_sign` is given: a text, an ERC-4361 sign-in, or a hash."""

import re

from chainsieve.chain.addresses import ZERO_ADDRESS, addresses_in
from chainsieve.chain.intents import Act, Intent, unread

BARE_HASH = Intent(Act.SIGN_BLIND, ZERO_ADDRESS, note="a bare hash, which can stand for anything")

_HASH = re.compile(r"(0x)?[0-9a-f]{64}", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_ASKS = re.compile(r"wants\syou\sto\ssign\sin\swith\syour", re.IGNORECASE)
_SIGN_IN = re.compile(
    r"[!-~]{1,300} wants you to sign in with your Ethereum account:\n0x[0-9a-fA-F]{40}\n"
    r"\n(?:[^\n]*\n){0,2}URI: [^\n]+\nVersion: 1\nChain ID: [0-9]+\nNonce: [^\n]+\nIssued At: "
)


def text_intents(data: bytes) -> list[Intent]:
    text = data.decode(errors="replace")
    if "\ufffd" in text or _CONTROL.search(text):
        if len(data) == 32:
            return [BARE_HASH]
        if not _ASKS.search(text):
            return [unread("bytes that are not text")]
    if _HASH.fullmatch(text.strip()):
        return [BARE_HASH]
    mentions = [Intent(Act.MENTION, address) for address in addresses_in(text)]
    asks = _ASKS.search(text)
    if asks is None:
        return [Intent(Act.SIGN_TEXT, ZERO_ADDRESS, note="a text"), *mentions]
    # A site may accept what only resembles the format, so its name is checked all the same.
    site = (text[: asks.start()].split() or ["no site"])[-1][:300]
    site = site if site.isprintable() else ascii(site)
    malformed = [] if _SIGN_IN.match(text) else [unread("a malformed sign-in message")]
    return [Intent(Act.SIGN_IN, ZERO_ADDRESS, note=site), *malformed, *mentions]
