"""The files in cases/ are synthetic."""

import json
from pathlib import Path

import pytest

from chainsieve.chain.calldata import intents_of
from chainsieve.chain.intents import Act
from chainsieve.chain.lookalikes import look_alike
from chainsieve.errors import InputError
from chainsieve.sources.transaction_files import read_transactions
from tests.chain.support import Wallet, address

CASES = Path(__file__).with_name("cases")
ME, BOB = address("me"), address("bob")


def lines(tmp_path, *documents):
    path = tmp_path / "requests.jsonl"
    path.write_text("\n".join(map(json.dumps, documents)))
    return read_transactions(path)


@pytest.mark.parametrize("is_sent", [True, False])
def test_a_foundry_broadcast_gives_its_transactions(tmp_path, is_sent):
    run = json.loads((CASES / "foundry_broadcast.json").read_text())
    if not is_sent:
        run["receipts"], run["transactions"][0]["hash"] = [], None
        run["timestamp"] *= 1000
    [item] = lines(tmp_path, {"deployments": [run]})
    [intent] = intents_of(item.transaction)
    assert (intent.act, intent.amount, intent.party[:10]) == (Act.APPROVE, None, "0x2f05d4b6")
    assert (item.outcome is not None, item.time) == (is_sent, 1717281407)


def test_arrays_behind_the_transfer_selector_are_no_payment():
    [item] = read_transactions(CASES / "selector_reuse.txt")
    assert [i.act for i in intents_of(item.transaction)] == [Act.CALL, Act.MENTION, Act.MENTION]


def test_vanity_addresses_that_share_only_zeros_are_not_alike():
    one, other = (i.transaction.to for i in read_transactions(CASES / "zero_suffix_payees.txt"))
    assert not look_alike(one, other)
    assert look_alike(one, one[:6] + other[6:])


def test_requests_and_transactions_one_a_line(tmp_path):
    alice = Wallet("alice")
    text, raw, unsigned = lines(
        tmp_path,
        {"method": "personal_sign", "params": ["hello", ME], "origin": "https://a.example"},
        {"method": "eth_sendRawTransaction", "params": [alice.sign(BOB)]},
        {"account": ME, "to": BOB, "gasLimit": "21000"},
    )
    assert (text.signer, text.origin) == (ME, "https://a.example")
    assert raw.transaction.sender == alice.address
    assert (unsigned.transaction.sender, unsigned.transaction.gas) == (ME, 21000)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"from": ME, "to": BOB, "dta": "0xab"}, "did you mean `data`"),
        ({"method": "eth_call", "params": [{}]}, "cannot screen 'eth_call'"),
        ({}, "expected a signed transaction"),
    ],
)
def test_a_line_that_is_not_understood_is_named(tmp_path, document, cause):
    with pytest.raises(InputError, match=f"row 2: .*{cause}"):
        lines(tmp_path, {"from": ME, "to": BOB}, document)
