"""ERC-4337 user operations as a bundler is sent them, for EntryPoint 0.6 to 0.9."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chainsieve.chain.abi_encoding import encode_words
from chainsieve.chain.encoding import from_hex, keccak, to_hex
from chainsieve.chain.transaction_objects import (
    read_address,
    read_authorization,
    read_bytes,
    read_fields,
    read_number,
    spelled,
)
from chainsieve.chain.transactions import Authorization, authorization_from_json
from chainsieve.errors import InputError

ENTRY_POINTS = {
    "0x5ff137d4b0fdcd49dca30c7cf57e578a026d2789": 6,
    "0x0000000071727de22e5e9d8baf0edac6f37da032": 7,
    "0x4337084d9e255ff0702461cf8895ce9e3b5ff108": 8,
    "0x433709009b8330fda32311df1c2afa402ed8d009": 9,
}
"""The canonical EntryPoints, each with its version: 7 is 0.7."""

_DELEGATED = bytes.fromhex("7702").ljust(20, b"\0")
_PAYMASTER_SIGNED = bytes.fromhex("22e325a297439656")
_TYPE_HASH = keccak(
    b"PackedUserOperation(address sender,uint256 nonce,bytes initCode,bytes callData,"
    b"bytes32 accountGasLimits,uint256 preVerificationGas,bytes32 gasFees,bytes paymasterAndData)"
)
_DOMAIN_HEAD = b"".join(
    map(
        keccak,
        (
            b"EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)",
            b"ERC4337",
            b"1",
        ),
    )
)


def _half_word(value: object) -> int:
    if (number := read_number(value)) >> 128:
        raise InputError("it does not fit 128 bits")
    return number


_GAS = (
    "callGasLimit",
    "verificationGasLimit",
    "preVerificationGas",
    "maxFeePerGas",
    "maxPriorityFeePerGas",
)
_PAYMASTER_GAS = "paymasterVerificationGasLimit", "paymasterPostOpGasLimit"
_FIELDS = {
    **spelled(read_address, "sender"),
    **spelled(read_number, "nonce", "accountGasLimits", "gasFees"),
    **spelled(_half_word, *_GAS, *_PAYMASTER_GAS),
    **spelled(read_bytes, "callData", "initCode", "factory", "factoryData"),
    **spelled(read_bytes, "paymasterAndData", "paymaster", "paymasterData", "paymasterSignature"),
    **spelled(read_authorization, "eip7702Auth authorization"),
}


@dataclass(frozen=True, slots=True)
class UserOperation:
    entry_point: str
    sender: str
    call_data: bytes
    init_code: bytes
    """A factory's address and its calldata."""
    paymaster_and_data: bytes
    authorization: Authorization | None
    numbers: Mapping[str, int]
    """The nonce, gas limits and fees, by their names in JSON-RPC."""

    @property
    def setup(self) -> tuple[str, bytes] | None:
        """The call that first creates or initialises the account: its callee and calldata."""
        factory, data = self.init_code[:20], self.init_code[20:]
        if not data:
            return None
        return self.sender if factory == _DELEGATED else to_hex(factory), data

    def hash(self, chain_id: int) -> str | None:
        """The EntryPoint's `getUserOpHash`, if its version and the account's code are known."""
        version, init_code = ENTRY_POINTS.get(self.entry_point), self.init_code
        if version is None:
            return None
        if version >= 8 and init_code[:20] == _DELEGATED:
            if self.authorization is None:
                return None
            init_code = from_hex(self.authorization.delegate) + init_code[20:]
        call, check, before, fee, tip = (self.numbers.get(name, 0) for name in _GAS)
        limits = self.numbers.get("accountGasLimits", check << 128 | call)
        fees = self.numbers.get("gasFees", tip << 128 | fee)
        gas = (call, check, before, fee, tip) if version == 6 else (limits, before, fees)
        packed = encode_words(self.sender, self.numbers.get("nonce", 0))
        packed += keccak(init_code) + keccak(self.call_data)
        packed += encode_words(*gas) + keccak(self.paymaster_and_data)
        if version < 8:
            return to_hex(keccak(keccak(packed) + encode_words(self.entry_point, chain_id)))
        domain = keccak(_DOMAIN_HEAD + encode_words(chain_id, self.entry_point))
        return to_hex(keccak(b"\x19\x01" + domain + keccak(_TYPE_HASH + packed)))


def read_user_operation(given: object, entry_point: object) -> UserOperation:
    """Raises `InputError`."""
    try:
        fields = read_fields(given, _FIELDS, frozenset({"signature"}))
        if missing := {"sender", "callData"} - fields.keys():
            raise InputError(f"it has no `{min(missing)}`")
        entry = fields.get("eip7702Auth")
        return UserOperation(
            read_address(entry_point),
            fields["sender"],
            fields["callData"],
            _init_code(fields),
            _paymaster_and_data(fields),
            authorization_from_json(entry) if entry else None,
            {name: value for name, value in fields.items() if isinstance(value, int)},
        )
    except InputError as error:
        raise InputError(f"not a user operation: {error}") from None


def _init_code(fields: Mapping[str, Any]) -> bytes:
    factory = fields.get("factory")
    parts = factory.ljust(20, b"\0") + fields.get("factoryData", b"") if factory else b""
    return _either(fields, "initCode", parts)


def _paymaster_and_data(fields: Mapping[str, Any]) -> bytes:
    parts = fields.get("paymaster", b"")
    if parts:
        parts += b"".join(fields.get(name, 0).to_bytes(16) for name in _PAYMASTER_GAS)
        parts += fields.get("paymasterData", b"")
        if fields.get("paymasterSignature"):  # 0.9 hashes a mark in its place.
            parts += _PAYMASTER_SIGNED
    return _either(fields, "paymasterAndData", parts)


def _either(fields: Mapping[str, Any], name: str, parts: bytes) -> bytes:
    """0.6 has one packed field where later versions have its parts."""
    packed: bytes = fields.get(name, b"")
    if packed and parts and packed != parts:
        raise InputError(f"`{name}` disagrees with its parts")
    return packed or parts
