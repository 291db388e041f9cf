"""The same synthetic transfers must read alike in every layout and container."""

import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from xopen import xopen

import chainsieve
from chainsieve.chain.tokens import TRANSFER_TOPIC
from chainsieve.sources.exports import read_history
from chainsieve.sources.transfers import Kind, transfers_frame
from chainsieve.tables.files import Upload
from tests import synthetic as s

OWNER, OTHER = s.address("owner"), s.address("other")
TRANSFERS = [
    s.pay(OTHER, OWNER, "1234.5", 0),
    s.pay(OWNER, s.address("shop"), "0.000000000000000003", 14 * s.DAY),
    s.pay(OWNER, s.address("dapp"), 0, 15 * s.DAY),
    s.pay(OWNER, s.address("dapp"), "2.25", 16 * s.DAY, failed=True),
    s.pay(s.address("friend"), OWNER, "123.456789012345678901", 17 * s.DAY),
]
COLUMNS = ["hash", "time", "kind", "from", "to", "value", "decimals", "asset", "failed", "call"]
EXPECTED = transfers_frame(TRANSFERS).select(COLUMNS).rows()
ETHERSCAN = s.as_csv(s.etherscan_rows(TRANSFERS, OWNER))


def read(*sources):
    uploads = [Upload("export", x.encode()) if isinstance(x, str) else x for x in sources]
    return read_history(uploads)


def rows(*sources):
    return read(*sources).transfers.sort("time").select(COLUMNS).rows()


def parquet(frame):
    content = io.BytesIO()
    frame.write_parquet(content)
    return Upload("export", content.getvalue())


def cryo(binary):
    frame = pl.DataFrame(s.etl_rows(TRANSFERS)).select(
        "block_number",
        "from_address",
        "to_address",
        "input",
        transaction_hash="hash",
        timestamp="block_timestamp",
        success=pl.col("receipt_status") == 1,
        value_binary=pl.Series([f"0x{int(t.value):064x}" for t in TRANSFERS]),
    )
    decoded = pl.col(pl.String).str.slice(2).str.decode("hex")
    return parquet(frame.with_columns(decoded) if binary else frame)


def rpc_blocks():
    lines = []
    for t in TRANSFERS:
        call = {"from": t.sender, "to": t.recipient, "value": hex(int(t.value)), "gas": "0x5208"}
        call |= {"hash": t.hash, "nonce": "0x0", "input": "0x12345678" if t.call else "0x"}
        receipt = {"transactionHash": t.hash, "from": t.sender, "cumulativeGasUsed": "0x1"}
        receipt |= {"status": hex(not t.failed), "logs": []}
        block = {"number": hex(t.block), "timestamp": hex(t.time), "transactions": [call]}
        lines.append(json.dumps({"block": block, "receipts": [receipt]}))
    return "\n".join(lines)


def page_export():
    return s.as_csv(
        {
            "Transaction Hash": t.hash,
            "Status": "Error in Main Txn : Reverted" if t.failed else "Success",
            "Method": "Execute" if t.call else "Transfer",
            "Blockno": t.block,
            "DateTime (UTC)": s.date(t),
            "From": t.sender.upper(),
            "To": t.recipient,
            "Amount": "3 wei" if t.value == "3" else f"{Decimal(s.whole(t)):,f} ETH",
            "Txn Fee": "0.0001",
        }
        for t in TRANSFERS
    )


def blockscout_csv():
    return s.as_csv(
        {
            "TxHash": t.hash,
            "BlockNumber": t.block,
            "UnixTimestamp": s.date(t) + ".000000Z",
            "FromAddress": t.sender,
            "ToAddress": t.recipient,
            "Type": "IN" if t.recipient == OWNER else "OUT",
            "Value": t.value,
            "Fee": 1,
            "Status": "error" if t.failed else "ok",
            "ErrCode": "",
            "MethodName": "execute" if t.call else "",
        }
        for t in TRANSFERS
    )


