"""Synthetic accounts and calls, made with eth-account and eth-abi as independent references."""

import json
import lzma

import eth_abi
from eth_abi.grammar import parse
from eth_account import Account
from eth_utils import keccak, to_checksum_address

ETHER = 10**18
GWEI = 10**9
UNLIMITED = 2**256 - 1
ANVIL_CHAIN = 31337
USDC = "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48"


def address(name):
    return "0x" + keccak(text=f"address {name}")[:20].hex()


def look_alike_of(original, first=3, last=4):
    middle = "".join(f"{int(digit, 16) ^ 1:x}" for digit in original[2 + first : 42 - last])
    return original[: 2 + first] + middle + original[42 - last :]


def calldata(signature, *arguments):
    if not arguments:
        return keccak(text=signature)[:4]
    types = [part.to_type_str() for part in parse(signature[signature.index("(") :]).components]
    return keccak(text=signature)[:4] + eth_abi.encode(types, arguments)


class Wallet:
    def __init__(self, name):
        self.account = Account.from_key(keccak(text=f"key {name}"))
        self.address = self.account.address.lower()

    def signed(self, to, value=0, data=b"", nonce=0, **fields):
        if "gasPrice" not in fields:
            fields = {"maxFeePerGas": 3 * GWEI, "maxPriorityFeePerGas": GWEI} | fields
        fields = {"chainId": ANVIL_CHAIN, "gas": 2_000_000} | fields
        fields |= {"value": value, "data": data, "nonce": nonce}
        if to is not None:
            fields["to"] = to_checksum_address(to)
        return self.account.sign_transaction(fields)

    def sign(self, *arguments, **fields):
        return self.signed(*arguments, **fields).raw_transaction.to_0x_hex()

    def authorise(self, delegate, nonce=0):
        fields = {"chainId": 0, "address": to_checksum_address(delegate), "nonce": nonce}
        return self.account.sign_authorization(fields)


def hash_of(raw):
    return "0x" + keccak(hexstr=raw).hex()


def json_lines(path):
    with lzma.open(path) as lines:
        return [json.loads(line) for line in lines]
