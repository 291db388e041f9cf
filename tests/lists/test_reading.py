import gzip
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chainsieve.entities.reading import read_list
from chainsieve.errors import InputError
from chainsieve.tables.files import Upload

A, B, BYSTANDER, TOKEN = ("0x" + digit * 40 for digit in "abcd")


def read(text, kind="block", **options):
    content = text if isinstance(text, bytes) else text.encode()
    return read_list("test", kind, Upload("file", content), **options)


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"\ufeff{A.upper()}\r\n\r\n  {B}  \r\n{A}\r\n",
        f"{A}\n{B}\n".encode("utf-16"),
        gzip.compress(f"{A}\n{B}\n".encode()),
        f"# from {BYSTANDER}, removed\n{A} # robbed {BYSTANDER}\n// {BYSTANDER}\n{B}//x\n",
        f"Our block list\n\naddress\n{A}\n{B}\n",
        f'{A},"stole from {BYSTANDER}, twice"\n{B},phishing\n',
        f"drainer,{A}\nphisher,{B}\n",
        f"# a comment, with {BYSTANDER}\nname;Address\nx;{A}\ny;{B}\n",
        f"#,address\n1,{A}\n2,{B}\n",
        f"victim,attacker,token\n{BYSTANDER},{A},{TOKEN}\n{BYSTANDER},{B},{TOKEN}\n",
        f"victim_address,scammer_address\n{BYSTANDER},{A}\n{BYSTANDER},{B}\n",
        f"address,comment\n{A},{BYSTANDER}\n{B},\n",
        f"address,hash\n{A},{BYSTANDER}{'0' * 24}\n{B},\n",
        json.dumps([A, B]),
        json.dumps([[A, "x"], [B, "y"]]),
        json.dumps([{"address": A, "comment": f"see {BYSTANDER}"}, {"address": B}], indent=1),
        json.dumps({A: {"name": "x", "funder": BYSTANDER}, B: "a note"}),
        json.dumps({"version": 2, "data": [{"wallet": A}, {"wallet": B}]}),
        json.dumps({"domains": ["example.com"], "address": [A, B]}),
        json.dumps({"blacklist": [A, B], "whitelist": [BYSTANDER]}),
        f'{{"address": "{A}"}}\n{{"address": "{B}"}}\n',
    ],
)
def test_only_the_entries_are_read(text):
    assert list(read(text).entries) == [A, B]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"from,to\n{A},{B}\n", "--column"),
        (f"victim\n{A}\n", "--column"),
        (f"victim,token\n{A},{TOKEN}\n", "--column"),
        (json.dumps({"victims": [A]}), "--column"),
        (f"{A},{B}\n", "row 1: more than one address"),
        ("", "no address"),
        ("<html>Not found</html>", "no address"),
        ("[]", "no column holds addresses"),
        (f'["{A}", "{B[:9]}', "not valid JSON"),
    ],
)
def test_an_unclear_file_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_column_and_a_label_can_be_chosen():
    text = f"from,to,label\n{A},{B},Exchange\n{A},{TOKEN},token\n"
    assert list(read(text, column="To", matching="exch").entries) == [B]
    assert list(read(f"{A},{B}\n", column="column_2").entries) == [B]
    assert list(read(json.dumps({"x": [A], "y": [B]}), column="y").entries) == [B]


def test_a_malformed_entry_is_named(caplog):
    assert list(read(f"{A}\n\n{B[:-1]}\n{B}\n").entries) == [A, B]
    assert "file, row 3" in caplog.text


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_binary_tables(tmp_path, suffix):
    frame = pl.DataFrame({"victim": [BYSTANDER], "address": [A], "reason": ["drainer"]})
    path = tmp_path / f"list.{suffix}"
    (frame.write_parquet if suffix == "parquet" else frame.write_excel)(path)
    assert read_list("x", "block", path).entries[A].note == "drainer"


@given(
    st.recursive(
        st.none() | st.integers() | st.sampled_from([A, "", "x"]),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from([B, "address", "note", ""]), inner, max_size=3)
        ),
    )
)
def test_any_json_gives_entries_or_a_clear_error(document):
    try:
        entries = read(json.dumps(document)).entries
    except InputError:
        return
    assert set(entries) <= {A, B}


@pytest.mark.parametrize(
    ("file", "count", "absent"),
    [
        ("ofac_eth_2025-12-04.txt", 77, None),
        ("mew_darklist.json", 629, None),
        ("scamsniffer_address.json", 2530, None),
        ("forta_phishing_scams.csv.xz", 6205, None),
        ("etherscan_account_labels.json.xz", 23288, None),
        ("poisoning_payments.csv", 798, ["addr", "intended_addr"]),
        ("poison_hunter_phishing_transfers_sample.csv", 129, ["victim", "similar_norm"]),
    ],
)
def test_public_files(data, file, count, absent):
    entries = read_list("x", "block", data / "lists" / file).entries
    assert len(entries) == count
    for column in absent or ():
        bystanders = read_list("x", "block", data / "lists" / file, column=column).entries
        assert not bystanders.keys() & entries.keys()


def test_accounts_labelled_as_fraud_stay_off_an_allow_list(data):
    labels = data / "lists/etherscan_account_labels.json.xz"
    allowed = read_list("x", "allow", labels).entries
    assert not allowed.keys() & read_list("x", "block", labels, matching=", blocked").entries.keys()
    assert len(allowed) > 19_000
