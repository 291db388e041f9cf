import inspect
import json
import re

import pytest
from eth_account.messages import encode_typed_data
from eth_utils import is_checksum_address
from hypothesis import given, settings
from hypothesis import strategies as st

from chainsieve.chain.forms import safe
from chainsieve.chain.intents import Act, Item, Return, describe
from chainsieve.chain.messages import orders
from chainsieve.chain.messages.typed_data import TYPES
from chainsieve.chain.networks import ETHEREUM
from chainsieve.chain.requests import METHODS, read_request
from chainsieve.errors import InputError
from tests.chain.messages import (
    BOB,
    EXCHANGE,
    ME,
    NFT,
    PERMIT,
    SEAPORT,
    WETH,
    ZERO,
    cow_order,
    seaport_item,
    seaport_order,
    sign_in_text,
    signing,
    typed,
)
from tests.chain.support import ETHER, UNLIMITED, USDC, address, calldata, json_lines

SAFE = address("safe")
PAY_BOB = "0x" + calldata("transfer(address,uint256)", BOB, 7).hex()
EXECUTE = "0x" + calldata("execute(address,uint256,bytes)", BOB, 7, b"").hex()
DAI = "Permit(address holder,address spender,uint256 nonce,uint256 expiry,bool allowed)"
PERMITTED = "permitted,address spender,uint256 nonce,uint256 deadline"
PERMISSIONS = "TokenPermissions(address token,uint256 amount)"
SAFE_TX = (
    "SafeTx(address to,uint256 value,bytes data,uint8 operation,uint256 safeTxGas,uint256 baseGas,"
    "uint256 gasPrice,address gasToken,address refundReceiver,uint256 nonce)"
)
SAFE_FIELDS = {"to": USDC, "value": 0, "data": PAY_BOB, "operation": 0, "baseGas": 0}
SAFE_FIELDS |= {"gasPrice": 0, "gasToken": ZERO, "refundReceiver": ZERO}
SEVEN = {"token": USDC, "amount": "7"}
GRANT = {"owner": ME, "spender": BOB, "value": 7, "nonce": 0, "deadline": 1}

# fmt: off
MESSAGES = [
    (PERMIT, GRANT, ("approve", USDC, 7)),
    (PERMIT, GRANT | {"value": str(UNLIMITED)}, ("approve", USDC, None)),
    (DAI, {"spender": BOB, "allowed": "false"}, ("approve", USDC, None)),
    (DAI, {"spender": BOB, "allowed": False}, ("revoke", USDC, 0)),
    ("Permit(address spender,uint256 tokenId,uint256 nonce,uint256 deadline)",
     {"spender": BOB, "tokenId": 0}, ("approve", USDC, 1)),
    ("ReceiveWithAuthorization(address from,address to,uint256 value,uint256 validAfter,"
     "uint256 validBefore,bytes32 nonce)", {"to": BOB, "value": "0x7"}, ("pay", USDC, 7)),
    ("PermitBatch(PermitDetails[] details,address spender,uint256 sigDeadline)"
     "PermitDetails(address token,uint160 amount,uint48 expiration,uint48 nonce)",
     {"spender": BOB, "details": [SEVEN]}, ("approve", USDC, 7)),
    (f"PermitTransferFrom(TokenPermissions {PERMITTED}){PERMISSIONS}",
     {"spender": BOB, "permitted": SEVEN}, ("approve", USDC, 7)),
    (f"PermitBatchWitnessTransferFrom(TokenPermissions[] {PERMITTED},bytes32 gift){PERMISSIONS}",
     {"spender": BOB, "permitted": [SEVEN]}, ("approve", USDC, 7)),
    (SAFE_TX, SAFE_FIELDS, ("pay", USDC, 7)),
    ("PackedUserOperation(address sender,uint256 nonce,bytes initCode,bytes callData,"
     "bytes32 accountGasLimits,uint256 preVerificationGas,bytes32 gasFees,bytes paymasterAndData)",
     {"sender": ME, "initCode": "0x", "callData": EXECUTE, "paymasterAndData": "0x"},
     ("pay", "ETH", 7)),
    ("ForwardRequest(address from,address to,uint256 value,uint256 gas,uint256 nonce,"
     "uint48 deadline,bytes data)", {"to": WETH, "value": 0, "data": PAY_BOB}, ("pay", WETH, 7)),
    ("MetaTransaction(uint256 nonce,address from,bytes functionSignature)",
     {"functionSignature": PAY_BOB}, ("pay", USDC, 7)),
    ("Delegation(address delegate,address delegator,bytes32 authority,Caveat[] caveats,"
     "uint256 salt)Caveat(address enforcer,bytes terms)",
     {"delegate": BOB, "caveats": []}, ("control", "ETH", None)),
    ("TypedDataSign(Permit contents,string name,string version,uint256 chainId,"
     f"address verifyingContract,bytes32 salt){PERMIT}",
     {"contents": GRANT, "verifyingContract": SAFE}, ("approve", USDC, 7)),
]
# fmt: on


