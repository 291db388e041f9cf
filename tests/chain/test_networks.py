import inspect
import json
import re

import pytest
from eth_utils import is_checksum_address

from chainsieve.chain import networks
from chainsieve.chain.networks import BASE, BNB_CHAIN, ETHEREUM, POLYGON, network_of
from chainsieve.chain.transactions import transaction_from_json
from chainsieve.chain_settings import find_network
from chainsieve.errors import InputError
from tests.chain.support import ETHER, USDC, address

TOKEN, WRAPPED = address("token"), address("wrapped")


@pytest.fixture
def chains_file(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAINSIEVE_HOME", str(tmp_path))
    return tmp_path / "chains.toml"


@pytest.mark.parametrize("name", ["bnb", "BSC", "BNB Chain", "bnb-chain", 56, "0x38", "eip155:56"])
def test_a_chain_goes_by_its_usual_names(name):
    assert network_of(name) is BNB_CHAIN


@pytest.mark.parametrize("name", ["bsae", "", "0", "-1", "1.5"])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(InputError, match="one of ethereum, base"):
        network_of(name)


def test_no_built_in_address_has_a_typing_error():
    written = re.findall(r"0x\w{40}", inspect.getsource(networks))
    assert len(written) > 30
    assert [text for text in written if not is_checksum_address(text)] == []


@pytest.mark.parametrize(
    ("network", "amount", "asset", "words"),
    [
        (POLYGON, 190 * ETHER, "ETH", "190 POL"),
        (BASE, 1_500_000, "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913", "1.5 USDC"),
        (BNB_CHAIN, 20 * ETHER, "0x55d398326f99059ff775485246999027b3197955", "20 USDT"),
        (ETHEREUM, 1, "ETH", "less than 0.000001 ETH"),
        (ETHEREUM, 0, "ETH", "0 ETH"),
        (ETHEREUM, 10**30, USDC, "1,000,000,000,000,000,000,000,000 USDC"),
        (BASE, 1, USDC, f"1 base unit of token {USDC}"),
    ],
)
def test_amounts_in_words(network, amount, asset, words):
    assert network.amount_in_words(amount, asset) == words


def test_a_users_chain_and_an_extended_one(chains_file):
    chains_file.write_text(f"""
        [gnosis]
        id = 100
        coin = {{ symbol = "xDAI", dollars = 1 }}
        wrapped = "{WRAPPED}"
        block_seconds = 5
        [base]
        id = 8453
        tokens.{TOKEN} = {{ symbol = "EURC", decimals = 6 }}
    """)
    gnosis = find_network("Gnosis")
    assert gnosis == find_network(100)
    assert (gnosis.coin, gnosis.block_seconds, gnosis.dollars(ETHER, WRAPPED)) == ("xDAI", 5, 1)
    assert find_network("base").tokens == {**BASE.tokens, TOKEN: ("EURC", 6, None)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[a]\nid = 100", "needs its coin"),
        ("[a]\nid = 1\nblocktime = 2", "blocktime"),
        (f"[a]\nid = 1\ntokens.{TOKEN}.symbol = 'A'", "decimals"),
        ("[a]\nid = 1\nwrapped = 'weth'", "not an address"),
        ("[a", "chains.toml"),
    ],
)
def test_a_faulty_chains_file_is_refused(chains_file, text, cause):
    chains_file.write_text(text)
    with pytest.raises(InputError, match=cause):
        find_network(1)


@pytest.mark.parametrize(
    ("fields", "mint"),
    [
        ({"type": "0x7e", "mint": "0x9", "value": "0x5"}, 9),
        ({"type": "0x7e", "mint": None}, 0),
        ({"type": "0x64", "value": "0x5"}, 5),
        ({"type": "0x69", "depositValue": "0x7"}, 7),
        ({"type": "0x6a"}, 0),
        ({"type": "0x7f", "chainId": "0x0"}, 0),
    ],
)
def test_transactions_that_a_chain_makes_itself(fields, mint):
    tx = transaction_from_json({"from": TOKEN, "to": WRAPPED} | fields)
    assert (tx.is_system, tx.mint, tx.chain_id) == (True, mint, None)


@pytest.mark.parametrize(("name", "system"), [("arbitrum", 0), ("base_goerli", 1), ("polygon", 0)])
def test_real_blocks_of_other_chains(data, name, system):
    block = json.loads((data / "other_chains" / f"{name}_block.json").read_text())
    read = [transaction_from_json(tx) for tx in block.get("result", block)["transactions"]]
    assert all(tx.gas for tx in read)
    assert sum(tx.is_system for tx in read) == system
