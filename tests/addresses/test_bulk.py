import csv
import hashlib
import io
import json

import polars as pl
import pytest

import chainsieve
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.addresses.scoring import account_rows
from chainsieve.entities.lists import AddressLists
from chainsieve.reports.rows import write_rows
from tests import synthetic as s
from tests.addresses.conftest import CASES

A, BINANCE = s.address("a"), "0x28c6c06298d514db089934071355e5743bf21d60"
CUSTOMER = "0xb6c45863875e34487ca3c155ed145efe12a74581"
BITCOIN = "1BoatSLRHtKNngkdXEeobR76b53LETtpyT"


def screen(cli, tmp_path, text, *options):
    (tmp_path / "in.csv").write_text(text)
    return cli("check", "--offline", "--addresses", tmp_path / "in.csv", *options)


def test_own_columns_pass_through_and_a_bad_row_is_reported_in_its_row(cli, tmp_path, sanctioned):
    text = f"id,Address,name\n007,{sanctioned.upper()},al\n"
    text += f"2,0x12,bo\n3,,cy\n4,{BINANCE},\n5,{sanctioned},\n"
    run = screen(cli, tmp_path, text, "--format", "csv", "--fail-on", "high")
    rows = list(csv.DictReader(io.StringIO(run.out)))
    assert list(rows[0]) == ["address", "verdict", "score", "reasons", "name", "id", "input_name"]
    assert [(row["id"], row["address"], row["verdict"], row["name"]) for row in rows] == [
        ("007", sanctioned, "high", ""),
        ("2", "0x12", "unknown", ""),
        ("3", "", "unknown", ""),
        ("4", BINANCE, "unknown", "Binance 14"),
        ("5", sanctioned, "high", ""),
    ]
    assert "no address" in rows[1]["reasons"]
    assert "on no block list (ofac)" in rows[3]["reasons"]
    assert run.code == 1
    assert "row 3" in run.err


@pytest.mark.parametrize(
    "text",
    [
        "{}\n{}\n",
        "Our customers\n\naddress\n{}\n# checked in May\n{}\n",
        "{},al\n{},bo\n",
        "address\n\u200e{}\nhttps://explorer.example/address/{}\n",
        "al,{}\nbo,{}\n",
        "customer;wallet\nal;{}\nbo;{}\n",
    ],
)
def test_address_files_as_people_write_them(cli, tmp_path, sanctioned, text):
    rows = screen(cli, tmp_path, text.format(sanctioned, A), "--format", "json").rows
    assert [(row["address"], row["verdict"]) for row in rows] == [
        (sanctioned, "high"),
        (A, "unknown"),
    ]


@pytest.mark.parametrize("first", ["0x12", "oops"])
def test_a_bad_first_line_is_not_dropped_in_silence(cli, tmp_path, sanctioned, first):
    rows = screen(cli, tmp_path, f"{first}\n{A}\n", "--format", "json").rows
    assert [row["address"] for row in rows] == [first, A]


def test_screening_against_no_list_is_refused(cli):
    run = cli("check", "--offline", A)
    assert run.code == 2
    assert "lists update" in run.err


def test_a_bitcoin_address_is_listed_in_its_own_case_only(cli, tmp_path):
    (tmp_path / "btc.txt").write_text(BITCOIN)
    assert cli("lists", "add", "ransom", tmp_path / "btc.txt", "--kind", "block").code == 0
    rows = chainsieve.check([BITCOIN, BITCOIN.replace("B", "b")], offline=True)
    assert rows["verdict"].to_list() == ["high", "unknown"]


def test_score_answers_a_data_frame_in_its_order_with_its_columns(sanctioned):
    asked = pl.DataFrame({"customer_id": [7, 8, 9], "address": [A, "nope", CUSTOMER]})
    rows = chainsieve.score(CASES / "ofac_direct.csv", addresses=asked)
    assert rows.select("customer_id", "verdict").rows() == [
        (7, "unknown"),
        (8, "unknown"),
        (9, "high"),
    ]


def test_every_output_says_what_was_checked(cli, tmp_path, sanctioned):
    export = CASES / "ofac_direct.csv"
    run = cli("score", export, "--format", "json")
    checked = run.rows[0]["checked"]
    assert list(checked["lists"]) == ["ofac"]
    assert "token transfers" in checked["unavailable"]
    model = checked["models"]["accounts"]
    assert model in run.err
    cli("score", export, "-o", tmp_path / "out.csv")
    record = json.loads((tmp_path / "out.csv.provenance").read_text())
    assert record["sha256"] == hashlib.sha256((tmp_path / "out.csv").read_bytes()).hexdigest()
    assert (record["version"], record["time"][:4]) == (chainsieve.__version__, checked["date"][:4])
    cli("score", export, "-o", tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text()
    assert model in page
    assert f"ofac (block, {checked['lists']['ofac']})" in page
    unlisted = cli("score", export, "--no-lists", "--format", "json").rows[0]
    assert "block lists" in unlisted["checked"]["unavailable"]


def test_json_with_findings_of_every_shape_still_reads_as_one_table(cli, tmp_path, sanctioned):
    drained = [
        s.token(BINANCE, A, 10**10, 0),
        s.pay(A, s.USDT, 0, 9),
        s.token(A, sanctioned, 10**10, 60),
    ]
    drained.append(s.pay(sanctioned, s.USDT, 0, 60)._replace(hash=drained[-1].hash))
    history = s.history([*drained, *(t for n in range(6) for t in s.phishing(s.address(n), n))])
    rows = account_rows(history, None, AccountScorer(), AddressLists.load(), detailed=True)
    written = io.BytesIO()
    write_rows([rows], written, "json")
    read = pl.read_json(written.getvalue(), infer_schema_length=None)
    assert read["reasons"].equals(rows["reasons"])
    assert "drained" in read["findings"].explode().struct["id"]


def test_a_damaged_list_stops_the_command(cli, home, sanctioned):
    (home / "lists/other.json").write_text("")
    assert cli("score", CASES / "ofac_direct.csv").code == 2
    assert cli("check", "--offline", A).code == 2
