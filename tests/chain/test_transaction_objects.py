import pytest

from chainsieve.chain.transaction_objects import read_transaction_object
from chainsieve.chain.transactions import Authorization, Transaction
from chainsieve.errors import InputError
from tests.chain.support import Wallet, address

ME, BOB = address("me"), address("bob")
PLAIN = {"from": ME, "to": BOB}

SPELLINGS = {
    "json-rpc": PLAIN
    | {"value": "0x10", "input": "0xab", "gas": "0x9", "chainId": "0x1", "type": "0x2"},
    "viem": {
        "account": {"address": ME, "type": "json-rpc"},
        "chain": {"id": 1, "name": "Ethereum"},
        "to": BOB,
        "value": "16n",
        "data": "0xAB",
        "gas": "9#__bigint",
        "type": "eip1559",
    },
    "ethers 5": PLAIN
    | {"value": {"type": "BigNumber", "hex": "0x10"}, "gasLimit": {"_hex": "0x09"}}
    | {"data": "0xab", "chainId": 1, "type": 2},
    "ethers 6": PLAIN
    | {"value": "16", "data": "0xab", "gasLimit": "9", "chainId": "1", "type": 2}
    | {"gasPrice": None, "sig": None, "accessList": []},
}


@pytest.mark.parametrize("library", SPELLINGS)
def test_every_library_gives_the_same_transaction(library):
    expected = Transaction(None, ME, BOB, 16, b"\xab", chain_id=1, type=2, gas=9)
    assert read_transaction_object(SPELLINGS[library]) == expected


def test_authorisations_signed_or_not():
    carol = Wallet("carol")
    signed = carol.authorise(BOB, nonce=3)
    signature = {"r": hex(signed.r), "s": hex(signed.s), "v": 27 + signed.y_parity}
    entries = [
        {"address": BOB, "chainId": "0", "nonce": "3", "signature": signature},
        {"contractAddress": BOB, "chainId": 1, "nonce": 0},
    ]
    first, second = read_transaction_object(PLAIN | {"authorizationList": entries}).authorizations
    assert first.authority == carol.address
    assert second == Authorization(BOB, None, 1, 0)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "neither `to` nor code"),
        ({"from": ME, "value": 1}, "neither `to` nor code"),
        ([PLAIN], "expected a JSON object"),
        ({"transaction": PLAIN}, "nothing round it"),
        (PLAIN | {"vaule": 1}, "did you mean `value`"),
        ({"from": ME, "To": BOB}, "did you mean `to`"),
        (PLAIN | {"calldata": "0xab"}, "unknown key 'calldata'"),
        (PLAIN | {"input": "0x", "data": "0xab"}, "`input` and `data` disagree"),
        (PLAIN | {"account": BOB}, "`from` and `account` disagree"),
        (PLAIN | {"chainId": 1, "chain": {"id": 10}}, "disagree"),
        (PLAIN | {"value": "1.5"}, "`value`: expected a whole number"),
        (PLAIN | {"value": True}, "`value`"),
        (PLAIN | {"value": 2**256}, "256 bits"),
        (PLAIN | {"data": "0xabc"}, "even number"),
        (PLAIN | {"data": {"a": 1}}, "`data`"),
        (PLAIN | {"type": "eip9999"}, "`type`"),
        (PLAIN | {"authorizationList": [{"adress": BOB}]}, "did you mean `address`"),
        ({"from": ME, "to": "vitalik.eth"}, "not an address"),
    ],
)
def test_what_is_not_understood_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        read_transaction_object(given)
