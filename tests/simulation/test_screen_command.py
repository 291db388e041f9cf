"""`chainsieve screen --node`."""

import json

import chainsieve
from tests.chain.support import ETHER, address, calldata

BOB = address("bob")


def test_requests_in_a_file_are_simulated(cli, chain, market, alice, tmp_path):
    token = market.token(holders=[alice.address])
    data = "0x" + calldata("transfer(address,uint256)", BOB, 250 * ETHER).hex()
    requests = [
        {
            "method": "eth_sendTransaction",
            "params": [{"from": alice.address, "to": token, "data": data}],
        },
        {"method": "eth_sign", "params": [alice.address, "0x" + "ab" * 32]},
    ]
    path = tmp_path / "requests.jsonl"
    path.write_text("\n".join(map(json.dumps, requests)))
    payment, signature = cli("screen", path, "--node", chain.url, "--format", "json").rows
    assert [(c["kind"], c["symbol"], c["decimals"]) for c in payment["changes"]] == [
        ("loss", "LINK", 18)
    ]
    assert (signature["changes"], signature["findings"][0]["id"]) == (None, "blind-signature")
    assert chainsieve.screen(path, node=chain.url)["changes"].to_list() == ["loses 250 LINK", None]
    assert "a node" in chainsieve.screen(path)["not_available"][0]


def test_another_chains_request_is_refused(cli, chain, alice, tmp_path):
    (tmp_path / "signed").write_text(alice.sign(BOB, 1, chainId=1))
    run = cli("screen", tmp_path / "signed", "--node", chain.url)
    assert (run.code, "for chain 1, not chain 31337" in run.err) == (2, True)
