import eth_abi
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainsieve.chain import calldata as decoder
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.calldata import intents_of
from chainsieve.chain.intents import Act, describe
from chainsieve.chain.transactions import Authorization, Transaction
from tests.chain.support import ETHER, UNLIMITED, USDC, address, calldata

ME, CALLEE, BOB, OWNER, TOKEN = map(address, ["me", "callee", "bob", "owner", "token"])
WORD = bytes(32)
PAY_BOB = calldata("transfer(address,uint256)", BOB, 7)
DETAILS = "(address,uint160,uint48,uint48)"
BATCH = eth_abi.encode(["(address,uint256,bytes)[]"], [[(TOKEN, 0, PAY_BOB)]])
PACKED = b"\0" + bytes.fromhex(TOKEN[2:]) + WORD + len(PAY_BOB).to_bytes(32) + PAY_BOB
SAFE = "execTransaction(address,uint256,bytes,uint8,uint256,uint256,uint256,address,address,bytes)"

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
    ((SAFE, address("library"), 0, calldata("multiSend(bytes)", PACKED), 1, 0, 0, 0, ME, ME, b""),
     ("pay", TOKEN, 7, CALLEE)),
]
# fmt: on


def intents(data=b"", to=CALLEE, value=0, **fields):
    return intents_of(Transaction(None, ME, to, value, data, nonce=0, **fields))


@pytest.mark.parametrize(("call", "expected"), CALLS, ids=[call[0][:30] for call, _ in CALLS])
def test_the_real_counterparty_is_found(call, expected):
    [intent] = [i for i in intents(calldata(*call)) if i.party == BOB]
    assert intent.party == BOB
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


@given(
    st.sampled_from([calldata(*call)[:4] for call, _ in CALLS]),
    st.lists(st.sampled_from([0, 1, 2, 32, 64, 96, 128, 2**64, UNLIMITED]), max_size=14),
)
def test_any_arguments_give_a_bounded_answer_in_words(selector, words):
    found = intents(selector + b"".join(word.to_bytes(32) for word in words))
    assert 0 < len(found) <= 3 * decoder.MOST_CALLS
    assert all(len(intent.party) == 42 for intent in found)
    assert describe(found)


def test_plain_words():
    approval = intents(calldata("approve(address,uint256)", BOB, UNLIMITED), to=USDC)
    assert describe(approval) == f"approves {BOB} to spend all USDC"
    assert describe(intents(to=BOB, value=1500 * ETHER)) == f"pays 1,500 ETH to {BOB}"
    assert describe(intents(to=ME)) == "does nothing but use up its nonce"
