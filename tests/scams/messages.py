"""Typed data and sign-ins, written from the protocols' own type strings."""

import json
import re

from tests.chain.support import ANVIL_CHAIN
from tests.scams.world import PERMIT2, ZERO, request
from tests.simulation.support import FOREVER

SEAPORT = "0x0000000000000068f116a894984e2db1123eb395"
COW = "0x9008d19f58aabd9ed0d60971565aa8510560ab41"
ONE_INCH = "0x111111125421ca6dc452d289314280a0f8842a65"
REACTOR = "0x00000011f84b9aa48e5f8aa8b9897600006289be"
NOTHING = "0x" + "00" * 32

_DOMAIN = {
    "name": "string",
    "version": "string",
    "chainId": "uint256",
    "verifyingContract": "address",
}
_ITEM = (
    "uint8 itemType,address token,uint256 identifierOrCriteria,"
    "uint256 startAmount,uint256 endAmount"
)
_SEAPORT = (
    "OrderComponents(address offerer,address zone,OfferItem[] offer,"
    "ConsiderationItem[] consideration,uint8 orderType,uint256 startTime,uint256 endTime,"
    "bytes32 zoneHash,uint256 salt,bytes32 conduitKey,uint256 counter)"
    f"OfferItem({_ITEM})ConsiderationItem({_ITEM},address recipient)"
)
_DETAILS = "PermitDetails(address token,uint160 amount,uint48 expiration,uint48 nonce)"
_PERMITTED = "TokenPermissions(address token,uint256 amount)"


def typed(user, contract, encoding, values, **domain):
    """`encoding` begins with the primary type. `values` are in the order of its fields."""
    types = {
        name: [
            dict(zip(("type", "name"), field.split(), strict=True)) for field in fields.split(",")
        ]
        for name, fields in re.findall(r"(\w+)\((.*?)\)", encoding)
    }

    def named(kind, value):
        if kind.endswith("]"):
            return [named(kind[: kind.rindex("[")], item) for item in value]
        if kind in types:
            fields = zip(types[kind], value, strict=True)
            return {field["name"]: named(field["type"], item) for field, item in fields}
        return str(value) if type(value) is int else value

    primary = next(iter(types))
    domain |= {"chainId": ANVIL_CHAIN, "verifyingContract": contract}
    types["EIP712Domain"] = [{"name": name, "type": _DOMAIN[name]} for name in domain]
    data = {
        "types": types,
        "primaryType": primary,
        "domain": domain,
        "message": named(primary, values),
    }
    return request("eth_signTypedData_v4", user.address, json.dumps(data))


def permit(user, token, spender, amount):
    encoding = "Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)"
    values = user.address, spender, amount, 0, FOREVER
    return typed(user, token, encoding, values, name="Synthetic", version="1")


def signature(user, asked):
    """`v`, `r` and `s`."""
    signed = user.account.sign_typed_data(full_message=json.loads(asked["params"][1]))
    return signed.v, signed.r.to_bytes(32), signed.s.to_bytes(32)


def permit2_allowances(user, spender, *tokens):
    encoding = "PermitBatch(PermitDetails[] details,address spender,uint256 sigDeadline)" + _DETAILS
    details = [(token, 2**160 - 1, FOREVER, 0) for token in tokens]
    return typed(user, PERMIT2, encoding, (details, spender, FOREVER), name="Permit2")


def permit2_transfer(user, spender, token, amount):
    encoding = (
        "PermitTransferFrom(TokenPermissions permitted,address spender,"
        "uint256 nonce,uint256 deadline)"
    )
    values = (token, amount), spender, 0, FOREVER
    return typed(user, PERMIT2, encoding + _PERMITTED, values, name="Permit2")


def listing(user, art, numbers, *payments):
    """A Seaport order of NFTs for ether. Each payment is a recipient and an amount."""
    offer = [(2, art, number, 1, 1) for number in numbers]
    consideration = [(0, ZERO, 0, amount, amount, recipient) for recipient, amount in payments]
    return user.address, ZERO, offer, consideration, 0, 0, FOREVER, NOTHING, 7, NOTHING, 0


