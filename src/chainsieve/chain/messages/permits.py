"""Signed permissions: token permits, EIP-3009 payments, Permit2 and delegations.

A signature gives away only what its signer controls, whichever owner the message names.
"""

from chainsieve.chain.abi import Steps
from chainsieve.chain.intents import UNLIMITED, Act, Intent, approval
from chainsieve.chain.messages.orders import REACTORS, uniswapx_order
from chainsieve.chain.messages.structs import Message, Reader, each

_ANY_DELEGATE = "0x" + "a11".zfill(40)


def _permit(m: Message) -> Steps:
    yield approval(m.body.address("spender"), m.contract, m.body.number("value"))


def _dai_permit(m: Message) -> Steps:
    yield approval(m.body.address("spender"), m.contract, m.body.flag("allowed") * UNLIMITED)


def _nft_permit(m: Message) -> Steps:
    spender = m.body.address("spender")
    yield Intent(Act.APPROVE, spender, m.contract, 1, token_id=m.body.number("tokenId"))


def _permit_for_all(m: Message) -> Steps:
    yield approval(m.body.address("operator"), m.contract, m.body.flag("approved") * UNLIMITED)


def _payment(m: Message) -> Steps:
    yield Intent(Act.PAY, m.body.address("to"), m.contract, m.body.number("value"))


def _cancellation(m: Message) -> Steps:
    yield Intent(Act.REVOKE, m.contract, m.contract)


def _allowances(m: Message, field: str = "details") -> Steps:
    spender = m.body.address("spender")

    def allowance(item: Message) -> Steps:
        yield approval(spender, item.body.address("token"), item.body.number("amount"))

    yield from each(m, field, allowance)
    yield Intent(Act.MENTION, spender)  # The list may be empty.


def _withdrawals(m: Message) -> Steps:
    """The spender picks the recipient later, so this is an allowance too."""
    return _allowances(m, "permitted")


def withdrawals_with_witness(m: Message) -> Steps:
    """Only the spender enforces a witness, so it is believed only of a known one."""
    if m.body.address("spender") in REACTORS and (order := uniswapx_order(m)):
        yield order
    else:
        yield from _withdrawals(m)
        yield from (Intent(Act.MENTION, address) for address in m.body.addresses())


def _delegation(m: Message) -> Steps:
    delegate, caveats = m.body.address("delegate"), m.body.structs("caveats")
    who = "anyone" if delegate == _ANY_DELEGATE else "a delegate"
    limits = "within its caveats" if caveats else "without any limit"
    yield Intent(Act.CONTROL, delegate, note=f"lets {who} act as the account, {limits}")
    yield from (Intent(Act.MENTION, caveat.address("enforcer")) for caveat in caveats)


def _vote(m: Message) -> Steps:
    yield Intent(
        Act.SIGN_TEXT, m.contract, note=f"a vote on proposal {m.body.number('proposalId')}"
    )


def _vote_delegation(m: Message) -> Steps:
    delegate = m.body.address("delegatee")
    yield Intent(Act.SIGN_TEXT, m.contract, note=f"its votes over to {delegate}")
    yield Intent(Act.MENTION, delegate)


_AUTHORIZED = (
    "(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)"
)
_ALLOWED = (
    " details,address spender,uint256 sigDeadline)"
    "PermitDetails(address token,uint160 amount,uint48 expiration,uint48 nonce)"
)
PERMITTED = " permitted,address spender,uint256 nonce,uint256 deadline"
TOKEN_PERMISSIONS = "TokenPermissions(address token,uint256 amount)"

TYPES: dict[str, Reader] = {
    "Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)": _permit,
    "Permit(address holder,address spender,uint256 nonce,uint256 expiry,bool allowed)": _dai_permit,
    "Permit(address spender,uint256 tokenId,uint256 nonce,uint256 deadline)": _nft_permit,
    "PermitForAll(address owner,address operator,bool approved,uint256 nonce,uint256 deadline)": (
        _permit_for_all
    ),
    f"TransferWithAuthorization{_AUTHORIZED}": _payment,
    f"ReceiveWithAuthorization{_AUTHORIZED}": _payment,
    "CancelAuthorization(address authorizer,bytes32 nonce)": _cancellation,
    f"PermitSingle(PermitDetails{_ALLOWED}": _allowances,
    f"PermitBatch(PermitDetails[]{_ALLOWED}": _allowances,
    f"PermitTransferFrom(TokenPermissions{PERMITTED}){TOKEN_PERMISSIONS}": _withdrawals,
    f"PermitBatchTransferFrom(TokenPermissions[]{PERMITTED}){TOKEN_PERMISSIONS}": _withdrawals,
    "Delegation(address delegate,address delegator,bytes32 authority,Caveat[] caveats,"
    "uint256 salt)Caveat(address enforcer,bytes terms)": _delegation,
    "Delegation(address delegatee,uint256 nonce,uint256 expiry)": _vote_delegation,
    "Ballot(uint256 proposalId,bool support)": _vote,
    "Ballot(uint256 proposalId,uint8 support)": _vote,
    "Ballot(uint256 proposalId,uint8 support,address voter,uint256 nonce)": _vote,
}
