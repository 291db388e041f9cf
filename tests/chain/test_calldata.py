import eth_abi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainsieve.chain import calldata as decoder
from chainsieve.chain.address_search import AddressSearch
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.calldata import intents_of
from chainsieve.chain.forms import FORMS
from chainsieve.chain.forms.relays import MULTICALL3
from chainsieve.chain.intents import Act, describe
from chainsieve.chain.networks import ETHEREUM, POLYGON
from chainsieve.chain.requests import Request
from chainsieve.chain.transactions import Authorization, Transaction, transaction_from_json
from tests.chain.support import ETHER, UNLIMITED, USDC, address, calldata, json_lines

ME, CALLEE, BOB, OWNER, TOKEN = map(address, ["me", "callee", "bob", "owner", "token"])
WORD = bytes(32)
PAY_BOB = calldata("transfer(address,uint256)", BOB, 7)
DETAILS = "(address,uint160,uint48,uint48)"
BATCH = eth_abi.encode(["(address,uint256,bytes)[]"], [[(TOKEN, 0, PAY_BOB)]])
PACKED = b"\0" + bytes.fromhex(TOKEN[2:]) + WORD + len(PAY_BOB).to_bytes(32) + PAY_BOB
SAFE = "execTransaction(address,uint256,bytes,uint8,uint256,uint256,uint256,address,address,bytes)"
LIBRARY = "0x40a2accbd92bca938b02010e17a5b8929b49130d"
CALL, INNER = "(address,uint256,bytes)", (TOKEN, 0, PAY_BOB)
EXECUTE = calldata(f"execute{CALL}", *INNER)
PACKED_OP = "(address,uint256,bytes,bytes,bytes32,uint256,bytes32,bytes,bytes)"
SEARCH = AddressSearch([BOB, ZERO_ADDRESS, address("other")])
REVOKE_BOB = calldata("approve(address,uint256)", BOB, 0)

