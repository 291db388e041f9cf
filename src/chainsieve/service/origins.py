"""Keeping web pages away from a service on the operator's own machine.

Any page can make the browser post to 127.0.0.1 or open a WebSocket there; `Origin` gives that
away. A page can also point its own name at 127.0.0.1 (DNS rebinding); `Host` gives that away.
"""

import ipaddress
from collections.abc import Collection
from functools import lru_cache

# A page cannot forge these, and wallets are browser extensions.
_EXTENSIONS = ("chrome-extension://", "moz-extension://", "safari-web-extension://")

PREFLIGHT = [
    (b"access-control-allow-methods", b"POST"),
    (b"access-control-allow-headers", b"*, authorization, content-type"),
    (b"access-control-allow-private-network", b"true"),
    (b"access-control-max-age", b"600"),
]


def cors_headers(origin: bytes) -> list[tuple[bytes, bytes]]:
    """What lets a page on this origin read the response. It never lets cookies through."""
    exposed = b"x-chainsieve-warnings, x-chainsieve-absent, retry-after"
    return [
        (b"access-control-allow-origin", origin),
        (b"access-control-expose-headers", exposed),
        (b"vary", b"origin"),
    ]


@lru_cache(maxsize=256)
def host_is_allowed(host_header: str, allowed: tuple[str, ...]) -> bool:
    """Whether a request names this service by IP address, as localhost, or as it was told."""
    host = host_header.lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if name == "localhost" or any(entry.lower() in (name, host, "*") for entry in allowed):
        return True
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def origin_is_allowed(origin: str, host_header: str, allowed: Collection[str]) -> bool:
    """Some WebSocket libraries send the service's own address as their origin."""
    origin = origin.lower()
    return (
        origin.startswith(_EXTENSIONS)
        or origin.partition("://")[2] == host_header.lower()
        or any(entry.lower().rstrip("/") in (origin, "*") for entry in allowed)
    )
