"""A page that asks for a sign-in to another site (ERC-4361)."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from chainsieve.chain.intents import Act
from chainsieve.findings import Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Hit, Rule, Settings

_USUAL_PORTS = {"http": 80, "https": 443}


class _Site(NamedTuple):
    scheme: str
    """Empty if it is not written."""
    host: str
    port: int | None


def _site(text: str) -> _Site | None:
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host = (parts.hostname or "").rstrip(".").encode("idna").decode()
        return _Site(parts.scheme, host, parts.port) if host else None
    except ValueError:
        return None


def _mismatch(named: _Site | None, asking: _Site | None) -> Verdict | None:
    if named is None or asking is None or named.host != asking.host:
        return Verdict.HIGH
    if named.scheme and asking.scheme and named.scheme != asking.scheme:
        return Verdict.HIGH
    usual = _USUAL_PORTS.get(asking.scheme or named.scheme or "https")
    return None if (named.port or usual) == (asking.port or usual) else Verdict.ELEVATED


def _check(case: Case, settings: Settings) -> Iterator[Hit]:
    origin = case.request.origin
    for site in (intent.note for intent in case.intents if intent.act is Act.SIGN_IN):
        if origin is None:
            sentence = f"the message signs in to {site}, and the page that asks is not known"
            remedy = "Send the page's `origin` with the request."
            yield Hit(Verdict.UNKNOWN, case.signer, sentence, {"site": site}, remedy=remedy)
        elif severity := _mismatch(_site(site), _site(origin)):
            sentence = f"the message signs in to {site}, but the page that asks is {origin!a}"
            yield Hit(severity, case.signer, sentence, {"site": site, "origin": origin})


RULE = Rule(
    "sign-in",
    fires="A sign-in message names another host or scheme than the page that asks (`high`), or "
    "another port (`elevated`). `unknown` without `origin`",
    near_miss="A message for `app.example`, asked by `https://app.example/login`",
    remedy="Do not sign it: the page could use the signature to act as you on the other site.",
    check=_check,
    acts=(Act.SIGN_IN,),
)