# fmt: off
CALLS = [
    (("transfer(address,uint256)", BOB, 7), ("pay", CALLEE, 7, None)),
    (("transferFrom(address,address,uint256)", OWNER, BOB, 7), ("pay", CALLEE, 7, OWNER)),
    (("safeTransferFrom(address,address,uint256)", ME, BOB, 99), ("pay", CALLEE, 1, None)),
    (("approve(address,uint256)", BOB, UNLIMITED), ("approve", CALLEE, None, None)),
    (("approve(address,uint256)", BOB, 0), ("revoke", CALLEE, 0, None)),
    (("increaseAllowance(address,uint256)", BOB, 7), ("approve", CALLEE, 7, None)),
    (("decreaseAllowance(address,uint256)", BOB, 7), ("revoke", CALLEE, None, None)),
    (("setApprovalForAll(address,bool)", BOB, True), ("approve", CALLEE, None, None)),
    (("setApprovalForAll(address,bool)", BOB, False), ("revoke", CALLEE, 0, None)),
    (("permit(address,address,uint256,uint256,uint8,bytes32,bytes32)",
      OWNER, BOB, 7, 0, 27, WORD, WORD), ("approve", CALLEE, 7, OWNER)),
    (("permit(address,address,uint256,uint256,bool,uint8,bytes32,bytes32)",
      OWNER, BOB, 0, 0, True, 27, WORD, WORD), ("approve", CALLEE, None, OWNER)),
    (("approve(address,address,uint160,uint48)", TOKEN, BOB, 2**160 - 1, 9),
     ("approve", TOKEN, None, None)),
    ((f"permit(address,({DETAILS},address,uint256),bytes)", OWNER, ((TOKEN, 7, 1, 2), BOB, 3), b""),
     ("approve", TOKEN, 7, OWNER)),
    ((f"permit(address,({DETAILS}[],address,uint256),bytes)",
      OWNER, ([(TOKEN, 7, 1, 2)], BOB, 3), b""), ("approve", TOKEN, 7, OWNER)),
    (("lockdown((address,address)[])", [(TOKEN, BOB)]), ("revoke", TOKEN, None, None)),
    (("transferFrom(address,address,uint160,address)", OWNER, BOB, 7, TOKEN),
     ("pay", TOKEN, 7, OWNER)),
    (("transferFrom((address,address,uint160,address)[])", [(OWNER, BOB, 7, TOKEN)]),
     ("pay", TOKEN, 7, OWNER)),
    (("permitTransferFrom(((address,uint256),uint256,uint256),(address,uint256),address,bytes)",
      ((TOKEN, 9), 1, 2), (BOB, 7), OWNER, b""), ("pay", TOKEN, 7, OWNER)),
    (("permitTransferFrom(((address,uint256)[],uint256,uint256),(address,uint256)[],address,bytes)",
      ([(TOKEN, 9)], 1, 2), [(BOB, 7)], OWNER, b""), ("pay", TOKEN, 7, OWNER)),
    (("disperseToken(address,address[],uint256[])", TOKEN, [BOB], [7]), ("pay", TOKEN, 7, None)),
    (("multicall(bytes[])", [PAY_BOB]), ("pay", CALLEE, 7, None)),
    (("aggregate3((address,bool,bytes)[])", [(TOKEN, True, PAY_BOB)]), ("pay", TOKEN, 7, CALLEE)),
    (("aggregate3Value((address,bool,uint256,bytes)[])", [(BOB, True, 7, b"")]),
     ("pay", "ETH", 7, None)),
    (("execute(address,uint256,bytes)", BOB, 7, b""), ("pay", "ETH", 7, CALLEE)),
    (("execute(bytes32,bytes)", b"\1" + bytes(31), BATCH), ("pay", TOKEN, 7, CALLEE)),
    (("execute(bytes32,bytes)", WORD, bytes.fromhex(TOKEN[2:]) + WORD + PAY_BOB),
     ("pay", TOKEN, 7, CALLEE)),
    ((SAFE, LIBRARY, 0, calldata("multiSend(bytes)", PACKED), 1, 0, 0, 0, ME, ME, b""),
     ("pay", TOKEN, 7, CALLEE)),
    ((SAFE, OWNER, 0, b"", 0, 0, 1000, 2, TOKEN, BOB, b""), ("pay", TOKEN, 12_000, CALLEE)),
    (("safeTransferFrom(address,address,uint256,uint256,bytes)", ME, BOB, 99, 7, b""),
     ("pay", CALLEE, 7, None)),
    (("safeBatchTransferFrom(address,address,uint256[],uint256[],bytes)", ME, BOB, [9], [7], b""),
     ("pay", CALLEE, 7, None)),
    (("receiveWithAuthorization(address,address,uint256,uint256,uint256,bytes32,bytes)",
      OWNER, BOB, 7, 0, 0, WORD, b""), ("pay", CALLEE, 7, OWNER)),
    (("permit(address,uint256,uint256,bytes)", BOB, 99, 0, b""), ("approve", CALLEE, 1, None)),
    (("approveAndCall(address,uint256,bytes)", BOB, 7, b""), ("approve", CALLEE, 7, None)),
    (("permitWitnessTransferFrom(((address,uint256),uint256,uint256),(address,uint256),address,"
      "bytes32,string,bytes)", ((TOKEN, 9), 1, 2), (BOB, 7), OWNER, WORD, "", b""),
     ("pay", TOKEN, 7, OWNER)),
    (("swapOwner(address,address,address)", ME, OWNER, BOB), ("control", "ETH", None, CALLEE)),
    (("installModule(uint256,address,bytes)", 1, BOB, b""), ("control", "ETH", None, CALLEE)),
    (("execute(bytes32,bytes)", b"\xff" + bytes(31), bytes.fromhex(BOB[2:])),
     ("hand-over", "ETH", None, CALLEE)),
    (("execTransactionFromModule(address,uint256,bytes,uint8)", BOB, 0, b"", 1),
     ("hand-over", "ETH", None, CALLEE)),
]

