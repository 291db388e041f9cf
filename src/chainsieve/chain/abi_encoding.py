"""Selectors, topics, and calldata whose arguments are addresses and numbers."""

from chainsieve.chain.encoding import keccak, to_hex


def selector_of(signature: str) -> bytes:
    return keccak(signature.encode())[:4]


def event_topic(signature: str) -> str:
    return to_hex(keccak(signature.encode()))


def address_topic(address: str) -> str:
    return to_hex(encode_words(address))


def encode_words(*values: str | int) -> bytes:
    numbers = (int(value, 16) if isinstance(value, str) else value for value in values)
    return b"".join(number.to_bytes(32) for number in numbers)


def encode_call(signature: str, *arguments: str | int) -> bytes:
    return selector_of(signature) + encode_words(*arguments)
