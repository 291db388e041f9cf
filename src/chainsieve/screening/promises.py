"""The selectors of functions whose names promise a reward or a fix. None should cost the caller."""

from functools import cache
from itertools import product

from chainsieve.chain.encoding import keccak

_VERBS = "claim", "get", "receive", "collect", "redeem", "unlock", "free"
_PRIZES = "reward", "airdrop", "bonus", "prize", "gift", "refund", "drop", "eth"
_FIXES = (
    *("claim", "claim token", "claim tokens", "claim all", "claim now", "airdrop", "reward"),
    *("security update", "security check", "update security", "secure wallet", "update wallet"),
    *("connect", "connect wallet", "wallet connect", "verify", "verify wallet", "validate wallet"),
    *("network merge", "merge", "sync wallet", "restore wallet", "recover wallet", "confirm"),
    *("upgrade wallet", "activate wallet", "authenticate", "check eligibility", "rectify"),
)
_ARGUMENTS = (
    "",
    "address",
    "uint256",
    "uint8",
    "address,uint256",
    "address,uint8",
    "address,address",
)


def _spellings(name: str) -> set[str]:
    joined = name.title().replace(" ", "")
    spelt = {joined, joined[0].lower() + joined[1:], joined.lower(), joined.upper()}
    return spelt | {name.replace(" ", "_"), *(one.replace("Eth", "ETH") for one in spelt)}


@cache
def _promises() -> dict[bytes, str]:
    prizes = (f"{verb} {prize}{s}" for verb, prize, s in product(_VERBS, _PRIZES, ("", "s")))
    names = [spelt for name in (*_FIXES, *prizes) for spelt in _spellings(name)]
    signatures = (f"{name}({arguments})" for name, arguments in product(names, _ARGUMENTS))
    return {keccak(signature.encode())[:4]: signature for signature in signatures}


def promise_of(selector: bytes) -> str | None:
    """The function's signature, if it is one of these."""
    return _promises().get(selector) if selector else None