# Each makes the account at CALLEE pay Bob.
ACCOUNT_FORMS = [
    (f"executeBatch({CALL}[])", [INNER]),
    ("executeBatch(address[],bytes[])", [TOKEN], [PAY_BOB]),
    ("executeBatch(address[],uint256[],bytes[])", [TOKEN], [], [PAY_BOB]),
    (f"execute({CALL})", INNER),
    (f"execute(({CALL}[],bool))", ([INNER], True)),
    (f"execute((({CALL}[],bool),uint256,bytes32,address,uint256),bytes)",
     (([INNER], True), 0, WORD, ME, 0), b""),
    (f"executeMultiple(({CALL}[],bytes)[])", [([INNER], b"")]),
    (f"executeBySender({CALL}[])", [INNER]),
    ("execute(bytes32,bytes)", bytes.fromhex("01000000000078210002").ljust(32, b"\0"),
     eth_abi.encode(["bytes[]"], [[BATCH]])),
    (f"executeBatch({CALL}[])", [(ZERO_ADDRESS, 0, EXECUTE)]),
    ("executeUserOp(address,uint256,bytes,uint8)", *INNER, 0),
    ("execute((bool,bool,uint256,address,uint256,bytes)[],uint256,bytes)",
     [(False, True, 0, *INNER)], 0, b""),
    ("tryAggregate(bool,(address,bytes)[])", True, [(TOKEN, PAY_BOB)]),
    ("sendMultiSigToken(address,uint256,address,uint256,uint256,bytes)", BOB, 7, TOKEN, 0, 0, b""),
]
CALLS += [(call, ("pay", TOKEN, 7, CALLEE)) for call in ACCOUNT_FORMS]

# Each makes the account at OWNER pay Bob.
RELAYED_FORMS = [
    (f"handleOps({PACKED_OP}[],address)", [(OWNER, 0, b"", EXECUTE, WORD, 0, WORD, b"", b"")], ME),
    (f"handleOps({PACKED_OP}[],address)",
     [(OWNER, 0, b"", bytes.fromhex("8dd7712f") + EXECUTE, WORD, 0, WORD, b"", b"")], ME),
    (f"handleAggregatedOps(({PACKED_OP}[],address,bytes)[],address)",
     [([(OWNER, 0, b"", EXECUTE, WORD, 0, WORD, b"", b"")], ME, b"")], ME),
    ("handleOps((address,uint256,bytes,bytes,uint256,uint256,uint256,uint256,uint256,bytes,bytes)[],"
     "address)", [(OWNER, 0, b"", EXECUTE, 0, 0, 0, 0, 0, b"", b"")], ME),
    ("execute((address,address,uint256,uint256,uint48,bytes,bytes))",
     (OWNER, TOKEN, 0, 0, 0, PAY_BOB, b"")),
    ("redeemDelegations(bytes[],bytes32[],bytes[])",
     [eth_abi.encode(["(address,address,bytes32,(address,bytes,bytes)[],uint256,bytes)[]"],
                     [[(ME, TOKEN, WORD, [], 0, b""), (TOKEN, OWNER, WORD, [], 0, b"")]])],
     [b"\1" + bytes(31)], [BATCH]),
]
CALLS += [(call, ("pay", TOKEN, 7, OWNER)) for call in RELAYED_FORMS]
# fmt: on


def intents(data=b"", to=CALLEE, value=0, **fields):
    return intents_of(Transaction(None, ME, to, value, data, nonce=0, **fields))


@pytest.mark.parametrize(("call", "expected"), CALLS, ids=[call[0][:30] for call, _ in CALLS])
def test_the_real_counterparty_is_found(call, expected):
    intent = next(i for i in intents(calldata(*call)) if i.party == BOB)
    assert (intent.act, intent.asset, intent.amount, intent.owner) == expected


def test_calldata_that_a_strict_decoder_refuses_is_read_as_the_evm_reads_it():
    dirty = PAY_BOB[:4] + b"\xff" * 12 + PAY_BOB[16:]
    assert intents(dirty) == intents(PAY_BOB + b"tag") == intents(PAY_BOB)
    [short] = intents(calldata("transfer(address,uint256)", BOB, 256)[:-1])
    assert (short.party, short.amount) == (BOB, 256)


