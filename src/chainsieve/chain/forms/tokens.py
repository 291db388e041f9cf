"""Calls to a token: ERC-20, -721, -777, -1155, -1363, -2612, -3009 and -4494."""

from chainsieve.chain.abi import Call, Form, Steps, Words
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.intents import UNLIMITED, Act, Intent, approval


def _transfer(w: Words, call: Call) -> Steps:
    yield Intent(Act.PAY, w.address(0), call.to, w.number(1), call.caller)


def _transfer_from(w: Words, call: Call) -> Steps:
    yield Intent(Act.PAY, w.address(1), call.to, w.number(2), w.address(0))


def _nft(w: Words, call: Call) -> Steps:
    yield Intent(Act.PAY, w.address(1), call.to, 1, w.address(0), token_id=w.number(2))


def _edition(w: Words, call: Call) -> Steps:
    yield Intent(Act.PAY, w.address(1), call.to, w.number(3), w.address(0), token_id=w.number(2))


def _editions(w: Words, call: Call) -> Steps:
    payment = Intent(Act.PAY, w.address(1), call.to, owner=w.address(0))
    for token, amount in zip(w.array(2, 1), w.array(3, 1), strict=False):
        yield payment._replace(amount=amount.number(0), token_id=token.number(0))


def _approve(w: Words, call: Call) -> Steps:
    spender, amount = w.address(0), w.number(1)
    if spender == ZERO_ADDRESS:  # How ERC-721 revokes.
        yield Intent(Act.REVOKE, spender, call.to, owner=call.caller)
    elif amount:
        yield approval(spender, call.to, amount, call.caller)
    else:
        yield Intent(Act.REVOKE, spender, call.to, 0, call.caller, maybe_token_zero=True)


def _increase(w: Words, call: Call) -> Steps:
    yield approval(w.address(0), call.to, w.number(1), call.caller)


def _approve_and_call(w: Words, call: Call) -> Steps:
    yield from _increase(w, call)
    yield Intent(Act.CALL, w.address(0), owner=call.to, is_passage=bool(w.number(1)))


def _revoke(w: Words, call: Call) -> Steps:
    yield Intent(Act.REVOKE, w.address(0), call.to, owner=call.caller)


def _approve_all(w: Words, call: Call) -> Steps:
    yield approval(w.address(0), call.to, w.number(1) and UNLIMITED, call.caller)


def _authorize_operator(w: Words, call: Call) -> Steps:
    yield approval(w.address(0), call.to, UNLIMITED, call.caller)


def _permit(w: Words, call: Call) -> Steps:
    yield approval(w.address(1), call.to, w.number(2), w.address(0))


def _dai_permit(w: Words, call: Call) -> Steps:
    yield approval(w.address(1), call.to, w.number(4) and UNLIMITED, w.address(0))


def _nft_permit(w: Words, call: Call) -> Steps:
    yield Intent(Act.APPROVE, w.address(0), call.to, 1, call.caller, token_id=w.number(1))


_VRS = "uint8,bytes32,bytes32"
_AUTHORIZED = "address,address,uint256,uint256,uint256,bytes32"

FORMS: dict[str, Form] = {
    "transfer(address,uint256)": _transfer,
    "transfer(address,uint256,bytes)": _transfer,
    "send(address,uint256,bytes)": _transfer,
    "transferAndCall(address,uint256)": _transfer,
    "transferAndCall(address,uint256,bytes)": _transfer,
    "transferFrom(address,address,uint256)": _transfer_from,
    "transferFromAndCall(address,address,uint256)": _transfer_from,
    "transferFromAndCall(address,address,uint256,bytes)": _transfer_from,
    "operatorSend(address,address,uint256,bytes,bytes)": _transfer_from,
    f"transferWithAuthorization({_AUTHORIZED},{_VRS})": _transfer_from,
    f"transferWithAuthorization({_AUTHORIZED},bytes)": _transfer_from,
    f"receiveWithAuthorization({_AUTHORIZED},{_VRS})": _transfer_from,
    f"receiveWithAuthorization({_AUTHORIZED},bytes)": _transfer_from,
    "safeTransferFrom(address,address,uint256)": _nft,
    "safeTransferFrom(address,address,uint256,bytes)": _nft,
    "safeTransferFrom(address,address,uint256,uint256,bytes)": _edition,
    "safeBatchTransferFrom(address,address,uint256[],uint256[],bytes)": _editions,
    "approve(address,uint256)": _approve,
    "approveAndCall(address,uint256)": _approve_and_call,
    "approveAndCall(address,uint256,bytes)": _approve_and_call,
    "increaseAllowance(address,uint256)": _increase,
    "increaseApproval(address,uint256)": _increase,
    "decreaseAllowance(address,uint256)": _revoke,
    "decreaseApproval(address,uint256)": _revoke,
    "setApprovalForAll(address,bool)": _approve_all,
    "authorizeOperator(address)": _authorize_operator,
    "revokeOperator(address)": _revoke,
    f"permit(address,address,uint256,uint256,{_VRS})": _permit,
    "permit(address,address,uint256,uint256,bytes)": _permit,
    f"permit(address,address,uint256,uint256,bool,{_VRS})": _dai_permit,
    "permit(address,uint256,uint256,bytes)": _nft_permit,
    f"permit(address,uint256,uint256,{_VRS})": _nft_permit,
}
