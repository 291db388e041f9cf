"""EIP-712 values, read as MetaMask's signer (eth-sig-util) reads them.

Only declared fields are signed, so only they can be read. A value on which signers differ, or
that they refuse, is `Unreadable`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from chainsieve.chain.abi import Call, Steps, address_words
from chainsieve.chain.addresses import addresses_in
from chainsieve.chain.intents import Intent, unread

_T = TypeVar("_T")

_MOST_FIELDS = 2000
_MOST_VALUES = 20_000
_NAME = re.compile(r"[^\s,()]{1,200}")
_WHOLE = re.compile(r"0x[0-9a-f]{1,200}|0o[0-7]{1,200}|0b[01]{1,300}")
_DECIMAL = re.compile(r"\+?[0-9]{1,200}(\.[0-9]{1,80})?(e\+?[0-9]{1,2})?")
_ADDRESS = re.compile(r"0x[0-9a-f]{1,40}|[0-9]{1,60}")
_HEX = re.compile(r"0x[0-9a-f]*", re.IGNORECASE)
_EXACT_IN_JAVASCRIPT = 1 << 53


class Unreadable(Exception):
    """Its text completes "something that cannot be read: ..."."""


class Types:
    """The struct types of one message, and how many more values may be read from it."""

    def __init__(self, declared: object, primary: str) -> None:
        """Takes only the types that `primary` uses: a signer ignores the rest, however broken."""
        self.fields: dict[str, dict[str, str]] = {}
        self._room = _MOST_VALUES
        if not isinstance(declared, Mapping):
            raise Unreadable("typed data without types")
        wanted, count = [primary], 0
        for name in wanted:  # Grows while it is read.
            if name in declared and name not in self.fields:
                fields = self.fields[name] = _members(name, declared[name])
                wanted += (kind.partition("[")[0] for kind in fields.values())
                if (count := count + len(fields)) > _MOST_FIELDS:
                    raise Unreadable(f"types with over {_MOST_FIELDS:,} fields")

    def encoded(self, name: str) -> str:
        """EIP-712's `encodeType`, which is what a contract's type hash is made of."""
        used = [name]
        for struct in used:  # Grows while it is read.
            kinds = {kind.partition("[")[0] for kind in self.fields[struct].values()}
            used += (kinds & self.fields.keys()).difference(used)
        return "".join(map(self._definition, (name, *sorted(used[1:]))))

    def _definition(self, name: str) -> str:
        return f"{name}({','.join([f'{kind} {key}' for key, kind in self.fields[name].items()])})"

    def elements(self, kind: str, value: Any) -> list[Any]:
        """The values inside arrays of any depth, or the value itself."""
        self._spend(1)
        values = [value]
        for _ in range(kind.count("[")):
            if not all(isinstance(each, list | tuple) for each in values):
                raise Unreadable("a list that is none")
            values = [inner for each in values for inner in each]
            self._spend(len(values))
        return values

    @property
    def is_spent(self) -> bool:
        return self._room < 0

    def _spend(self, count: int) -> None:
        self._room -= count
        if self.is_spent:
            raise Unreadable(f"a message of over {_MOST_VALUES:,} values")


def _members(name: str, members: Any) -> dict[str, str]:
    try:
        fields = {member["name"]: member["type"] for member in members}
        # A comma or bracket in a name would let one type pass for another.
        is_plain = all(map(_NAME.fullmatch, (name, *fields, *fields.values())))
    except (TypeError, KeyError):
        raise Unreadable("malformed types") from None
    if len(fields) != len(members) or not is_plain:
        raise Unreadable("a type with a repeated or malformed name")
    return fields


class Struct:
    __slots__ = ("_values", "fields", "name", "types")

    def __init__(self, types: Types, name: str, values: object) -> None:
        if name not in types.fields or not isinstance(values, Mapping):
            raise Unreadable(f"a value that is no declared struct ({name[:40]!r})")
        self.types, self.name, self.fields, self._values = types, name, types.fields[name], values

    def address(self, field: str) -> str:
        return self._read(field, _address)

    def number(self, field: str) -> int:
        return self._read(field, _number)

    def data(self, field: str) -> memoryview:
        return memoryview(self._read(field, _bytes))

    def flag(self, field: str) -> bool:
        """JavaScript's truth, in which the text "false" is true."""
        return self._read(field, lambda value: value not in (False, ""))

    def struct(self, field: str) -> "Struct":
        return Struct(self.types, self.fields.get(field, field), self._values.get(field))

    def structs(self, field: str) -> list["Struct"]:
        """The structs in a field, whether it holds one, an array, or arrays of arrays."""
        kind = self.fields.get(field, field)
        values = self.types.elements(kind, self._values.get(field))
        return [Struct(self.types, kind.partition("[")[0], value) for value in values]

    def _read(self, field: str, reader: Callable[[Any], _T]) -> _T:
        value = self._values.get(field) if field in self.fields else None
        if value is None:
            raise Unreadable(f"a message without `{field}`")
        try:
            return reader(value)
        except ValueError:
            raise Unreadable(f"a malformed `{field}`") from None

    def addresses(self) -> Iterator[str]:
        """The addresses in all declared fields, as far as they can be read."""
        structs = [self]
        for struct in structs:  # Grows while it is read.
            if self.types.is_spent:
                return
            for field, kind in struct.fields.items():
                base = kind.partition("[")[0]
                with suppress(Unreadable, ValueError):
                    for value in self.types.elements(kind, struct._values.get(field)):
                        if base in self.types.fields:
                            structs.append(Struct(self.types, base, value))
                        else:
                            yield from addresses_of(base, value)


