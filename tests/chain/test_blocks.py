import pytest

from chainsieve.errors import InputError
from chainsieve.sources.blocks import block_transfers
from tests.chain.blocks import START, block, transaction, transfer_log, word
from tests.chain.support import USDC, address

A, B, C, D = map(address, "abcd")


def brief(transfers):
    return [(t.kind, t.sender, t.recipient, t.value, t.failed) for t in transfers]


def test_receipts_add_failures_and_tokens_but_no_nfts():
    token = transfer_log(USDC, A, C, 2**200)
    nft = token | {"topics": [*token["topics"], word(5)], "data": "0x"}
    found = block_transfers(
        *block(
            3, transaction(A, USDC, data=b"x", logs=[nft, token]), transaction(B, C, 9, failed=True)
        )
    )
    assert brief(found) == [
        ("normal", A, USDC, "0", False),
        ("token", A, C, str(2**200), False),
        ("normal", B, C, "9", True),
    ]
    assert (found[1].decimals, found[1].position, found[1].time) == (6, "1", START + 36)
    assert [t.call for t in found] == [True, None, False]


def test_both_kinds_of_trace_give_the_same_internal_transfers():
    header, receipts = block(1, transaction(A, B, 5))
    hash_ = receipts[0]["transactionHash"]

    def flat(path, kind, sender, to, value, **more):
        action = {"from": sender, "to": to, "value": hex(value), "callType": kind}
        return {
            "action": action,
            "traceAddress": path,
            "transactionHash": hash_,
            "type": "call",
        } | more

    def nested(kind, sender, to, value, *calls, **more):
        return {"type": kind, "from": sender, "to": to, "value": hex(value), "calls": calls} | more

    parity = [
        flat([], "call", A, B, 5),
        flat([0], "delegatecall", B, C, 5),
        flat([1], "call", B, C, 0, error="Reverted"),
        flat([1, 0], "call", C, D, 2),
        flat([2], None, B, None, 1, type="create", result={"address": D}),
        {"action": {"author": A, "value": "0x1"}, "traceAddress": [], "type": "reward"},
    ]
    calls = (
        nested("DELEGATECALL", B, C, 5),
        nested("CALL", B, C, 0, nested("CALL", C, D, 2), error="execution reverted"),
        nested("CREATE2", B, D, 1),
    )
    found = block_transfers(header, receipts, parity)
    assert found == block_transfers(header, receipts, [{"result": nested("CALL", A, B, 5, *calls)}])
    assert brief(found[1:]) == [("internal", C, D, "2", True), ("internal", B, D, "1", False)]
    assert found[2].creates


def test_logged_ether_is_internal_and_the_outer_payment_counts_once():
    logger = "0x" + "f" * 39 + "e"
    logs = [transfer_log(logger, A, B, 5), transfer_log(logger, B, C, 4)]
    assert brief(block_transfers(*block(1, transaction(A, B, 5, logs=logs)))) == [
        ("normal", A, B, "5", False),
        ("internal", B, C, "4", False),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"transactions": [word(1)]}, "only transaction hashes"),
        ({"transactions": None}, "not a block"),
        ({"timestamp": "soon"}, "not a block"),
        ({"hash": "0x12"}, "not a hash"),
    ],
)
def test_a_malformed_block_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        block_transfers(block(1)[0] | change)
