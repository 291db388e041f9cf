"""Bytecode as people have it, and the `contract` command."""

import gzip
import json

import polars as pl
import pytest

import chainsieve
from chainsieve.contracts.artifacts import parse_hex
from tests.chain.support import ETHER, address
from tests.contracts.compiled import code

RUNTIME, CREATION = code("Doubler").hex(), code("Doubler", form="creation").hex()
WRAPPED = "\r\n".join(RUNTIME[start : start + 64] for start in range(0, len(RUNTIME), 64))
SOLC = {"evm": {"bytecode": {"object": CREATION}, "deployedBytecode": {"object": RUNTIME}}}

FILES = {
    "plain.hex": RUNTIME,
    "prefixed.txt": f"\ufeff 0X{CREATION.upper()}\n\n",
    "wrapped.hex": WRAPPED,
    "utf16.hex": RUNTIME.encode("utf-16"),
    "raw.bin": code("Doubler"),
    "packed.hex.gz": gzip.compress(RUNTIME.encode()),
    "hardhat.json": json.dumps({"bytecode": f"0x{CREATION}", "deployedBytecode": f"0x{RUNTIME}"}),
    "foundry.json": json.dumps(SOLC["evm"], indent=2),
    "standard.json": json.dumps({"contracts": {"a.sol": {"Doubler": SOLC}}}),
    "combined.json": json.dumps({"contracts": {"a.sol:Doubler": {"bin": CREATION}}}),
    "listing.txt": f"\n======= a.sol:Doubler =======\nBinary:\n{CREATION}\n",
    "reply.json": json.dumps({"jsonrpc": "2.0", "id": 1, "result": f"0x{RUNTIME}"}),
    "table.csv": f"My contracts\n\nName;Byte Code\nDoubler;0x{RUNTIME}\n",
    "padded.csv": f"name,bytecode\nDoubler\x00,0x{RUNTIME}\n",
    "fenced.csv": f"```csv\nname,bytecode\nDoubler,0x{RUNTIME}\n```\n",
    "fenced.hex": f"```\n0x{RUNTIME}\n```\n",
    "fenced cell.csv": f'name,bytecode\nDoubler,"```hex\n0x{RUNTIME}\n```"\n',
    "rows.jsonl": json.dumps({"address": address("a"), "bytecode": RUNTIME}) + "\n",
}


def write(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_result(name, tmp_path):
    expected = chainsieve.contract(code("Doubler")).drop("source")
    assert chainsieve.contract(write(tmp_path, name, FILES[name])).drop("source").equals(expected)


def test_a_build_folder_skips_what_holds_no_code(cli, tmp_path):
    write(tmp_path, "Doubler.json", FILES["hardhat.json"])
    write(tmp_path, "Escrow.hex", code("Escrow").hex())
    write(tmp_path, "Interface.json", '{"bytecode": "0x"}')
    write(tmp_path, "README.md", "# Notes")
    run = cli("contract", tmp_path, "--format", "json")
    assert list(run.rows[0])[:5] == ["source", "verdict", "score", "reasons", "kind"]
    assert [row["verdict"] for row in run.rows] == ["high", "low"]
    assert "skipped 2 files" in run.err
    assert cli("contract", tmp_path, "--fail-on", "high").code == 1


def test_an_unlinked_library_stands_for_an_address():
    assert parse_hex(f"73__${'a' * 34}$__00") == b"\x73" + b"\xff" * 20 + b"\0"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RUNTIME[:-1], "odd number of hex digits"),
        (RUNTIME[:90] + "zz", "'z' after 90 digits"),
        (f"name,bytecode\na,{RUNTIME}\nb,0x6g\n", "row 3"),
        ('{"abi": []}', "no bytecode field"),
        (address("a"), "holds addresses"),
        ("", "is empty"),
        ("name,bytecode\n", "is empty"),
        ("a,b\n1,2\n", "neither hex nor a table with a bytecode column"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_input_names_its_cause(content, cause, cli, tmp_path):
    run = cli("contract", write(tmp_path, "code.txt", content))
    assert (run.code, cause in run.err, "code.txt" in run.err) == (2, True, True), run.err


@pytest.fixture
def scheme(tmp_path):
    """Arguments for a doubler in which the first of three investors was paid."""
    contract = address("scheme")

    def reply(name, payments, **extra):
        rows = [
            {"hash": f"0x{n:064x}", "blockNumber": str(n), "timeStamp": str(1_600_000_000 + n)}
            | {"from": sender, "to": payee, "value": str(ether * ETHER), "isError": "0"}
            | extra
            for n, sender, payee, ether in payments
        ]
        return write(tmp_path, name, json.dumps({"status": "1", "message": "OK", "result": rows}))

    deposits = [(n, address(f"investor {n}"), contract, 1) for n in (1, 2, 3)]
    normal = reply("normal.json", deposits, nonce="0", input="0x", txreceipt_status="1")
    payouts = [(3, contract, address("investor 1"), 2)]
    internal = reply("internal.json", payouts, type="call", traceId="0", errCode="")
    return (
        write(tmp_path, "code.hex", RUNTIME),
        "--transactions",
        normal,
        "--transactions",
        internal,
    )


def test_account_features_come_from_normal_and_internal_transactions(cli, scheme):
    (row,) = cli("contract", *scheme, "--features", "--format", "json").rows
    expected = {"investors": 3, "payees": 1, "ether_kept": 1, "known_rate": 1, "gain_rate": 1 / 3}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert row["CALL"] == 2
    assert "internal transactions" in cli("contract", *scheme[:3], "--features").err


def test_the_report_shows_who_gained_and_who_lost(cli, scheme, tmp_path):
    assert cli("contract", *scheme, "--output", tmp_path / "report.html").code == 0
    gained, lost = (tmp_path / "report.html").read_text().split("Who gained")[1].split("Who lost")
    assert address("investor 1") in gained and address("investor 1") not in lost
    assert address("investor 3") in lost and address("investor 3") not in gained


def test_a_frame_keeps_its_rows_and_their_order():
    frame = pl.DataFrame({"name": list("abc"), "bytecode": [code("Escrow"), None, code("Doubler")]})
    rows = chainsieve.contract(frame).select("source", "verdict").rows()
    assert rows == [("a", "low"), ("b", "unknown"), ("c", "high")]
