"""Throwaway keys that sign the demo's transactions."""

from coincurve import PrivateKey

from chainsieve.chain.encoding import from_hex, keccak, rlp_encode, shortest, to_hex

_GAS = 3_000_000
_MAX_FEE, _TIP = 3 * 10**9, 10**9


class Wallet:
    """Its key follows from its name, so it must never hold anything of worth."""

    def __init__(self, name: str, chain_id: int) -> None:
        self._key, self._chain_id = PrivateKey(keccak(name.encode())), chain_id
        self.address = to_hex(keccak(self._key.public_key.format(compressed=False)[1:])[12:])

    def sign(self, nonce: int, to: str | None, value: int = 0, data: bytes = b"") -> str:
        """A type 2 transaction, in hex."""
        numbers = self._chain_id, nonce, _TIP, _MAX_FEE, _GAS
        fields = [*map(shortest, numbers), from_hex(to or ""), shortest(value), data, []]
        signature = self._key.sign_recoverable(keccak(b"\x02" + rlp_encode(fields)), hasher=None)
        parts = signature[64], int.from_bytes(signature[:32]), int.from_bytes(signature[32:64])
        return to_hex(b"\x02" + rlp_encode([*fields, *map(shortest, parts)]))
