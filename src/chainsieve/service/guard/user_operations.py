"""A user operation (ERC-4337) as a request to screen, and its place in the sender's sequence."""

from dataclasses import replace

import msgspec

from chainsieve.chain.addresses import parse_address
from chainsieve.chain.encoding import keccak, quantity, to_hex
from chainsieve.chain.requests import Request, read_request
from chainsieve.errors import InputError
from chainsieve.service.guard.methods import USER_OPERATION
from chainsieve.service.store.holds import Slot


def read_operation(params: bytes | str, chain_id: int) -> tuple[Request, Slot]:
    """From the checked parameters of `eth_sendUserOperation`. Raises `InputError`."""
    operation, entry_point = decoded = msgspec.json.decode(params)
    request = read_request({"method": USER_OPERATION, "params": decoded}, chain_id=chain_id)
    try:
        key, sequence = divmod(quantity(operation.get("nonce")), 1 << 64)
    except (TypeError, ValueError):
        raise InputError("the user operation's nonce is not a number") from None
    if sequence >> 63 or key >> 192:
        raise InputError("the user operation's nonce is too large")
    if request.hash is None:  # An unknown entry point has its own way of hashing.
        content = msgspec.json.encode(decoded, order="sorted").lower()
        request = replace(request, hash=to_hex(keccak(content)))
    return request, Slot(request.signer, sequence, f"{parse_address(entry_point)}:{key:x}")
