import json

import chainsieve
from chainsieve.contracts.samples import sample
from chainsieve.entities.store import AddressList, save_list
from tests.explorer.fake import address

OWNER = address(0xA11CE)


def collect_and_sweep(server, owner=OWNER):
    for victim in range(30):
        server.add(address(100 + victim), owner, (victim + 3) * 10**17, block=victim * 40)
    server.add(owner, address(9), 52 * 10**18, block=1300)


def test_check_agrees_with_scoring_the_saved_reply(server, cli, tmp_path):
    collect_and_sweep(server)
    for action in ("txlist", "txlistinternal", "tokentx"):
        query = {"action": action, "address": OWNER, "startblock": 0, "endblock": 10**9}
        _, reply = server._list(query | {"page": 1, "offset": 1000})
        (tmp_path / f"{action}.json").write_text(json.dumps(reply))
    (row,) = cli("check", OWNER.upper(), OWNER, "--format", "json").rows
    (saved,) = cli("score", tmp_path, "--format", "json").rows
    assert (row["address"], row["verdict"]) == (OWNER, saved["verdict"])
    assert abs(row["score"] - saved["score"]) < 1e-4
    assert chainsieve.check(OWNER).row(0) == tuple(row.values())[:5]


def test_a_contract_gets_the_ponzi_verdict(server, cli):
    server.code[OWNER] = sample("doubler").runtime
    (row,) = cli("check", OWNER, "--format", "json").rows
    assert row["verdict"] in ("elevated", "high")
    assert "Ponzi" in row["reasons"]
    assert cli("check", OWNER, "--fail-on", "elevated").code == 1


def test_a_wallet_that_delegates_to_a_listed_address(server, cli):
    save_list(AddressList.of("drainers", "block", [address(7)]))
    server.code[OWNER] = bytes.fromhex("ef0100" + address(7)[2:])
    (row,) = cli("check", OWNER, "--format", "json").rows
    assert row["verdict"] == "high"
    assert "EIP-7702" in row["reasons"]


def test_a_failed_look_up_is_unknown_and_spares_the_others(server, cli):
    collect_and_sweep(server)
    save_list(AddressList.of("scams", "block", [address(6)]))
    server.script += [(500, b"")] * 12
    failed, listed, fine = cli("check", address(5), address(6), OWNER, "--format", "json").rows
    assert (failed["verdict"], failed["score"]) == ("unknown", None)
    assert "could not be fetched" in failed["reasons"]
    assert listed["verdict"] == "high"
    assert fine["score"] is not None


def test_an_explorer_that_is_down_is_given_up_on(server, cli):
    server.script += [(500, b"")] * 100
    rows = cli("check", *map(address, range(1, 11)), "--format", "json").rows
    assert [row["verdict"] for row in rows] == ["unknown"] * 10
    assert len(server.requests) == 18


def test_unfetched_code_is_said_of_what_may_be_a_contract(server, cli):
    server.script += [None] * 3 + [(404, b"")]
    (row,) = cli("check", OWNER, "--format", "json").rows
    assert "the code could not be fetched" in row["reasons"]


def test_a_bad_key_or_address_stops_the_command(server, cli):
    assert cli("check", OWNER, "0x123").code == 2
    assert not server.requests
    server.key = "another"
    run = cli("check", OWNER)
    assert (run.code, run.out) == (2, "")
    assert "Invalid API Key" in run.err


def test_another_chain_is_said_to_be_untrained(server, cli):
    (row,) = cli("check", OWNER, "--chain-id", 137, "--format", "json").rows
    assert "trained on mainnet, not on polygon" in row["reasons"]
    assert "137" in server.requests[0].values()


def test_the_report_shows_the_fetched_history(server, cli, tmp_path):
    collect_and_sweep(server)
    (tmp_path / "addresses.txt").write_text(f"{OWNER}\n{address(9)}\n")
    run = cli("check", "--addresses", tmp_path / "addresses.txt", "-o", tmp_path / "report.html")
    assert run.code == 0
    assert "sent 52<" in (tmp_path / "report.html").read_text()


def test_exposure_is_followed_through_a_counterparty_and_a_failure_there_is_not_low(server, cli):
    thief, mule = address(0xBAD), address(0x111E)
    save_list(AddressList.of("ofac", "block", [thief]))
    for month in range(6):
        server.add(address(1), OWNER, 10**18 + month * 1234567, block=month * 200_000)
        server.add(OWNER, address(month + 2), 10**17, block=month * 200_000 + 90_000)
    server.add(thief, mule, 301 * 10**18, block=2_000_000)
    server.add(mule, OWNER, 300 * 10**18, block=2_000_100)
    check = "check", OWNER, "--no-cache", "--format", "json"
    (row,) = cli(*check).rows
    assert row["verdict"] in ("elevated", "high")
    assert thief in row["reasons"]
    assert cli(*check, "--counterparties", 0).rows[0]["verdict"] == "low"
    server.script += [None] * 3 + [(500, b"")] * 6
    (row,) = cli(*check).rows
    assert row["verdict"] == "unknown"
    assert "counterparty could not be fetched" in row["reasons"]