def test_ether_sent_with_a_revocation_is_still_a_payment():
    found = intents(calldata("approve(address,uint256)", BOB, 0), value=1)
    assert [intent.act for intent in found] == [Act.PAY, Act.REVOKE]


def test_a_delegated_account_that_calls_itself_makes_its_own_payments():
    [intent] = intents(calldata("execute(address,uint256,bytes)", BOB, 7, b""), to=ME)
    assert intent.is_own_payment


def test_delegations_and_their_clearing():
    found = intents(
        to=ME, authorizations=(Authorization(BOB, ME), Authorization(ZERO_ADDRESS, OWNER))
    )
    assert [(i.act, i.owner) for i in found] == [(Act.DELEGATE, None), (Act.REVOKE, OWNER)]


def test_code_sent_through_the_create2_deployer_is_a_deployment():
    [intent] = intents(WORD + b"\x60\x00", to="0x4e59b44847b379578588920ca78fbf26c0b4956c")
    assert (intent.act, intent.code) == (Act.DEPLOY, b"\x60\x00")


def test_calls_that_point_at_themselves_end_as_unread():
    selector = calldata("multicall(bytes[])", [])[:4]
    inner = PAY_BOB
    for _ in range(12):  # Each level lists the one below ten times, by repeating one offset.
        head = (32).to_bytes(32) + (10).to_bytes(32) + (320).to_bytes(32) * 10
        inner = selector + head + len(inner).to_bytes(32) + inner
    found = intents(inner)
    assert Act.UNREAD in {intent.act for intent in found}
    assert len(found) <= 3 * decoder.MOST_CALLS


@settings(max_examples=600)
@given(
    st.sampled_from(sorted(FORMS)),
    st.lists(st.sampled_from([0, 1, 2, 32, 64, 96, 128, 2**64, UNLIMITED]), max_size=14),
)
def test_any_arguments_give_a_bounded_answer_in_words(selector, words):
    found = intents(selector + b"".join(word.to_bytes(32) for word in words))
    assert 0 < len(found) <= 3 * decoder.MOST_CALLS
    assert all(len(intent.party) == 42 for intent in found)
    assert describe(found, ETHEREUM)


def test_plain_words():
    approval = intents(calldata("approve(address,uint256)", BOB, UNLIMITED), to=USDC)
    assert describe(approval, ETHEREUM) == f"approves {BOB} to spend all USDC"
    assert describe(intents(to=BOB, value=1500 * ETHER), POLYGON) == f"pays 1,500 POL to {BOB}"
    assert describe(intents(to=ME), ETHEREUM) == "does nothing but use up its nonce"


def acts(*arguments, **fields):
    return [(intent.act, intent.party) for intent in intents(*arguments, **fields)]


def safe_call(to, data, operation):
    return calldata(SAFE, to, 0, data, operation, 0, 0, 0, ZERO_ADDRESS, ZERO_ADDRESS, b"")


def test_every_intermediate_callee_is_a_party():
    found = intents(calldata("aggregate((address,bytes)[])", [(OWNER, EXECUTE)]))
    assert [(i.act, i.party, i.owner, i.selector) for i in found] == [
        (Act.CALL, CALLEE, None, bytes.fromhex("252dba42")),
        (Act.CALL, OWNER, CALLEE, EXECUTE[:4]),
        (Act.PAY, BOB, OWNER, b""),
    ]
    assert describe(found, ETHEREUM).startswith("pays 7 base units")


def test_a_delegatecall_is_never_a_revocation():
    assert acts(safe_call(OWNER, REVOKE_BOB, 1)) == [
        (Act.CALL, CALLEE),
        (Act.HAND_OVER, OWNER),
        (Act.MENTION, BOB),
    ]


