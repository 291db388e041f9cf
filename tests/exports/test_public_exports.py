"""Real exports. Expected figures are worked out here with the standard library alone."""

import csv
import json
from decimal import Decimal

import polars as pl
import pytest

import chainsieve
from chainsieve.sources.block_times import estimate_times
from chainsieve.sources.exports import read_history

OWNERS = {
    "etherscan_csv/2023_normal.csv": "0x08d3f2",
    "etherscan_csv/2024_normal_0x003dc.csv": "0x003dc3",
    "etherscan_csv/2024_internal_0x003dc.csv": "0x003dc3",
    "etherscan_csv/2024_token_0x003dc.csv": "0x003dc3",
    "etherscan_csv/2025_token_script_written.csv": "0x9718ba",
    "etherscan_csv/2026_page_export_normal.csv": "0x8ad599",
    "etherscan_api/v2_txlist.json": "0xa1e438",
    "etherscan_api/v2_tokentx.json": "0xb8553d",
    "blockscout_api/txlist.json": "0xc37b40",
    "blockscout_api/txlistinternal.json": "0x3c69bc",
    "blockscout_csv/2025_transactions_lisk_chain.csv": "0xf18485",
}


def records(path):
    text = path.read_text(encoding="utf-8-sig")
    return json.loads(text)["result"] if text[0] == "{" else list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize("name", OWNERS)
def test_an_account_export_keeps_every_row_and_scores_its_owner(data, cli, name):
    path = data / "formats" / name
    assert chainsieve.history(path).height == len(records(path))
    [row] = cli("score", path, "--format", "json").rows
    assert row["address"].startswith(OWNERS[name])
    assert row["verdict"] in ("low", "unknown")
    assert row["reasons"]


def test_every_file_is_scored_unless_it_is_an_error_reply(data, cli):
    for path in sorted((data / "formats").glob("*/*")):
        run = cli("score", path, "--format", "csv")
        assert run.code == (2 if path.name.startswith("error") else 0), (path, run.err)


def test_ether_adds_up_exactly(data):
    path = data / "formats/etherscan_csv/2024_normal_0x003dc.csv"
    moved = [row for row in records(path) if row["Status"] != "Error(0)"]
    expected = sum(Decimal(row["Value_IN(ETH)"]) + Decimal(row["Value_OUT(ETH)"]) for row in moved)
    assert sum(map(Decimal, chainsieve.history(path)["amount"])) == expected


def test_logs_and_token_transfers_of_the_same_blocks_agree(data):
    folder = data / "formats/ethereum_etl"
    files = [folder / "stream_logs.json", folder / "stream_token_transfers.json"]
    assert [chainsieve.history(source).height for source in (*files, files)] == [291] * 3


def test_receipts_in_another_file_give_outcomes_and_tokens(data):
    table = chainsieve.history(data / "formats/json_rpc")
    receipts = records(data / "formats/json_rpc/eth_getBlockReceipts_19433902.json")
    failed = {receipt["transactionHash"] for receipt in receipts if receipt["status"] == "0x0"}
    assert set(table.filter("failed")["hash"]) == failed != set()
    assert table["kind"].value_counts().sort("kind").rows() == [("normal", 171), ("token", 130)]
    assert table["time"].n_unique() == 1


def test_times_estimated_from_blocks_are_within_days(data):
    transfers = read_history(data / "histories/xblock2019").transfers
    estimates = estimate_times(transfers.with_columns(time=pl.lit(None, pl.Int64)))
    assert abs(estimates - transfers["time"].to_numpy()).max() < 10 * 86_400
