"""Calls to Uniswap's Permit2, which holds allowances for any token."""

from chainsieve.chain.abi import Call, Form, Steps, Words
from chainsieve.chain.intents import Act, Intent, approval

PERMIT2 = "0x000000000022d473030f116ddee9f6b43ac78ba3"


def _approve(w: Words, call: Call) -> Steps:
    yield approval(w.address(1), w.address(0), w.number(2), call.caller)


def _permit(w: Words, call: Call) -> Steps:
    yield approval(w.address(5), w.address(1), w.number(2), w.address(0))


def _permits(w: Words, call: Call) -> Steps:
    for item in w.at(1).array(0, 4):
        yield approval(w.at(1).address(1), item.address(0), item.number(1), w.address(0))


def _lockdown(w: Words, call: Call) -> Steps:
    for item in w.array(0, 2):
        yield Intent(Act.REVOKE, item.address(1), item.address(0), owner=call.caller)


def _transfer(w: Words, call: Call) -> Steps:
    yield Intent(Act.PAY, w.address(1), w.address(3), w.number(2), w.address(0))


def _transfers(w: Words, call: Call) -> Steps:
    for item in w.array(0, 4):
        yield from _transfer(item, call)


def _signed_transfer(w: Words, call: Call) -> Steps:
    yield Intent(Act.PAY, w.address(4), w.address(0), w.number(5), w.address(6))


def _signed_transfers(w: Words, call: Call) -> Steps:
    for token, item in zip(w.at(0).array(0, 2), w.array(1, 2), strict=False):
        yield Intent(Act.PAY, item.address(0), token.address(0), item.number(1), w.address(2))


_DETAILS = "(address,uint160,uint48,uint48)"
_ONE = "((address,uint256),uint256,uint256),(address,uint256),address"
_MANY = "((address,uint256)[],uint256,uint256),(address,uint256)[],address"

FORMS: dict[str, Form] = {
    "approve(address,address,uint160,uint48)": _approve,
    f"permit(address,({_DETAILS},address,uint256),bytes)": _permit,
    f"permit(address,({_DETAILS}[],address,uint256),bytes)": _permits,
    "lockdown((address,address)[])": _lockdown,
    "transferFrom(address,address,uint160,address)": _transfer,
    "transferFrom((address,address,uint160,address)[])": _transfers,
    f"permitTransferFrom({_ONE},bytes)": _signed_transfer,
    f"permitTransferFrom({_MANY},bytes)": _signed_transfers,
    f"permitWitnessTransferFrom({_ONE},bytes32,string,bytes)": _signed_transfer,
    f"permitWitnessTransferFrom({_MANY},bytes32,string,bytes)": _signed_transfers,
}