def test_only_safes_own_libraries_are_ordinary_to_delegate_to():
    batch = calldata("multiSend(bytes)", PACKED)
    assert acts(safe_call(LIBRARY, batch, 1))[1:] == [(Act.PAY, BOB)]
    assert acts(safe_call(OWNER, batch, 1))[1:] == [(Act.HAND_OVER, OWNER), (Act.PAY, BOB)]
    inner_delegation = calldata("multiSend(bytes)", b"\1" + PACKED[1:])
    assert (Act.HAND_OVER, TOKEN) in acts(safe_call(LIBRARY, inner_delegation, 1))


def test_signing_a_message_through_safes_library_hands_nothing_over():
    library = "0xd53cd0ab83d845ac265be939c57f53ad838012c9"
    data = safe_call(library, calldata("signMessage(bytes)", WORD), 1)
    assert acts(data)[1:] == [(Act.SIGN_BLIND, CALLEE)]


def test_a_batch_whose_stated_length_is_too_short_is_read_as_the_library_runs_it():
    batch = calldata("multiSend(bytes)", PACKED)
    shortened = batch[:36] + (40).to_bytes(32) + batch[68:]
    assert (Act.PAY, BOB) in acts(safe_call(LIBRARY, shortened, 1))


def test_revocations_stand_alone_only_if_nothing_else_can_happen():
    batch = calldata(f"executeBatch({CALL}[])", [(TOKEN, 0, REVOKE_BOB)])
    assert acts(batch, to=ME) == [(Act.REVOKE, BOB)]
    for data in (
        batch,
        calldata("multicall(bytes[])", [REVOKE_BOB]),
        calldata("approveAndCall(address,uint256,bytes)", BOB, 0, b""),
        calldata("approve(address,address,uint160,uint48)", TOKEN, BOB, 0, 0),
        REVOKE_BOB + bytes(12) + bytes.fromhex(OWNER[2:]),
    ):
        assert {act for act, _ in acts(data)} > {Act.REVOKE}


def test_ether_through_multicall3_is_paid_once():
    data = calldata("aggregate3Value((address,bool,uint256,bytes)[])", [(BOB, True, 7, b"")])
    assert [i.party for i in intents(data, MULTICALL3, 7) if not i.is_passage] == [BOB]
    assert [i.party for i in intents(data, CALLEE, 7) if not i.is_passage] == [CALLEE, BOB]


def test_an_unknown_call_names_its_addresses_but_not_its_numbers():
    data = calldata("f(address,uint256,uint160,address)", BOB, 10**30, 2**160 - 1, ME)
    assert acts(data) == [(Act.CALL, CALLEE), (Act.MENTION, BOB)]


def test_a_delegation_for_another_chain_says_so():
    [intent] = intents(to=ME, chain_id=1, authorizations=(Authorization(BOB, ME, 10),))
    assert (intent.act, intent.note) == (Act.DELEGATE, "on chain 10")


@given(st.binary(max_size=70), st.binary(max_size=40))
def test_a_listed_address_is_found_however_it_is_packed(before, after):
    assert SEARCH.find(before + bytes.fromhex(BOB[2:]) + after) == [BOB]


def test_the_search_leaves_out_what_the_intents_explain():
    def unexplained(data):
        return SEARCH.unexplained(Request.of(Transaction(None, ME, TOKEN, 0, data)))

    assert unexplained(REVOKE_BOB) == []
    assert unexplained(REVOKE_BOB + b"\1" + bytes.fromhex(BOB[2:])) == [BOB]


def test_real_user_operations_are_followed_into_their_accounts(data):
    blocks = json_lines(data / "blocks" / "blocks_no_receipts.jsonl.xz")
    entries = (entry for block in blocks for entry in block.get("block", block)["transactions"])
    bundles = [entry for entry in entries if entry["input"][:10] in ("0x765e827f", "0x1fad948c")]
    calls_to_accounts = [
        intent
        for tx in map(transaction_from_json, bundles)
        for intent in intents_of(tx)
        if intent.act is Act.CALL and intent.owner == tx.to
    ]
    assert len(calls_to_accounts) > 20
    assert all(intent.is_passage for intent in calls_to_accounts)
