"""Lists in JSON and YAML, such as GraphSense's TagPacks, as tables.

Addresses may lie at any depth. Those under the same keys make one column, and take over the
name, label and date of the objects around them.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from chainsieve.chain.networks import NETWORKS
from chainsieve.entities.columns import CHAIN, DATE, NOTE, PLAIN, is_a, tells_role
from chainsieve.entities.notation import is_any_address
from chainsieve.errors import InputError
from chainsieve.tables.table import Table, column_key, records_table

_DEEPEST = 32
_LONGEST_ALIASED = 200
_MOST_COLUMNS = 200
_YAML = re.compile(r"(?m)^(?:tags:[ \t]*\r?$|[ \t]*- +[\"']?address:|[ \t-]*\S+:\s+- +[\"']?0x)")
# A key that only files addresses by chain or by site says nothing of their role.
_CHAINS = {name for network in NETWORKS for name in (network.name, *network.aliases)}
_FILING = re.compile(rf"(?i)\d+|.*[.:].*|btc|xbt|bitcoin|evm|{'|'.join(sorted(_CHAINS))}")

Keys = tuple[str, ...]


class _Item(NamedTuple):
    keys: Keys
    """Those that lead to it."""
    cells: dict[str, Any]
    """A bare address stands under the empty key."""


def is_yaml(text: str) -> bool:
    return _YAML.search(text) is not None


def yaml_document(text: str, name: str) -> Any:
    """The document with every value as text, since YAML would take `0x…` for a number."""
    import yaml

    loader, depth = getattr(yaml, "CBaseLoader", yaml.BaseLoader), 0
    short = set()  # Writers give a repeated date an alias. That of a list can multiply a file.
    try:
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.ScalarEvent) and len(event.value) <= _LONGEST_ALIASED:
                short.add(event.anchor)
            multiplies = isinstance(event, yaml.AliasEvent) and event.anchor not in short
            if depth > _DEEPEST or multiplies:
                raise InputError(f"{name}: uses YAML aliases, or is nested too deeply for a list")
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise InputError(f"{name}: not valid YAML: {' '.join(str(error).split())}") from None


def document_table(document: Any, name: str, column: str | None) -> Table:
    items = list(_items(document, (), {}))
    shared = _shared_start({item.keys for item in items}, column)
    names: dict[tuple[Keys, str], str] = {}
    rows = []
    for keys, cells in items:
        row = {}
        for key, cell in cells.items():
            if (keys, key) not in names:
                names[keys, key] = key if _describes(key) else _column_name(keys[shared:], key)
            row[names[keys, key]] = cell
        rows.append(row)
    if len(set(names.values())) > _MOST_COLUMNS:
        raise InputError(f"{name}: its addresses stand under too many different keys for a list")
    return records_table(rows, name)


def _items(node: Any, keys: Keys, around: dict[str, Any]) -> Iterator[_Item]:
    if isinstance(node, list):
        for item in node:
            if isinstance(item, list) and not any(isinstance(each, list | dict) for each in item):
                yield _Item(keys, around | {f"column_{n}": cell for n, cell in enumerate(item, 1)})
            else:
                yield from _items(item, keys, around)
    elif not isinstance(node, dict):
        yield _Item(keys, around | {"": node})
    elif any(map(is_any_address, node)):
        for address, facts in node.items():
            reports = isinstance(facts, list) and facts and isinstance(facts[0], dict)
            cells = facts[0] if reports else facts if isinstance(facts, dict) else {"note": facts}
            yield _Item(keys, around | cells | {"address": address})
    else:
        nested = [
            key
            for key, part in node.items()
            if isinstance(part, list | dict) and _has_address(part)
        ]
        own = {key: cell for key, cell in node.items() if key not in nested} if nested else node
        if not nested or any(map(_has_address, own.values())):
            yield _Item(keys, around | own)
        if nested:
            around = around | {key: cell for key, cell in own.items() if _is_inherited(key, cell)}
        for key in nested:
            if not _FILING.fullmatch(key):
                yield from _items(node[key], (*keys, key), around)
            else:
                yield from _items(node[key], keys, around | {"note": key} if "." in key else around)


def _has_address(node: Any) -> bool:
    if isinstance(node, dict):
        return any(map(is_any_address, node)) or any(map(_has_address, node.values()))
    if isinstance(node, list):
        return any(map(_has_address, node))
    return isinstance(node, str) and is_any_address(node)


def _describes(key: str) -> bool:
    return is_a(NOTE, key) or any(role.fullmatch(column_key(key)) for role in (DATE, CHAIN))


def _is_inherited(key: str, cell: Any) -> bool:
    return isinstance(cell, str | int) and _describes(key) and column_key(key) != "description"


def _shared_start(paths: set[Keys], column: str | None) -> int:
    """How many keys are a mere wrapper round all the items."""
    for count, keys in enumerate(zip(*paths, strict=False)):
        if len(set(keys)) > 1 or keys[0] == column or tells_role(keys[0]):
            return count
    return min(map(len, paths), default=0)


def _column_name(keys: Keys, key: str) -> str:
    if keys and (not key or PLAIN.fullmatch(column_key(key))):
        return ".".join(keys)
    return ".".join((*keys, key or "address"))
