"""Names for tokens from their own `symbol()`, which anyone can forge."""

import re
import unicodedata
from functools import lru_cache

from chainsieve.chain.networks import Network
from chainsieve.chain.tokens import Token

_PLAIN = re.compile(r"(?=.*[A-Za-z])[A-Za-z0-9.+$_-]{1,16}")
_LONGEST = 24
# Cyrillic and Greek capitals, and signs, that pass for Latin ones.
_HOMOGLYPHS = str.maketrans(
    "АВСЕНІКМОРЅТХԜԀΑΒΕΗΙΚΜΝΟΡΤΧϹ₮ՍꓴꓢꓓꓔꓚꓰꓧᎠᏚᏟᎢ", "ABCEHIKMOPSTXWDABEHIKMNOPTXCTUUSDTCEHDSCT"
)


@lru_cache(4096)
def _skeleton(symbol: str) -> str:
    """What the eye takes a symbol for."""
    letters = unicodedata.normalize("NFKD", symbol).upper().translate(_HOMOGLYPHS)
    return "".join(letter for letter in letters if letter.isalnum())


def imitated(symbol: str, network: Network) -> str | None:
    """The known symbol that an unknown token's symbol passes for."""
    looks = _skeleton(symbol)
    own = network.wrapped if network.is_development else None  # Each local chain deploys one.
    known = (t.symbol for at, t in network.tokens.items() if t.dollars is not None and at != own)
    return next((real for real in known if _skeleton(real) == looks), None)


def named(asset: str, token: Token, network: Network) -> Token:
    """The token under a name that cannot be taken for another token's, or for our own words."""
    if real := imitated(token.symbol, network):
        return token._replace(symbol=f"fake {real} ({asset})")
    if _PLAIN.fullmatch(token.symbol):
        return token
    shown = "".join(c for c in token.symbol if c.isprintable() and c not in '";')[:_LONGEST]
    return token._replace(symbol=f'"{shown}" ({asset})' if shown else f"of token {asset}")
