"""Synthetic lists and transfers, with accounts called by plain names."""

from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList, Entry, ListKind
from tests import synthetic
from tests.synthetic import USDT, address


def lists_of(allowed=(), **by_category):
    """Such as `lists_of(scam=["thief"], exchange=["kraken"])`."""
    lists = [
        _list(name, ListKind.BLOCK if _blocks(name) else ListKind.NAMES, Category(name), members)
        for name, members in by_category.items()
    ]
    return AddressLists([*lists, _list("trusted", ListKind.ALLOW, None, allowed)])


def _blocks(category):
    return category in ("sanctions", "theft", "scam", "crime", "other")


def _list(name, kind, category, members):
    named = kind == ListKind.NAMES
    entries = {known(member): Entry(note=member if named else "") for member in members}
    return AddressList(
        name=name, kind=kind, origin="a test", date="2026-01-01", entries=entries, category=category
    )


def known(name):
    return name if len(name) > 25 else address(name)


def pay(sender, recipient, ether, hour, **fields):
    return synthetic.pay(known(sender), known(recipient), ether, hour * synthetic.HOUR, **fields)


def token(sender, recipient, whole, hour, asset=USDT, decimals=6, **fields):
    units, after = int(whole * 10**decimals), hour * synthetic.HOUR
    return synthetic.token(known(sender), known(recipient), units, after, asset, decimals, **fields)


def swap(trader, ether, dollars, hour, to=None):
    """Ether for USDT, as the trader's own export shows it."""
    paid = pay(trader, "router", ether, hour, call=True)
    return [paid, token("pool", to or trader, dollars, hour, hash=paid.hash)]


def crowd(hub, size=60, hour=0):
    """Unrelated traffic that makes an account a hub."""
    ins = [pay(f"payer {n}", hub, 0.1, hour) for n in range(size)]
    return ins + [pay(hub, f"payee {n}", 0.1, hour) for n in range(size)]