class Message(NamedTuple):
    body: Struct
    contract: str
    """The domain's verifying contract."""
    signer: str


Reader = Callable[[Message], Iterable[Intent | Call]]
"""Reads a message of one type into what it gives, and the calls that it allows."""


def each(m: Message, field: str, reader: Reader) -> Steps:
    """Read every struct in a field. One that cannot be read must not hide those after it."""
    for item in m.body.structs(field):
        try:
            yield from reader(m._replace(body=item))
        except Unreadable as cause:
            if item.types.is_spent:
                raise
            yield unread(str(cause), m.contract)


def addresses_of(kind: object, value: object) -> list[str]:
    """The addresses in a value of an elementary type. Raises `ValueError`."""
    if kind == "address":
        return [_address(value)]
    if kind == "bytes":
        data = _bytes(value)
        return address_words(data[len(data) % 32 :])  # Skips a selector.
    if kind == "bytes32":
        return address_words(_bytes(value))
    return addresses_in(value) if kind == "string" and isinstance(value, str) else []


def _number(value: object) -> int:
    if isinstance(value, str | float):
        text = str(value).strip().lower() or "0"
        if _WHOLE.fullmatch(text):
            value = int(text, 0)
        elif _DECIMAL.fullmatch(text) and (exact := Decimal(text)) == int(exact):
            value = int(exact)
    if not isinstance(value, int) or not 0 <= value < 1 << 256:
        raise ValueError
    return int(value)


def _address(value: object) -> str:
    if isinstance(value, str) and _ADDRESS.fullmatch(text := value.lower()):
        if text.startswith("0x"):
            return "0x" + text[2:].zfill(40)
        if int(text) < 1 << 160:
            return f"0x{int(text):040x}"
    elif isinstance(value, int) and 0 <= value < _EXACT_IN_JAVASCRIPT:
        return f"0x{value:040x}"
    raise ValueError


def _bytes(value: object) -> bytes:
    if not isinstance(value, str):
        raise ValueError
    return signed_bytes(value)


def signed_bytes(text: str) -> bytes:
    """Hex after 0x, padded in front if its length is odd. Anything else is signed as text."""
    if _HEX.fullmatch(text):
        return bytes.fromhex("0" * (len(text) % 2) + text[2:])
    return text.encode(errors="replace")
