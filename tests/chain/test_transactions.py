import pytest
import rlp
from eth_utils import keccak
from hypothesis import given
from hypothesis import strategies as st
from rlp.codec import length_prefix

from chainsieve.chain.transactions import (
    UnknownTypeError,
    decode_transaction,
    transaction_from_json,
)
from chainsieve.errors import InputError
from tests.chain.support import ANVIL_CHAIN, GWEI, Wallet, address, json_lines

ALICE, BOB = Wallet("alice"), address("bob")
CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
BLOB = {"type": 3, "maxFeePerBlobGas": 1, "blobVersionedHashes": [b"\x01" * 32]}
KINDS = {
    "unprotected": (0, {"gasPrice": GWEI, "chainId": None}),
    "legacy": (0, {"gasPrice": GWEI}),
    "access list": (1, {"gasPrice": GWEI, "accessList": []}),
    "dynamic fee": (2, {}),
    "blob": (3, BLOB),
    "set code": (4, {"authorizationList": [Wallet("carol").authorise(address("code"))]}),
}


def test_every_real_transaction_gives_its_hash_and_sender(data):
    rows = json_lines(data / "blocks" / "raw_signed_transactions.jsonl.xz")
    decoded = [decode_transaction(row["raw"]) for row in rows]
    assert [(tx.hash, tx.sender, tx.type) for tx in decoded] == [
        (row["hash"], row["sender"], row["type"]) for row in rows
    ]
    assert len(rows) == 275
    assert {tx.type for tx in decoded} == set(range(5))


@pytest.mark.parametrize("kind", KINDS)
@given(value=st.integers(0, 2**256 - 1), data=st.binary(max_size=300), nonce=st.integers(0, 2**40))
def test_it_agrees_with_eth_account(kind, value, data, nonce):
    number, fields = KINDS[kind]
    signed = ALICE.signed(BOB, value, data, nonce, **fields)
    tx = decode_transaction(bytes(signed.raw_transaction))
    assert (tx.hash, tx.sender, tx.type) == (signed.hash.to_0x_hex(), ALICE.address, number)
    assert (tx.to, tx.value, tx.data, tx.nonce) == (BOB, value, data, nonce)
    assert tx.chain_id == (None if kind == "unprotected" else ANVIL_CHAIN)
    assert tx.gas_price(GWEI // 2) == (GWEI if number < 2 else 1.5 * GWEI)


def test_an_authorisation_names_its_delegate_and_its_own_signer():
    tx = decode_transaction(ALICE.sign(BOB, **KINDS["set code"][1]))
    assert [entry[:2] for entry in tx.authorizations] == [
        (address("code"), Wallet("carol").address)
    ]


@pytest.mark.parametrize("version", [[], [1]], ids=["EIP-4844", "EIP-7594"])
def test_a_blob_wrapper_changes_neither_hash_nor_sender(version):
    bare = bytes(ALICE.signed(BOB, **BLOB).raw_transaction)
    sidecar = [[bytes(131_072)] * 9, [bytes(48)] * 9, [bytes(48)] * 9]
    wrapped = b"\x03" + rlp.encode([rlp.decode(bare[1:]), *version, *sidecar])
    assert decode_transaction(wrapped) == decode_transaction(bare)


@pytest.mark.parametrize("nonce", [0, 1, 127, 128, 70_000])
def test_the_address_of_a_new_contract(nonce):
    expected = keccak(rlp.encode([bytes.fromhex(ALICE.address[2:]), nonce]))[12:]
    assert decode_transaction(ALICE.sign(None, nonce=nonce)).created == "0x" + expected.hex()


def altered(**changes):
    fields = rlp.decode(bytes.fromhex(ALICE.sign(BOB)[4:]))
    for name, change in changes.items():
        at = {"nonce": 1, "to": 5, "data": 7, "parity": 9, "s": 11}[name]
        fields[at] = change(fields[at]) if callable(change) else change
    return b"\x02" + rlp.encode(fields)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("0xzz", "not hex"),
        ("0x", "neither a type"),
        (ALICE.sign(BOB)[:-2], "not canonical RLP"),
        (ALICE.sign(BOB) + "00", "superfluous"),
        (altered(s=lambda s: CURVE_ORDER - int.from_bytes(s)), "signature is invalid"),
        (altered(parity=2), "signature is invalid"),
        (altered(to=b"short"), "not an address"),
        (altered(nonce=b"\0\1"), "padded"),
        (altered(nonce=2**63), "nonce is too large"),
        (altered(data=[b"a"]), "a list where bytes belong"),
        (altered(data=bytes(1 << 20)), "larger than 1 MiB"),
        (b"\x02\xc2\x81\x01", "not canonical"),
        (altered(data=[b"a"] * 50_000), "too many fields"),
        (altered(data=[bytes(900_000)] + [b"a"] * 1000), "too many fields"),
        (b"\x02\x01", "not one RLP list"),
        (b"\x02\xc1\x01", "12 fields, not 1"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_malformed_transaction_is_refused_with_its_cause(raw, cause):
    with pytest.raises(InputError, match=cause):
        decode_transaction(raw)


def test_a_newer_type_is_told_apart_from_rubbish():
    with pytest.raises(UnknownTypeError, match="0x06"):
        decode_transaction("0x06c0")


def test_deep_nesting_costs_nothing():
    nested = b""
    for _ in range(20_000):
        nested = length_prefix(len(nested), 0xC0) + nested
    with pytest.raises(InputError, match="nest too deep"):
        decode_transaction(nested)


@given(st.sampled_from(list(KINDS)), st.integers(0, 200), st.binary(max_size=3))
def test_damage_never_yields_the_signers_name(kind, at, patch):
    raw = bytes(ALICE.signed(BOB, 5, **KINDS[kind][1]).raw_transaction)
    damaged = raw[:at] + patch + raw[at + 1 :]
    try:
        assert (decode_transaction(damaged).sender == ALICE.address) == (damaged == raw)
    except InputError:
        assert damaged != raw


def test_a_nodes_authorisations_give_their_signers_and_can_be_replayed():
    [signed] = decode_transaction(ALICE.sign(BOB, **KINDS["set code"][1])).authorizations
    tx = transaction_from_json({"to": BOB, "authorizationList": [signed.as_json()]})
    assert tx.authorizations == (signed,)


def test_an_unsigned_object_may_use_hex_or_decimal():
    tx = transaction_from_json(
        {"from": ALICE.account.address, "to": BOB, "value": "0x10", "nonce": 3}
    )
    assert (tx.hash, tx.sender, tx.value, tx.nonce) == (None, ALICE.address, 16, 3)


@pytest.mark.parametrize("fields", [{"to": "bob"}, {"value": -1}, {"value": 1.5}, {"data": 7}])
def test_a_malformed_object_is_refused(fields):
    with pytest.raises(InputError, match="not a transaction object"):
        transaction_from_json({"from": ALICE.address} | fields)
