"""Safe: its transactions and their refunds, its modules, and its own libraries."""

from collections.abc import Iterator

from chainsieve.chain.abi import Call, Form, Steps, Words
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.forms.accounts import operation
from chainsieve.chain.intents import GAS_REFUND, Act, Intent
from chainsieve.chain.tokens import ETHER

MULTI_SEND = bytes.fromhex("8d80ff0a")

# MultiSend and MultiSendCallOnly, from @safe-global/safe-deployments.
_LIBRARIES = (
    "0x8D29bE29923b68abfDD21e541b9374737B49cdAD",  # 1.1.1
    "0xA238CBeb142c10Ef7Ad8442C6D1f9E89e07e7761",  # 1.3.0
    "0x998739BFdAAdde7C933B942a68053933098f9EDa",
    "0x0dFcccB95225ffB03c6FBB2559B530C2B7C8A912",
    "0x40A2aCCbd92BCA938b02010E17A5b8929b49130D",
    "0xA1dabEF33b3B82c7814B6D82A79e50F4AC44102B",
    "0xf220D3b4DFb23C4ade8C88E526C1353AbAcbC38F",
    "0x38869bf66a61cF6bDB996A6aE40D5853Fd43B526",  # 1.4.1
    "0x309D0B190FeCCa8e1D5D8309a16F7e3CB133E885",
    "0x9641d764fc13c8B624c04430C7356C1C7C8102e2",
    "0x0408EF011960d02349d50286D20531229BCef773",
    "0x218543288004CD07832472D464648173c77D7eB7",  # 1.5.0
    "0xA83c336B20401Af773B6219BA5027174338D1836",
)
MULTI_SEND_LIBRARIES = frozenset(map(str.lower, _LIBRARIES))
_SIGNERS = (
    "0xA65387F16B013cf2Af4605Ad8aA5ec25a2cbA3a2",  # 1.3.0
    "0x98FFBBF51bb33A056B08ddf711f289936AafF717",
    "0xd53cd0aB83D845Ac265BE939c57F53AD838012c9",  # 1.4.1
    "0x4FfeF8222648872B3dE295Ba1e49110E61f5b5aa",  # 1.5.0
)
SIGN_MESSAGE_LIBRARIES = frozenset(map(str.lower, _SIGNERS))

_LEAST_GAS = 5000  # About what the cheapest inner call uses.


def hashed_message(safe: str) -> Intent:
    return Intent(Act.SIGN_BLIND, safe, note="a message for a Safe that is shown only as a hash")


def refund(safe: str, base_gas: int, gas_price: int, token: str, receiver: str) -> Steps:
    """The second payment of a Safe transaction. In a token, its price has no cap."""
    if gas_price:
        asset = ETHER if token == ZERO_ADDRESS else token
        amount = (base_gas + _LEAST_GAS) * gas_price
        yield Intent(Act.PAY, receiver, asset, amount, safe, note=GAS_REFUND)


def _exec_transaction(w: Words, call: Call) -> Steps:
    yield from operation(w, call)
    receiver = call.caller if w.address(8) == ZERO_ADDRESS else w.address(8)
    yield from refund(call.to, w.number(5), w.number(6), w.address(7), receiver)


def multi_send(w: Words, call: Call) -> Iterator[Call]:
    caller, packed = call.caller if call.is_delegated else call.to, w.at(0)
    # The library reads whole entries even where the stated length ends inside one.
    entries, end, at = packed.after(1).data, packed.number(0), 0
    while at < min(end, len(entries)):
        head = Words(entries[at + 21 :])
        to, size = "0x" + entries[at + 1 : at + 21].hex().ljust(40, "0"), head.number(1)
        to = caller if to == ZERO_ADDRESS and not head.number(0) else to  # From 1.5.0 on.
        yield Call(caller, to, head.number(0), head.data[64 : 64 + size], entries[at] == 1)
        at += 85 + size


_OPERATION = "address,uint256,bytes,uint8"

FORMS: dict[str, Form] = {
    f"execTransaction({_OPERATION},uint256,uint256,uint256,address,address,bytes)": (
        _exec_transaction
    ),
    f"execTransactionFromModule({_OPERATION})": operation,
    f"execTransactionFromModuleReturnData({_OPERATION})": operation,
    f"execTransactionWithRole({_OPERATION},bytes32,bool)": operation,
    f"executeUserOp({_OPERATION})": operation,
    f"executeUserOpWithErrorString({_OPERATION})": operation,
    "multiSend(bytes)": multi_send,
}
