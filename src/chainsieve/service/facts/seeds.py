"""Whom suspicion spreads from: the block lists, and the addresses that reviewers labelled fraud."""

from collections.abc import Callable, Iterable

from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList
from chainsieve.service.store.database import Store

LABELS_LIST = "reviewers-labels"


def _with_lists(lists: AddressLists, store: Store, *more: AddressList) -> AddressLists:
    return AddressLists([*lists.lists, *more]).on_chain(store.network)


def stopping_at(lists: AddressLists, store: Store, hubs: Iterable[str]) -> AddressLists:
    """The same lists, with these accounts as ones that exposure does not pass through."""
    stops = AddressList.of("hubs", "allow", hubs)
    return _with_lists(lists, store, stops) if stops.entries else lists


class Seeds:
    def __init__(self, store: Store, lists: Callable[[], AddressLists]) -> None:
        self._store, self._lists = store, lists
        self._known: tuple[object, AddressLists] | None = None

    def current(self) -> AddressLists:
        """The lists, with the labels as one more. It is the same object until either changes."""
        lists = self._lists()
        basis = lists, self._store.look_up("SELECT count(*), max(time) FROM labels")
        if self._known is None or self._known[0] != basis:
            rows = self._store.look_up("SELECT address FROM labels WHERE label = 1")
            labelled = AddressList.of(LABELS_LIST, "block", [a for (a,) in rows], Category.SCAM)
            self._known = basis, _with_lists(lists, self._store, *([labelled] if rows else []))
        return self._known[1]
