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
TORNADO = "0xd90e2f925da726b50c4ed8d0fb90ad053324f31b"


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
        f"{A}\n{B}\u200b\n",
        f"Alert: these addresses\n- {A}\n- {B}\n",
        f"1. {A}\n2. {B}\n",
        f"| Address | Note |\n|---|---|\n| `{A}` | thief |\n| `{B}` | thief |\n",
        f"name,link\nx,https://explorer.example/address/{A}\ny,eip155:1:{B}\n",
        f'name,addresses\nx,"{A}; {B}"\n',
        f'name,addresses\nx,{A}\ny,"{B}, {A}"\nz,"{TOKEN} robbed {BYSTANDER}"\n',
        f"tags:\n- address: {A}\n  lastmod: &d 2024-01-02\n- address: {B}\n  lastmod: *d\n",
        json.dumps([A, B]),
        json.dumps([[A, "x"], [B, "y"]]),
        json.dumps([{"address": A, "comment": f"see {BYSTANDER}"}, {"address": B}], indent=1),
        json.dumps({A: {"name": "x", "funder": BYSTANDER}, B: "a note"}),
        json.dumps({"version": 2, "data": [{"wallet": A}, {"wallet": B}]}),
        json.dumps({"domains": ["example.com"], "address": [A, B]}),
        json.dumps({"blacklist": [A, B], "whitelist": [BYSTANDER]}),
        f'{{"address": "{A}"}}\n{{"address": "{B}"}}\n',
        json.dumps({"name": "x", "addresses": [{"address": A}, {"address": B}], "urls": ["y"]}),
        json.dumps({"evil.example": [A], "worse.example": [B, A], "idle.example": []}),
        json.dumps({"result": {"ethereum": [A], "137": [{"address": B}]}}),
        json.dumps(
            [{"name": "x", "addresses": [A]}, {"name": "y", "addresses": [B]}, {"name": "z"}]
        ),
        json.dumps([{"scammer": {"address": a}, "victim": {"address": BYSTANDER}} for a in (A, B)]),
        json.dumps({"tokens": [{"address": TOKEN}], "accounts": [{"address": A}, {"address": B}]}),
        f"title: x\nlabel: y\ntags:\n- address: {A}\n- address: '{B}'\n  currency: ETH\n",
        f'1,"X",-0- ,"Digital Currency Address - ETH {A}; alt. '
        f'Digital Currency Address - USDT {B}."',
        f"address,note\n{A},Digital Currency Address - ETH {BYSTANDER}\n{B},\n",
        f'<sdnList xmlns="x"><sdnEntry><lastName>X</lastName><idList><id><idType>Digital Currency '
        f"Address - ETH</idType><idNumber>{A}</idNumber></id><id><idNumber>{B}</idNumber></id>"
        "<id><idNumber>T14553558</idNumber></id></idList></sdnEntry></sdnList>",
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
        (json.dumps({"victims": [{"address": A}]}), "--column"),
        (json.dumps({"whitelist": [A]}), "--column"),
        ("tags:\n- " + "- " * 50_000, "nested too deeply"),
        (f"x: &all [{A}]\ntags:\n- *all\n", "aliases"),
        (f"name,story\nx,was robbed at {A}\n", "no column holds addresses"),
        (f"{A},{B}\n", "row 1: more than one address"),
        ("", "no address"),
        ("<html>Not found</html>", "no address"),
        ("[]", "no column holds addresses"),
        (f'["{A}", "{B[:9]}', "not valid JSON"),
    ],
    ids=lambda text: text[:30],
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
        ("ofac_sdn.csv.xz", 184, None),
        ("graphsense_ofac.yaml", 539, None),
        ("revokecash_exploit.json", 1, None),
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


def test_a_directory_of_labels_gives_names_and_no_allow_list(data):
    labels = data / "lists/etherscan_account_labels.json.xz"
    forsage, tornado = "0x5acc84a3e955bdd76467d3348077d003f00ffb97", TORNADO
    with pytest.raises(InputError, match="--kind names"):
        read_list("x", "allow", labels)
    assert not {forsage, tornado} & read_list("x", "allow", labels, matching="o").entries.keys()
    names = read_list("x", "names", labels).entries
    assert (names[forsage].note, names[forsage].category) == ("Forsage.io", None)
    assert names[tornado].category == "mixer"


def test_an_allow_list_is_never_read_from_a_column_of_culprits():
    both = json.dumps({"blacklist": [A], "whitelist": [B]})
    assert list(read(both, "allow").entries) == [B]
    assert list(read(f"address,label\n{A},high-risk\n{B},partner\n", "allow").entries) == [B]


def test_bitcoin_addresses_keep_their_case_only_where_it_counts():
    base58, bech32 = (
        "1BoatSLRHtKNngkdXEeobR76b53LETtpyT",
        "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4",
    )
    assert list(read(f"{base58}\n{bech32.upper()}\n{A}").entries) == [base58, bech32, A]


def test_names_take_their_category_from_labels_and_wrongdoing_comes_first():
    text = (
        f"address,chainId,label,nameTag\n{A},1,dex,0x: Exchange Proxy\n"
        f"{B},1,bybit,Bybit Exploiter\n"
        f"{TOKEN},1,exchange,Some Market\n{TOKEN},1,blocked,Some Market\n"
        f"{BYSTANDER},56,dex,Other\n"
    )
    entries = read(text, "names").entries
    assert [(each.note, each.category) for each in entries.values()] == [
        ("0x: Exchange Proxy", "protocol"),
        ("Bybit Exploiter", "theft"),
        ("Some Market", None),
    ]


def test_a_list_is_dated_by_its_data_and_its_notes_are_plain_text():
    listed = read(json.dumps({"name": "a\0b;\nc", "date": "2024-01-02", "addresses": [A]}))
    assert (listed.date, listed.entries[A].note) == ("2024-01-02", "a b c")
    assert read(f"address,date\n{A},02.01.2024\n{B},15.03.2024\n").date == "2024-03-15"
    assert read(f"address,date\n{A},soon\n{B},2024-03-15\n").entries[B].date == "2024-03-15"


def test_etherscans_label_for_phishing_is_no_theft():
    entries = read(f"address,label\n{A},phish-hack\n{B},Bridge hack\n").entries
    assert [each.category for each in entries.values()] == ["scam", "theft"]


def test_an_address_with_a_list_of_reports_takes_the_first():
    text = json.dumps({"result": {A: [{"name": "evil.example", "category": "Phishing"}]}})
    assert read(text).entries[A].note == "evil.example, Phishing"


def test_the_treasurys_advanced_file_gives_its_date_and_each_partys_own_name():
    def alias(primary, *parts):
        names = "".join(f"<NamePartValue>{part}</NamePartValue>" for part in parts)
        return f'<Alias Primary="{primary}"><DocumentedName>{names}</DocumentedName></Alias>'

    listed = read(
        '<Sanctions xmlns="urn:x"><DateOfIssue CalendarTypeID="1"><Year>2024</Year><Month>3</Month>'
        "<Day>9</Day></DateOfIssue><FeatureType>Digital Currency Address - ETH</FeatureType>"
        f"<DistinctParty>{alias('false', 'OTHER')}{alias('true', 'EXAMPLE', 'GROUP')}"
        f"<VersionDetail>{A}</VersionDetail></DistinctParty></Sanctions>"
    )
    assert (listed.date, listed.entries[A].note) == ("2024-03-09", "EXAMPLE, GROUP")
