"""Functions known by their names: those that promise a reward or a fix, sell, or take gifts."""

from collections.abc import Iterable
from functools import cache
from itertools import product

from chainsieve.chain.abi_encoding import selector_of

_VERBS = "claim", "get", "receive", "collect", "redeem", "unlock", "free"
_PRIZES = "reward", "airdrop", "bonus", "prize", "gift", "refund", "drop", "eth"
_FIXES = (
    *("claim", "claim token", "claim tokens", "claim all", "claim now", "airdrop", "reward"),
    *("security update", "security check", "update security", "secure wallet", "update wallet"),
    *("connect", "connect wallet", "wallet connect", "verify", "verify wallet", "validate wallet"),
    *("network merge", "merge", "sync wallet", "restore wallet", "recover wallet", "confirm"),
    *("upgrade wallet", "activate wallet", "authenticate", "check eligibility", "rectify"),
)
_OFFERS = (
    *("mint", "mint nft", "public mint", "free mint", "safe mint", "whitelist mint", "stake"),
    *("stake eth", "swap", "swap eth", "buy token", "buy tokens", "invest", "wrap", "migrate"),
)
_GIFTS = "donate", "donate eth", "tip", "send tip", "sponsor"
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


def _by_selector(names: Iterable[str]) -> dict[bytes, str]:
    spellings = [spelt for name in names for spelt in _spellings(name)]
    signatures = (f"{name}({arguments})" for name, arguments in product(spellings, _ARGUMENTS))
    return {selector_of(signature): signature for signature in signatures}


@cache
def _promises() -> dict[bytes, str]:
    prizes = (f"{verb} {prize}{s}" for verb, prize, s in product(_VERBS, _PRIZES, ("", "s")))
    return _by_selector((*_FIXES, *prizes))


@cache
def _offers() -> dict[bytes, str]:
    return _by_selector(_OFFERS)


@cache
def _gifts() -> dict[bytes, str]:
    return _by_selector(_GIFTS)


def is_gift(selector: bytes) -> bool:
    """Whether the function's name says that nothing comes back."""
    return selector in _gifts()


def promise_of(selector: bytes) -> str | None:
    """The function's signature, if by its name it should cost the caller nothing."""
    return _promises().get(selector)


def offer_of(selector: bytes) -> str | None:
    """The function's signature, if by its name the caller should get something for its money."""
    return _offers().get(selector)