def acts(request):
    return [intent.act for intent in request.intents]


def ask(method, *params, **more):
    return read_request({"method": method, "params": list(params)}, **more)


@pytest.mark.parametrize(("types", "message", "expected"), MESSAGES, ids=lambda v: str(v)[:20])
def test_each_type_gives_its_intent(types, message, expected):
    [intent] = signing(typed(types, message)).intents
    assert (intent.party, intent.act, intent.asset, intent.amount) == (BOB, *expected)


def test_the_known_types_are_written_as_eip_712_encodes_them():
    for encoded in TYPES:
        notes = [i.note for i in signing(typed(encoded, {})).intents]
        assert not any("unknown type" in note for note in notes), encoded


@pytest.mark.parametrize("module", [safe, orders])
def test_no_trusted_address_has_a_typing_error(module):
    assert all(map(is_checksum_address, re.findall(r"0x\w{40}", inspect.getsource(module))))


def test_the_parameters_come_in_either_order_as_text_or_object():
    data = typed(PERMIT, GRANT)
    swapped = ask("eth_signTypedData_v3", json.dumps(data), ME)
    assert (swapped.signer, swapped.chain_id, swapped.intents) == (ME, 1, signing(data).intents)


def test_a_decoy_field_is_neither_signed_nor_read():
    honest, decoyed = typed(PERMIT, GRANT), typed(PERMIT, GRANT | {"allowed": False, "to": NFT})
    assert encode_typed_data(full_message=honest) == encode_typed_data(full_message=decoyed)
    assert signing(honest) == signing(decoyed)


def test_decimal_addresses_and_padded_numbers():
    data = typed(PERMIT, GRANT | {"spender": str(int(BOB, 16)), "value": 7.0}, str(int(USDC, 16)))
    data["domain"]["chainId"] = "0x0001"
    assert signing(data) == signing(typed(PERMIT, GRANT))


def _without_contract(data):
    data["types"]["EIP712Domain"].pop()


def _smuggled_fields(data):
    data["types"]["Permit"][:2] = [{"type": "address", "name": "owner,address spender"}]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.pop("primaryType"),
        lambda data: data.update(primaryType="Other"),
        lambda data: data.update(domain={}),
        lambda data: data.update(types=[]),
        lambda data: data["message"].update(value="lots"),
        lambda data: data["message"].update(value=-1),
        lambda data: data["types"]["Permit"].reverse(),
        _without_contract,
        _smuggled_fields,
    ],
)
def test_what_cannot_be_read_says_so_and_still_names_its_parties(damage):
    data = typed(PERMIT, dict(GRANT))
    damage(data)
    request = signing(data)
    assert Act.UNREAD in acts(request)
    assert BOB in [intent.party for intent in request.intents]


def test_junk_that_a_signer_passes_over_hides_nothing():
    data = typed(PERMIT, GRANT)
    data["types"] |= {"not a type": 7, "Long": [{"name": n, "type": "bool"} for n in range(9999)]}
    assert signing(data) == signing(typed(PERMIT, GRANT))
    tree = [
        seaport_order([seaport_item(9, NFT, 1)], []),
        seaport_order([seaport_item(2, NFT, 1)], []),
    ]
    bulk = typed(f"BulkOrder(OrderComponents[2] tree){SEAPORT}", {"tree": tree})
    assert acts(signing(bulk)) == [Act.UNREAD, Act.ORDER]


def test_a_bulk_order_gives_every_leaf_at_its_worst_price():
    nft = [seaport_item(2, NFT, 1)]
    fair = seaport_order(nft, [seaport_item(0, ZERO, ETHER, ME)])
    falling = seaport_order(nft * 2, [seaport_item(1, WETH, ETHER, ME, end=1)])
    tree = [[fair, seaport_order([], [])], [fair, falling]]
    found = signing(
        typed(f"BulkOrder(OrderComponents[2][2] tree){SEAPORT}", {"tree": tree})
    ).intents
    assert [intent.returns for intent in found] == [
        (Return(ME, "ETH", ETHER),),
        (Return(ME, "ETH", ETHER),),
        (Return(ME, WETH, 1),),
    ]
    assert found[2].offered == (Item(NFT, 1, 9),) * 2


def test_an_order_in_words():
    words = describe(signing(cow_order(2500 * 10**6, ETHER)).intents, ETHEREUM)
    assert words == f"offers 2,500 USDC for 1 WETH to {ME}"