def bigquery_rows():
    dated = zip(s.etl_rows(TRANSFERS), TRANSFERS, strict=True)
    return [row | {"block_timestamp": s.date(t) + " UTC"} for row, t in dated]


def exact_json_lines():
    return "\n".join(
        json.dumps(row | {"value": int(row["value"])}) for row in s.etl_rows(TRANSFERS)
    )


def bigquery_parquet():
    frame = pl.DataFrame(s.etl_rows(TRANSFERS))
    times = pl.from_epoch("block_timestamp").dt.replace_time_zone("UTC")
    return parquet(frame.with_columns(times, pl.col("value").cast(pl.Decimal(38, 9))))


LAYOUTS = {
    "etherscan": lambda: ETHERSCAN,
    "etherscan page": page_export,
    "api reply": lambda: s.api_reply(s.api_rows(TRANSFERS)),
    "api rows, indented": lambda: json.dumps(s.api_rows(TRANSFERS), indent=2),
    "blockscout": blockscout_csv,
    "ethereum-etl": lambda: s.as_csv(s.etl_rows(TRANSFERS)),
    "ethereum-etl lines": exact_json_lines,
    "bigquery": lambda: s.as_csv(bigquery_rows()),
    "bigquery parquet": bigquery_parquet,
    "cryo binary": lambda: cryo(binary=True),
    "cryo hex": lambda: cryo(binary=False),
    "rpc": rpc_blocks,
    "polars": lambda: pl.DataFrame(s.etl_rows(TRANSFERS)),
    "pandas": lambda: pd.read_csv(io.StringIO(s.as_csv(s.etl_rows(TRANSFERS)))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_exact_transfers_and_their_owner(layout):
    assert rows(LAYOUTS[layout]()) == EXPECTED
    assert read(LAYOUTS[layout]()).owners == (OWNER,)


def test_all_layouts_together_count_each_transfer_once():
    assert rows(*(make() for make in LAYOUTS.values())) == EXPECTED


def test_the_output_of_history_reads_back_unchanged():
    tokens = s.api_reply(s.api_rows(TWINS[:2]))
    texts = (ETHERSCAN, tokens, logs([s.token(OWNER, OTHER, 5, 0)]))
    printed = chainsieve.history([Upload("export", text.encode()) for text in texts])
    assert chainsieve.history(Upload("again", printed.write_csv().encode())).equals(printed)


def _european(record):
    return {k: str(v).replace(".", ",") if "Value" in k else v for k, v in record.items()}


RESAVED = {
    "semicolons and decimal commas": s.as_csv(
        map(_european, s.etherscan_rows(TRANSFERS, OWNER)), delimiter=";"
    ).encode(),
    "utf-16 tabs": ETHERSCAN.replace(",", "\t").encode("utf-16"),
    "bom and crlf": ETHERSCAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "title": f"My wallet\nExported,today\n\n{ETHERSCAN}".encode(),
    "empty rows": ETHERSCAN.replace("\n", "\n\n,,,,\n").encode(),
    "upper case": ETHERSCAN.upper().encode(),
    "one field too many": ETHERSCAN.replace("Transfer\n", "Transfer,\n").encode(),
    "a NUL": ETHERSCAN.replace("Reverted", "Reverted\0").encode(),
    "gzip": gzip.compress(ETHERSCAN.encode()),
    "bzip2": bz2.compress(ETHERSCAN.encode()),
    "xz": lzma.compress(ETHERSCAN.encode()),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_export_reads_like_the_clean_one(form):
    assert rows(Upload("export", RESAVED[form])) == EXPECTED


def test_a_workbook_with_number_and_date_cells(tmp_path):
    transfers = s.phishing(OWNER)
    frame = pl.read_csv(s.as_csv(s.etherscan_rows(transfers, OWNER)).encode(), try_parse_dates=True)
    frame.drop("UnixTimestamp").write_excel(tmp_path / "export.xlsx", position="A3")
    assert rows(tmp_path / "export.xlsx") == transfers_frame(transfers).select(COLUMNS).rows()


def test_folders_globs_archives_and_standard_input(tmp_path, monkeypatch):
    folder = tmp_path / "exports [2]"
    (folder / "deeper").mkdir(parents=True)
    (folder / "a.CSV").write_text(s.as_csv(s.etherscan_rows(TRANSFERS[:3], OWNER)))
    with xopen(folder / "deeper" / "b.json.zst", "w") as file:
        file.write(s.api_reply(s.api_rows(TRANSFERS[2:])))
    (folder / "labels.csv").write_text(f"address,label\n{OWNER},0\n")
    (folder / "README.md").write_text("notes")
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("export.csv", ETHERSCAN)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(ETHERSCAN.encode())))
    for source in (folder, tmp_path / "*.zip", "-"):
        assert read_history(source).transfers.sort("time").select(COLUMNS).rows() == EXPECTED


def test_small_batches_change_nothing(monkeypatch):
    monkeypatch.setattr("chainsieve.tables.delimited.BATCH_CHARACTERS", 700)
    monkeypatch.setattr("chainsieve.tables.reading.BATCH_CHARACTERS", 700)
    monkeypatch.setattr("chainsieve.tables.reading.BATCH_ROWS", 2)
    assert rows(ETHERSCAN.replace("Reverted", '"two\nlines"')) == EXPECTED
    assert rows(exact_json_lines()) == rows(cryo(binary=True)) == EXPECTED


TWINS = [s.token(OTHER, OWNER, 2_500_000, 0)] * 2 + [s.token(OTHER, OWNER, 7, 0)]
TWINS = [twin._replace(hash=TWINS[0].hash) for twin in TWINS]


def logs(transfers, first_index=0):
    return s.as_csv(
        {
            "log_index": index,
            "transaction_hash": t.hash,
            "block_number": t.block,
            "address": t.asset,
            "data": f"0x{int(t.value):064x}",
            "topics": f"{TRANSFER_TOPIC},0x{t.sender[2:]:0>64},0x{t.recipient[2:]:0>64}",
        }
        for index, t in enumerate(transfers, first_index)
    )


def amounts(*texts):
    table = chainsieve.history([Upload("export", text.encode()) for text in texts])
    return sorted(table.select("amount", "unit").rows())


def test_equal_transfers_in_one_transaction_stay_two_across_overlapping_files():
    download, reply = s.as_csv(s.etherscan_token_rows(TWINS)), s.api_reply(s.api_rows(TWINS))
    expected = [("0.000007", "whole"), ("2.5", "whole"), ("2.5", "whole")]
    assert amounts(download) == amounts(download, download) == expected
    assert amounts(logs(TWINS), reply, download, s.api_reply(s.api_rows(TWINS[1:]))) == expected


def test_log_indexes_tell_twins_in_two_files_apart_and_base_units_stay_base():
    one = [TWINS[0]._replace(asset=s.address("unknown token"))]
    assert amounts(logs(one), logs(one, 1), logs(one)) == [("2500000", "base")] * 2


def test_a_well_known_token_of_the_chain_has_its_decimals():
    usdc = logs([TWINS[0]._replace(asset="0x833589fcd6edb6e08f4c7c32d4f71b54bda02913")])
    for chain, amount in (("base", "2.5"), ("ethereum", "2500000")):
        assert chainsieve.history(Upload("logs", usdc.encode()), chain=chain)[0, "amount"] == amount


def test_a_spreadsheets_rounding_makes_no_second_transfer():
    exact = [s.token(OTHER, OWNER, 9_999_999_999_999_999_876, 0, decimals=18)]
    rounded = s.as_csv([s.etherscan_token_rows(exact)[0] | {"TokenValue": "10"}])
    assert amounts(rounded, s.api_reply(s.api_rows(exact))) == [("9.999999999999999876", "whole")]


def test_a_failed_transaction_moves_nothing_but_an_inner_error_does():
    assert ("2.25", "whole") not in amounts(ETHERSCAN)
    assert ("2.25", "whole") in amounts(ETHERSCAN.replace("Error(0)", "Error(1)"))


def test_traces_pay_nothing_by_delegatecall_or_inside_a_reverted_call():
    calls = [("", "call", ""), ("0", "delegatecall", ""), ("1", "call", "Reverted")]
    calls += [("1_0", "call", ""), ("10", "call", "")]
    traces = s.as_csv(
        {
            "transaction_hash": TRANSFERS[0].hash,
            "block_number": 1,
            "action_from": OWNER,
            "action_to": OTHER,
            "action_value": s.ETHER,
            "action_call_type": call_type,
            "trace_address": path,
            "error": error,
        }
        for path, call_type, error in calls
    )
    table = chainsieve.history(Upload("traces", traces.encode()))
    assert table["amount"].to_list() == ["1", "0", "0", "0", "1"]
    assert table["kind"].to_list() == ["normal", *["internal"] * 4]


def test_the_direction_columns_name_the_owner_of_a_two_party_history():
    assert read(s.as_csv(s.etherscan_rows(TRANSFERS[:1], OWNER))).owners == (OWNER,)


def test_a_token_file_is_supplied_only_for_its_own_account():
    second = s.address("second")
    found = read(
        ETHERSCAN,
        s.as_csv(s.etherscan_token_rows(TWINS)),
        s.as_csv(s.etherscan_rows(s.wallet(second), second)),
    )
    assert found.owners == (OWNER, second)
    assert found.lacking[Kind.TOKEN] == {second}


def test_an_empty_list_is_supplied_and_a_missing_one_is_not():
    empty = '{"status": "0", "message": "No token transfers found", "result": []}'
    assert read(ETHERSCAN).supplied == {Kind.NORMAL}
    assert read(ETHERSCAN, empty).supplied == {Kind.NORMAL, Kind.TOKEN}


def test_another_chain_is_noted():
    assert "not from mainnet" in read(ETHERSCAN.replace("(ETH)", "(BNB)")).notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ETHERSCAN.replace(s.address("shop"), "0x12"), "row 3: To is '0x12', not an address"),
        (ETHERSCAN.replace("2.25", "lots"), r"row 5: Value_OUT\(ETH\) is 'lots', not a number"),
        (ETHERSCAN.replace("2.25", "-2"), "row 5: .* cannot be negative"),
        (ETHERSCAN.replace("2.25", "1e200"), "row 5: .* beyond 256 bits"),
        ("\n\n" + ETHERSCAN.replace("Error(0)", "Maybe"), "row 7: Status is 'Maybe'"),
        (ETHERSCAN[:-30], "row 6: .* cut off"),
        (ETHERSCAN.replace("Execute", "Execute,more"), "row 4: more fields than the header's 12"),
        (ETHERSCAN + "Total,,,,,,,3,4,,,\n", "row 7: Transaction Hash is 'Total'"),
        (s.as_csv([s.etl_rows(TRANSFERS)[0] | {"value": "0.5"}]), "row 2: .* counts in wei"),
        (f"from,to,value\n{OWNER},{OTHER},5\n", "unit of its amounts is unknown"),
        ('{"status":"0","message":"NOTOK","result":"Invalid API Key"}', "error, not a history"),
        ('{"jsonrpc":"2.0","id":1,"result":null}', "holds no data"),
        ('{"number":"0x1","transactions":["0xab"]}', "only hashes"),
        (exact_json_lines()[:-9], "row 5: not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("", "the file is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unreadable_file_is_named_with_its_row_and_cause(text, message):
    with pytest.raises(chainsieve.InputError, match=f"^export.*{message}"):
        read(text)


@pytest.mark.parametrize("name", ["gzip", "bzip2", "xz"])
def test_a_cut_off_archive_is_an_error(name):
    with pytest.raises(chainsieve.InputError, match="cannot be read"):
        read(Upload("export", RESAVED[name][:-20]))
