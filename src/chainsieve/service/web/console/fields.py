"""What people type into the console, read leniently and refused in plain words."""

import re
from typing import Annotated, TypeVar

from fastapi import Depends, Form, Request
from pydantic import BaseModel, ValidationError

from chainsieve.chain.addresses import parse_address
from chainsieve.errors import InputError
from chainsieve.service.store.records import Note

Q = TypeVar("Q", bound=BaseModel)

Text = Annotated[str, Form()]
Tick = Annotated[bool, Form()]
NoteField = Annotated[Note, Form()]

_SUBJECT = re.compile(r"(?<![0-9a-z])(?:0x)?([0-9a-f]{64}|[0-9a-f]{40})(?![0-9a-z])")
_SPACING = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]+")
_HEX = re.compile(r"0x([0-9a-f]+)(…|\.\.)?")
_ADDRESS_FILTERS = "address", "sender"
_ADDRESS_LENGTH = 42


def subject_in(text: str) -> str:
    """The address or transaction hash in a paste, such as an explorer's URL.

    >>> subject_in("https://etherscan.io/address/0x" + "AB" * 20 + "#events") == "0x" + "ab" * 20
    True
    """
    text = text.lower()
    found = _SUBJECT.findall(text) or _SUBJECT.findall(_SPACING.sub("", text))
    if len(set(found)) > 1 and "://" not in text:
        raise InputError("there are several addresses or hashes here: give one")
    if found:
        return f"0x{found[-1]}"  # In a token's URL, the holder follows the token.
    needed = "an address has 40 hex digits and a transaction hash has 64"
    if (hex_ := _HEX.search(text)) is None:
        raise InputError(f"there is no address or hash in this: {needed}")
    if hex_[2]:
        raise InputError(
            "this is abbreviated, and look-alikes share an abbreviation: give it whole"
        )
    raise InputError(f"this has {len(hex_[1])} hex digits, but {needed}")


def is_hash(subject: str) -> bool:
    return len(subject) > _ADDRESS_LENGTH


def address_in(text: str) -> str:
    if is_hash(found := subject_in(text)):
        raise InputError("this is a transaction hash, and an address is needed")
    return found


async def _address(address: str) -> str:
    return parse_address(address)


async def _hash(hash: str) -> str:
    if not re.fullmatch("0x[0-9a-f]{64}", hash.lower()):
        raise InputError("a transaction hash is 0x and 64 hex digits")
    return hash.lower()


AddressInPath = Annotated[str, Depends(_address)]
HashInPath = Annotated[str, Depends(_hash)]


def filters(kind: type[Q], request: Request) -> Q:
    """A filter form sends its blank fields too."""
    filled = {name: text.strip() for name, text in request.query_params.items() if text.strip()}
    filled |= {name: address_in(filled[name]) for name in _ADDRESS_FILTERS if name in filled}
    try:
        return kind.model_validate(filled)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise InputError(f"{filled[name][:80]!r} is not a possible `{name}`") from None