def test_a_witness_is_believed_only_of_a_known_reactor():
    types = (
        f"PermitWitnessTransferFrom(TokenPermissions {PERMITTED},V2DutchOrder witness){PERMISSIONS}"
        "V2DutchOrder(OrderInfo info,DutchOutput[] baseOutputs)OrderInfo(address swapper)"
        "DutchOutput(address token,uint256 startAmount,uint256 endAmount,address recipient)"
    )
    output = {"token": ZERO, "startAmount": 9, "endAmount": 5, "recipient": ME}
    message = {"permitted": SEVEN, "witness": {"info": {"swapper": ME}, "baseOutputs": [output]}}
    reactor = "0x00000011F84B9aa48e5f8aA8B9897600006289Be"
    [order] = signing(typed(types, message | {"spender": reactor})).intents
    assert (order.act, order.amount, order.returns) == (Act.ORDER, 7, (Return(ME, "ETH", 5),))
    assert acts(signing(typed(types, message | {"spender": BOB})))[0] is Act.APPROVE


def test_a_safe_transaction_is_simulated_unless_it_hands_the_safe_over():
    paying = signing(typed(SAFE_TX, SAFE_FIELDS, SAFE))
    assert [(call.sender, call.to) for call in paying.calls] == [(SAFE, USDC)]
    changes = {"operation": "1", "gasPrice": 10**6, "gasToken": USDC, "refundReceiver": EXCHANGE}
    handing = signing(typed(SAFE_TX, SAFE_FIELDS | changes, SAFE))
    assert (acts(handing), handing.calls) == ([Act.HAND_OVER, Act.PAY, Act.MENTION], ())


def test_a_type_that_contains_itself_and_a_huge_message_end_as_unread():
    nested = {"next": []}
    for _ in range(30):
        nested = {"next": [nested, nested]}
    assert acts(signing(typed("Node(Node[] next)", nested))) == [Act.UNREAD]


def test_the_first_version_of_typed_data_names_its_addresses():
    request = ask("eth_signTypedData", [{"type": "address", "name": "to", "value": BOB}], ME)
    assert acts(request) == [Act.UNREAD, Act.MENTION]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Welcome", [Act.SIGN_TEXT]),
        ("0x" + b"thirty-two letters of plain text".hex(), [Act.SIGN_TEXT]),
        ("0x" + "9f" * 32, [Act.SIGN_BLIND]),
        ("0x" + ("0x" + "9f" * 32).encode().hex(), [Act.SIGN_BLIND]),
        ("0x" + "9f" * 40, [Act.UNREAD]),
        (f"Pay {BOB}", [Act.SIGN_TEXT, Act.MENTION]),
        ("0x" + sign_in_text("app.example").encode().hex(), [Act.SIGN_IN]),
        (sign_in_text("app.example").replace("Version: 1", ""), [Act.SIGN_IN, Act.UNREAD]),
    ],
)
def test_personal_sign(message, expected):
    assert acts(ask("personal_sign", message, ME)) == expected
    assert acts(ask("personal_sign", ME, message)) == expected


def test_a_transaction_is_mended_as_wallets_mend_it():
    odd = "0x" + calldata("approve(address,uint256)", BOB, 7).hex()[1:]
    request = ask("eth_sendTransaction", {"from": ME, "to": USDC, "value": "ff", "data": odd})
    assert [(i.act, i.amount) for i in request.intents] == [(Act.PAY, 255), (Act.APPROVE, 7)]


def test_a_batch_gives_the_intents_of_all_its_calls():
    calls = [{"to": USDC, "data": PAY_BOB, "capabilities": {}}, {"to": BOB, "value": "0x5"}]
    request = ask(
        "wallet_sendCalls", {"version": "2.0.0", "from": ME, "chainId": "0xa", "calls": calls}
    )
    assert [(i.party, i.amount, i.owner) for i in request.intents] == [
        (BOB, 7, None),
        (BOB, 5, None),
    ]
    assert [(call.sender, call.chain_id) for call in request.calls] == [(ME, 10)] * 2


def repeated(digit):
    return "0x" + digit * 40


OPERATION = {"sender": repeated("1"), "nonce": "0x5", "callData": "0xabcd", "signature": "0x"}
OPERATION |= {"callGasLimit": 1, "verificationGasLimit": 2, "preVerificationGas": 3}
OPERATION |= {"maxFeePerGas": 4, "maxPriorityFeePerGas": 6}
PARTS = {"factory": repeated("2"), "factoryData": "0x12", "paymaster": repeated("3")}
PARTS |= {"paymasterVerificationGasLimit": 7, "paymasterPostOpGasLimit": 8, "paymasterData": "0x34"}
DELEGATED = {
    "factory": "0x7702",
    "eip7702Auth": {"address": repeated("4"), "chainId": 1, "nonce": 0},
}


