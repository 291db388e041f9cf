"""The user's own chains, from `chains.toml` in the state folder."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec

from chainsieve.chain.addresses import parse_address
from chainsieve.chain.networks import NETWORKS, Network, network_of
from chainsieve.chain.tokens import ETHER, Token
from chainsieve.errors import InputError
from chainsieve.storage import home

_Symbol = Annotated[str, msgspec.Meta(min_length=1, max_length=32)]
_Positive = Annotated[float, msgspec.Meta(gt=0, lt=1e12)]


class _TokenEntry(msgspec.Struct, forbid_unknown_fields=True):
    symbol: _Symbol
    decimals: Annotated[int, msgspec.Meta(ge=0, le=77)] = 18
    dollars: _Positive | None = None


class _ListedToken(_TokenEntry, kw_only=True):
    decimals: Annotated[int, msgspec.Meta(ge=0, le=77)]  # No default: a guess is off by 10^12.


class _ChainEntry(msgspec.Struct, forbid_unknown_fields=True):
    id: Annotated[int, msgspec.Meta(ge=1)]
    coin: _TokenEntry | None = None
    block_seconds: _Positive | None = None
    wrapped: str | None = None
    aliases: tuple[str, ...] = ()
    tokens: dict[str, _ListedToken] = {}


def find_network(chain: str | int | Network | None = None) -> Network:
    """The built-in or configured network of this name or id; Ethereum for `None`."""
    if isinstance(chain, Network):
        return chain
    return network_of(1 if chain is None else chain, own_networks())


def own_networks(path: Path | None = None) -> list[Network]:
    """The networks that the file defines or extends. Raises `InputError`."""
    path = path or home() / "chains.toml"
    if not path.exists():
        return []
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    networks = []
    for name, table in tables.items():
        try:
            networks.append(_network(name, msgspec.convert(table, _ChainEntry)))
        except (msgspec.ValidationError, InputError) as error:
            raise InputError(f"{path}, [{name}]: {error}") from None
    return networks


def _network(name: str, entry: _ChainEntry) -> Network:
    if entry.coin is None and all(entry.id != network.id for network in NETWORKS):
        raise InputError('a new chain needs its coin, such as coin = { symbol = "xDAI" }')
    base = network_of(entry.id)
    given: dict[str, _TokenEntry] = {parse_address(a): token for a, token in entry.tokens.items()}
    if entry.coin:
        given[ETHER] = entry.coin
    tokens = dict(base.tokens)
    tokens |= {asset: Token(t.symbol, t.decimals, t.dollars) for asset, t in given.items()}
    wrapped = parse_address(entry.wrapped) if entry.wrapped else base.wrapped
    if wrapped:
        tokens.setdefault(wrapped, tokens[ETHER]._replace(symbol=f"W{tokens[ETHER].symbol}"))
    return replace(
        base,
        name=name,
        block_seconds=entry.block_seconds or base.block_seconds,
        tokens=tokens,
        wrapped=wrapped,
        aliases=(*entry.aliases, base.name, *base.aliases),
    )