def seaport(user, *orders):
    """One order, or a bulk order of two."""
    encoding, values = _SEAPORT, orders[0]
    if len(orders) > 1:
        encoding, values = "BulkOrder(OrderComponents[2] tree)" + _SEAPORT, [orders]
    return typed(user, SEAPORT, encoding, values, name="Seaport", version="1.6")


def cow(user, sold, amount, bought, least, receiver):
    encoding = (
        "Order(address sellToken,address buyToken,address receiver,uint256 sellAmount,"
        "uint256 buyAmount,uint32 validTo,bytes32 appData,uint256 feeAmount,string kind,"
        "bool partiallyFillable,string sellTokenBalance,string buyTokenBalance)"
    )
    values = sold, bought, receiver, amount, least, 2**32 - 1, NOTHING, 0, "sell", False
    return typed(
        user, COW, encoding, (*values, "erc20", "erc20"), name="Gnosis Protocol", version="v2"
    )


def one_inch(user, sold, amount, bought, least, receiver=ZERO):
    encoding = (
        "Order(uint256 salt,address maker,address receiver,address makerAsset,address takerAsset,"
        "uint256 makingAmount,uint256 takingAmount,uint256 makerTraits)"
    )
    values = 7, user.address, receiver, sold, bought, amount, least, 0
    return typed(user, ONE_INCH, encoding, values, name="1inch Aggregation Router", version="6")


def uniswap_x(user, sold, amount, *outputs):
    """Each output is a token, its first and last amounts, and a recipient."""
    encoding = (
        "PermitWitnessTransferFrom(TokenPermissions permitted,address spender,uint256 nonce,"
        "uint256 deadline,V2DutchOrder witness)"
        "V2DutchOrder(OrderInfo info,address cosigner,address baseInputToken,"
        "uint256 baseInputStartAmount,uint256 baseInputEndAmount,DutchOutput[] baseOutputs)"
        "OrderInfo(address reactor,address swapper,uint256 nonce,uint256 deadline,"
        "address additionalValidationContract,bytes additionalValidationData)"
        "DutchOutput(address token,uint256 startAmount,uint256 endAmount,address recipient)"
    )
    order = (REACTOR, user.address, 0, FOREVER, ZERO, "0x"), ZERO, sold, amount, amount, outputs
    values = (sold, amount), REACTOR, 0, FOREVER, order
    return typed(user, PERMIT2, encoding + _PERMITTED, values, name="Permit2")


def safe_transaction(owner, safe, made, refund=(0, 0, ZERO, ZERO)):
    """`refund` is `baseGas`, `gasPrice`, `gasToken` and `refundReceiver`."""
    encoding = (
        "SafeTx(address to,uint256 value,bytes data,uint8 operation,uint256 safeTxGas,"
        "uint256 baseGas,uint256 gasPrice,address gasToken,address refundReceiver,uint256 nonce)"
    )
    values = made.to, made.value, "0x" + made.data.hex(), 0, 0, *refund, 0
    return typed(owner, safe, encoding, values)


def sign_in(user, domain, origin):
    text = (
        f"{domain} wants you to sign in with your Ethereum account:\n{user.account.address}\n\n"
        f"Welcome back.\n\nURI: https://{domain}/login\nVersion: 1\nChain ID: {ANVIL_CHAIN}\n"
        "Nonce: 5f2a9c41d7\nIssued At: 2026-01-01T00:00:00Z"
    )
    return request("personal_sign", "0x" + text.encode().hex(), user.address, origin=origin)


def bid(user, token, amount, art, recipient):
    """A Seaport order of tokens for any NFT of a collection."""
    offer = [(1, token, 0, amount, amount)]
    consideration = [
        (4, art, 0, 1, 1, recipient),
        (1, token, 0, amount // 40, amount // 40, SEAPORT),
    ]
    return user.address, ZERO, offer, consideration, 0, 0, FOREVER, NOTHING, 7, NOTHING, 0