@pytest.mark.parametrize(
    ("entry_point", "fields", "hash_from_viem"),
    [
        (
            "0x5FF137D4b0FDCD49DcA30c7CF57E578a026d2789",
            {"initCode": repeated("2") + "12", "paymasterAndData": repeated("3")},
            "0x75c6c20d95b68fd223d927d2607884d683770769b14d1921ce5ce1598c543c5f",
        ),
        (
            "0x0000000071727De22E5E9d8BAf0edAc6f37da032",
            PARTS,
            "0x0096cb44c6f45cb9b4e373dbfc39ca5f24798f4e89fd42fa3b711393543dff55",
        ),
        (
            "0x4337084D9E255Ff0702461CF8895CE9E3b5Ff108",
            PARTS | DELEGATED,
            "0x8d6a7c2084054c09aec48662257bf32c22056d10277f329942d7ad17b3e6c97e",
        ),
        (
            "0x433709009B8330FDa32311DF1C2AFA402eD8D009",
            PARTS | {"paymasterSignature": "0x56"},
            "0x5c1794862905f34a0e344d2e375ce9e368ad1f48fe6f7dbfb940a81988aede00",
        ),
        (EXCHANGE, PARTS, None),
    ],
)
def test_a_user_operations_hash(entry_point, fields, hash_from_viem):
    request = ask("eth_sendUserOperation", OPERATION | fields, entry_point, chain_id=1)
    assert request.hash == hash_from_viem
    assert repeated("3") in [intent.party for intent in request.intents]


def test_a_user_operation_is_its_accounts_own_doing():
    op = OPERATION | DELEGATED | {"sender": ME, "callData": EXECUTE}
    request = ask("eth_sendUserOperation", op, EXCHANGE)
    assert [(i.act, i.owner) for i in request.intents] == [(Act.DELEGATE, None), (Act.PAY, None)]
    [call] = request.calls
    assert (call.sender, call.to, call.authorizations[0].authority) == (EXCHANGE, ME, ME)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "not a request"),
        ({"method": "eth_call", "params": [1]}, "cannot screen"),
        ({"method": "personal_sign", "params": ["hi"]}, "signer's address"),
        ({"method": "personal_sign", "params": ["hi", ME], "origin": 1}, "origin"),
        ({"method": "personal_sign", "params": ["hi", ME], "orign": "a"}, "did you mean `origin`"),
        ({"method": "eth_signTypedData_v4", "params": [ME, "{"]}, "not JSON"),
        ({"method": "eth_signTypedData_v4", "params": [ME, "[" * 9999]}, "nested"),
        ({"method": "eth_sendTransaction", "params": [{}]}, "neither `to`"),
        ({"method": "wallet_sendCalls", "params": [{"calls": []}]}, "1 to 1,000"),
        ({"method": "eth_sendUserOperation", "params": [{"sender": ME}, ME]}, "`callData`"),
    ],
)
def test_a_malformed_envelope_is_refused(document, cause):
    with pytest.raises(InputError, match=cause):
        read_request(document)


KEYS = ["to", "data", "value", "calls", "types", "message", "domain", "sender", "callData", "type"]
LEAVES = st.sampled_from(
    [None, True, 0, -1, 1.5, 2**256, "", "0x", "0x1", "x", "\ud800", ME, PAY_BOB]
)
JSON = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)


@settings(max_examples=300)
@given(st.sampled_from(list(METHODS)), st.lists(JSON, max_size=2))
def test_any_parameters_are_read_or_refused(method, params):
    try:
        assert describe(ask(method, *params).intents, ETHEREUM)
    except InputError as error:
        assert str(error).startswith(method)


@settings(max_examples=300)
@given(st.sampled_from(list(TYPES)), st.data())
def test_any_values_in_a_known_type_give_an_answer(encoded, data):
    message = typed(encoded, {})
    fields = message["types"][message["primaryType"]]
    message["message"] = {field["name"]: data.draw(st.just(ME) | JSON) for field in fields}
    assert describe(signing(message).intents, ETHEREUM)


def test_all_real_requests_are_read(data):
    rows = json_lines(data / "requests" / "wallet_requests.jsonl.xz")
    notes = []
    for row in rows:
        params = [ME, row["request"]] if "Typed" in row["method"] else [row["request"]]
        notes += [i.note for i in ask(row["method"], *params).intents if i.act is Act.UNREAD]
    assert all("unknown type" in note for note in notes)
    assert len(notes) < 0.1 * len(rows)
    for row in json_lines(data / "requests" / "router_permits.jsonl.xz"):
        found = ask("eth_signTypedData_v4", row["signer"], row["typed_data"]).intents
        assert {(i.act, i.party) for i in found} == {(Act.APPROVE, row["spender"])}
