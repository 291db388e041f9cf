"""Synthetic wallet requests."""

import re

from chainsieve.chain.requests import read_request
from tests.chain.support import USDC, address

ME, BOB, NFT, EXCHANGE = map(address, ["me", "bob", "nft", "exchange"])
WETH = "0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2"
ZERO = "0x" + "0" * 40

PERMIT = "Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)"
_ITEM = (
    "uint8 itemType,address token,uint256 identifierOrCriteria,"
    "uint256 startAmount,uint256 endAmount"
)
SEAPORT = (
    "OrderComponents(address offerer,address zone,OfferItem[] offer,"
    "ConsiderationItem[] consideration,uint8 orderType,uint256 startTime,uint256 endTime,"
    f"bytes32 zoneHash,uint256 salt,bytes32 conduitKey,uint256 counter)OfferItem({_ITEM})"
    f"ConsiderationItem({_ITEM},address recipient)"
)
COW = (
    "Order(address sellToken,address buyToken,address receiver,uint256 sellAmount,"
    "uint256 buyAmount,uint32 validTo,bytes32 appData,uint256 feeAmount,string kind,"
    "bool partiallyFillable,string sellTokenBalance,string buyTokenBalance)"
)
ONE_INCH = (
    "Order(uint256 salt,address maker,address receiver,address makerAsset,address takerAsset,"
    "uint256 makingAmount,uint256 takingAmount,uint256 makerTraits)"
)


def typed(definitions, message, contract=USDC):
    """Typed data from type definitions, the primary one first."""
    definitions += "EIP712Domain(uint256 chainId,address verifyingContract)"
    types = {
        name: [dict(zip(("type", "name"), f.split(), strict=True)) for f in fields.split(",")]
        for name, fields in re.findall(r"(\w+)\(([^)]*)\)", definitions)
    }
    domain = {"chainId": 1, "verifyingContract": contract}
    return {"types": types, "primaryType": next(iter(types)), "domain": domain, "message": message}


def signing(data):
    return read_request({"method": "eth_signTypedData_v4", "params": [ME, data]})


def seaport_item(kind, token, amount, recipient=None, end=None):
    item = {"itemType": kind, "token": token, "identifierOrCriteria": 9, "recipient": recipient}
    return item | {"startAmount": amount, "endAmount": amount if end is None else end}


def seaport_order(offer, consideration):
    return {"offerer": ME, "offer": offer, "consideration": consideration}


def cow_order(sell_amount, buy_amount, receiver=ZERO, buy=WETH):
    sold = {"sellToken": USDC, "sellAmount": sell_amount, "feeAmount": 0}
    bought = {"buyToken": buy, "buyAmount": buy_amount, "receiver": receiver}
    return typed(COW, sold | bought, EXCHANGE)


def sign_in_text(site):
    return (
        f"{site} wants you to sign in with your Ethereum account:\n{ME}\n\nWelcome.\n\n"
        "URI: https://app.example/login\nVersion: 1\nChain ID: 1\nNonce: 32891756\n"
        "Issued At: 2026-09-30T16:25:24Z"
    )
