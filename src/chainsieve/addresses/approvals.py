"""The approvals that a wallet has given and that still stand, each with the call that revokes it.

Logs say which there may be, and only the contracts' present state says which there are.
"""

import time
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from chainsieve.addresses.approval_logs import (
    ApprovalKind,
    ApprovalSource,
    Grant,
    grants_of,
)
from chainsieve.chain.abi_encoding import encode_call
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.encoding import to_hex
from chainsieve.chain.forms.permit2 import PERMIT2
from chainsieve.chain.networks import Network
from chainsieve.contracts.analysis.proxies import delegate_of
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import ServiceError
from chainsieve.findings import Finding, Verdict
from chainsieve.sources.node import Reverted

OPEN_APPROVAL = "open-approval"

_MOST_ASKED = 300
_MOST_WORDED = 10
_FAILURES_BEFORE_GIVING_UP = 3
_IF_UNUSED = "Revoke any approval that you no longer use."
_UNLIMITED = 2**95  # Some tokens keep allowances in 96 bits.


class Spender(IntEnum):
    """From the least risky to the most."""

    SERVICE = 0
    CONTRACT = 1
    WALLET = 2
    BLOCKED = 3


_SPENDERS = {
    Spender.CONTRACT: "an unnamed contract",
    Spender.WALLET: "an ordinary wallet, not a contract",
    Spender.BLOCKED: "on a block list",
}


class Revocation(NamedTuple):
    to: str
    data: str
    words: str


@dataclass(frozen=True, slots=True)
class OpenApproval:
    grant: Grant
    spender: Spender
    name: str | None
    """The spender's."""
    allowance: int | None
    """In base units, or 1 for an NFT or operator. `None` if the contract did not answer."""
    dollars: float | None
    """What the spender could take now, if the token has a reference price."""

    @property
    def revocation(self) -> Revocation:
        """What the owner sends to end it."""
        token, spender = self.grant.token, self.grant.spender
        match self.grant.kind:
            case ApprovalKind.OPERATOR:
                data = encode_call("setApprovalForAll(address,bool)", spender, 0)
                return Revocation(token, to_hex(data), f"setApprovalForAll({spender}, false)")
            case ApprovalKind.NFT:
                data = encode_call("approve(address,uint256)", ZERO_ADDRESS, self.grant.token_id)
                return Revocation(
                    token, to_hex(data), f"approve({ZERO_ADDRESS}, {self.grant.token_id})"
                )
            case ApprovalKind.PERMIT2:
                data = encode_call("approve(address,address,uint160,uint48)", token, spender, 0, 0)
                return Revocation(PERMIT2, to_hex(data), f"approve({token}, {spender}, 0, 0)")
        data = encode_call("approve(address,uint256)", spender, 0)
        return Revocation(token, to_hex(data), f"approve({spender}, 0)")

    def finding(self, network: Network) -> Finding:
        grant, call = self.grant, self.revocation
        who = _SPENDERS.get(self.spender) or self.name or "allow-listed"
        sentence = f"open approval: {grant.spender} ({who}) may take {self._what(network)}"
        if self.allowance is None:
            sentence += ", unless that has ended, which could not be read"
        sentence += f". To revoke it, call {call.words} on {call.to}"
        evidence = {
            "kind": grant.kind.value,
            "token": grant.token,
            "spender": grant.spender,
            "spender_is": self.spender.name.lower(),
            "allowance": None if self.allowance is None else str(self.allowance),
            "dollars": self.dollars and round(self.dollars, 2),
            "revoke": {"to": call.to, "data": call.data},
            "transactions": [grant.transaction],
        }
        urgent = self.spender >= Spender.WALLET
        remedy = "Revoke it now." if urgent else _IF_UNUSED
        return Finding(OPEN_APPROVAL, Verdict.LOW, sentence, evidence, "", remedy)

    def _what(self, network: Network) -> str:
        grant = self.grant
        if grant.kind is ApprovalKind.OPERATOR:
            return f"all its NFTs of {grant.token}"
        if grant.kind is ApprovalKind.NFT:
            return f"its NFT {grant.token_id} of {grant.token}"
        asset = network.asset_in_words(grant.token)
        if self.allowance is None or self.allowance >= _UNLIMITED:
            what = f"its {asset}" if self.allowance is None else f"all its {asset}"
        else:
            what = network.amount_in_words(self.allowance, grant.token)
        return f"{what} through Permit2" if grant.kind is ApprovalKind.PERMIT2 else what


