"""A bundler that hands each user operation straight to the real EntryPoint 0.7 on anvil."""

from eth_account.messages import encode_defunct

from tests.scams.world import ENTRY_POINT, call
from tests.service.support import Relay

PACKED = "(address,uint256,bytes,bytes,bytes32,uint256,bytes32,bytes,bytes)"


def packed(fields):
    def pair(high, low):
        return b"".join(int(fields[name], 16).to_bytes(16) for name in (high, low))

    return (
        fields["sender"],
        int(fields["nonce"], 16),
        b"",
        bytes.fromhex(fields["callData"][2:]),
        pair("verificationGasLimit", "callGasLimit"),
        int(fields["preVerificationGas"], 16),
        pair("maxPriorityFeePerGas", "maxFeePerGas"),
        b"",
        bytes.fromhex(fields["signature"][2:]),
    )


def handle_ops(fields, beneficiary):
    return call(ENTRY_POINT, f"handleOps({PACKED}[],address)", [packed(fields)], beneficiary)


def operation(world, owner, account, made, nonce):
    """The parameters of `eth_sendUserOperation`."""
    fields, entry_point = world.operation(owner, account, made)["params"]
    fields["nonce"] = hex(nonce)
    digest = world.chain.call(*call(ENTRY_POINT, f"getUserOpHash({PACKED})", packed(fields))[:2])
    fields["signature"] = owner.account.sign_message(encode_defunct(digest)).signature.to_0x_hex()
    return fields, entry_point


class Bundler(Relay):
    def __init__(self, chain):
        super().__init__(chain)
        self._chain, self._wallet = chain, chain.wallet("bundler")
        self.mined = {}
        """The operations, by the hash that the EntryPoint gives them."""

    def _reply(self, message):
        head, [first, *_] = {"jsonrpc": "2.0", "id": message["id"]}, message["params"]
        if message["method"] == "eth_getUserOperationByHash":
            return head | {"result": self.mined.get(first)}
        if message["method"] != "eth_sendUserOperation":
            return super()._reply(message)
        to, data, _ = handle_ops(first, self._wallet.address)
        receipt = self._chain.send(self._wallet, to, 0, data, gas=12_000_000)
        if receipt["status"] != "0x1":
            return head | {"error": {"code": -32500, "message": "the EntryPoint refused it"}}
        hash_ = receipt["logs"][-1]["topics"][1]
        self.mined[hash_] = first
        return head | {"result": hash_}
