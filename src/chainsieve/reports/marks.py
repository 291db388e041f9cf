"""What pages set beside addresses and findings: names, listings, scams and differing digits."""

from itertools import combinations, groupby
from typing import NamedTuple

from chainsieve.chain.addresses import addresses_in
from chainsieve.chain.lookalikes import look_alike
from chainsieve.entities.categories import WRONGDOING, Category
from chainsieve.entities.lists import BLOCKED, AddressLists
from chainsieve.findings import Verdict

_MOST_COMPARED = 10
_SCAMS = {
    "look-alike": "address poisoning",
    "poisoning-transfer": "address poisoning",
    "risky-approval": "approval phishing",
    "account-takeover": "account takeover",
    "bad-order": "order phishing",
    "sign-in": "sign-in phishing",
    "drain": "wallet drain",
    "wallet-emptied": "wallet drain",
    "diverted-proceeds": "diverted proceeds",
    "simulation-evasion": "simulation evasion",
    "fake-token": "fake token",
    "unsellable-token": "honeypot token",
    "ponzi-contract": "Ponzi scheme",
    "ponzi-code": "Ponzi scheme",
    "bait": "bait contract",
    "bait-code": "bait contract",
    "drainer-code": "drainer",
    "sweeper-code": "sweeper",
    "token-trap-code": "token trap",
    "attack-code": "attack contract",
}


class Tag(NamedTuple):
    text: str
    tone: str
    source: str


def tags_of(lists: AddressLists, address: str) -> list[Tag]:
    """The address's name, and the listing that decides its verdict."""
    tags = []
    if name := lists.name(address):
        tone = "elevated" if name.category in WRONGDOING else "named"
        tags.append(Tag(str(name), tone, f"{name.category}, {name.source}"))
    if hit := lists.finding(address):
        category = hit.evidence.get("category", Category.OTHER)
        why = "" if category == Category.OTHER else f": {category}"
        text = f"blocked{why}" if hit.id == BLOCKED else "allowed"
        tags.append(Tag(text, hit.severity, hit.sentence))
    return tags


def scam_of(rule: str, severity: Verdict) -> str | None:
    """The common name of the fraud that a flagged finding points to."""
    if rule not in _SCAMS or severity.rank < Verdict.ELEVATED.rank:
        return None
    return _SCAMS[rule] if severity is Verdict.HIGH else f"possible {_SCAMS[rule]}"


def look_alikes_in(sentence: str) -> tuple[str, str] | None:
    """The first two addresses in the sentence that could be mistaken for one another."""
    pairs = combinations(addresses_in(sentence)[:_MOST_COMPARED], 2)
    return next((pair for pair in pairs if look_alike(*pair)), None)


def digit_runs(address: str, other: str) -> list[tuple[str, bool]]:
    """The address in pieces, each with whether the other one differs there.

    >>> digit_runs("0x1234", "0x1ff4")
    [('0x1', False), ('23', True), ('4', False)]
    """
    runs = groupby(zip(address, other, strict=True), key=lambda pair: pair[0] != pair[1])
    return [("".join(own for own, _ in run), differs) for differs, run in runs]