class Approvals(NamedTuple):
    open: list[OpenApproval]
    """Riskiest first: by who the spender is, and then by what it could take."""
    unasked: int
    """How many more the logs name, past the limit on look-ups."""

    def findings(self, network: Network) -> list[Finding]:
        found = [each.finding(network) for each in self.open]
        found, rest = found[:_MOST_WORDED], found[_MOST_WORDED:]
        parts = [f"{len(rest):,} less risky approvals are open"] if rest else []
        parts += [f"{self.unasked:,} older approvals were not looked up"] if self.unasked else []
        if parts or not found:
            sentence = ", and ".join(parts) or "no approval is open"
            evidence = {"approvals": [each.evidence for each in rest], "unasked": self.unasked}
            found.append(Finding("approvals", Verdict.LOW, sentence, evidence, "", _IF_UNUSED))
        return found


def open_approvals(
    owner: str, source: ApprovalSource, network: Network, lists: AddressLists
) -> Approvals:
    """Ask a `Node` or an `Explorer`. Raises `ServiceError` if it cannot say."""
    lists = lists.on_chain(network)
    # Any token can log approvals that were never given, so those that matter are asked first.
    grants = sorted(
        grants_of(owner, source),
        key=lambda grant: (grant.token not in network.tokens, not lists.is_blocked(grant.spender)),
    )
    found, failures = [], 0
    spenders: dict[str, Spender] = {}
    for grant in grants[:_MOST_ASKED]:
        try:
            allowance, failures = _allowance(owner, grant, source), 0
        except Reverted:
            continue
        except ServiceError:
            allowance, failures = None, failures + 1
            if failures >= _FAILURES_BEFORE_GIVING_UP:
                raise
        if allowance == 0:
            continue
        if grant.spender not in spenders:
            spenders[grant.spender] = _spender(grant.spender, source, lists)
        dollars = None
        if allowance and grant.token in network.tokens:
            held = _words(source, grant.token, "balanceOf(address)", owner)[0]
            dollars = network.dollars(min(allowance, held), grant.token)
        name = lists.name(grant.spender)
        found.append(
            OpenApproval(grant, spenders[grant.spender], name and name.name, allowance, dollars)
        )
    found.sort(
        key=lambda each: (each.spender, each.dollars or 0, each.allowance or 0), reverse=True
    )
    return Approvals(found, max(0, len(grants) - _MOST_ASKED))


def _allowance(owner: str, grant: Grant, source: ApprovalSource) -> int:
    token, spender = grant.token, grant.spender
    match grant.kind:
        case ApprovalKind.OPERATOR:
            return min(
                1, _words(source, token, "isApprovedForAll(address,address)", owner, spender)[0]
            )
        case ApprovalKind.NFT:
            return int(
                _words(source, token, "getApproved(uint256)", grant.token_id)[0] == int(spender, 16)
                and _words(source, token, "ownerOf(uint256)", grant.token_id)[0] == int(owner, 16)
            )
        case ApprovalKind.PERMIT2:
            signature = "allowance(address,address,address)"
            amount, expiry = _words(source, PERMIT2, signature, owner, token, spender)
            return amount if expiry >= time.time() else 0
    return _words(source, token, "allowance(address,address)", owner, spender)[0]


def _spender(address: str, source: ApprovalSource, lists: AddressLists) -> Spender:
    if lists.is_blocked(address):
        return Spender.BLOCKED
    if lists.is_trusted(address):
        return Spender.SERVICE
    code = source.get_code(address)
    return Spender.CONTRACT if code and delegate_of(code) is None else Spender.WALLET


def _words(
    source: ApprovalSource, contract: str, signature: str, *arguments: str | int
) -> tuple[int, int]:
    """The first two words of a call's answer."""
    answer = source.call(contract, encode_call(signature, *arguments))
    return int.from_bytes(answer[:32]), int.from_bytes(answer[32:64])
