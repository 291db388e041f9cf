import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from chainsieve.entities.categories import Category
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.public import PUBLIC_LISTS
from chainsieve.entities.store import AddressList, drop_entry, put_entry, remove_list, stored_list
from chainsieve.errors import InputError
from tests.explorer.fake import LocalServer, address

A, B, C = ("0x" + digit * 40 for digit in "abc")


def test_add_show_and_remove(cli, tmp_path):
    file = tmp_path / "scams_2025-03-01.txt"
    file.write_text(f"{A} # fake airdrop\n")
    assert cli("lists", "add", "Scams", file, "--kind", "block").code == 0
    assert cli("lists", "show", "--format", "json").rows == [
        {
            "name": "scams",
            "kind": "block",
            "addresses": 1,
            "date": "2025-03-01",
            "origin": file.name,
        }
        | {
            "category": None,
            "licence": None,
            "downloaded": None,
        }
    ]
    assert cli("lists", "show", "scams", "--format", "json").rows[0]["address"] == A
    hit = AddressLists.load().finding(A)
    assert hit.sentence == "on the block list scams (2025-03-01): fake airdrop"
    assert cli("lists", "add", "scams", file, "--kind", "allow").code == 2
    assert cli("lists", "add", "../scams", file, "--kind", "block").code == 2
    assert cli("lists", "remove", "scams").code == 0
    assert not AddressLists.load()
    assert cli("lists", "remove", "scams").code == 2


def test_an_address_may_be_on_many_lists_and_the_gravest_block_list_decides():
    lists = AddressLists(
        [
            AddressList.of("phishers", "block", [A]),
            AddressList.of("ofac", "block", [A]),
            AddressList.of("ok", "allow", [A, B]),
            AddressList.of("markets", "names", [A, C], Category.EXCHANGE),
        ]
    )
    assert [hit.evidence["category"] for hit in lists.findings(A)] == ["sanctions", "scam"]
    assert [lists.is_blocked(each) for each in (A, B, C)] == [True, False, False]
    assert [lists.is_allowed(each) for each in (A, B, C)] == [False, True, False]
    assert (lists.finding(C), lists.blocked) == (None, {A})
    for among in ([A, B, C], pl.Series([A, B, C] * 100)):
        assert lists.blocked_frame(among).rows() == [(A, "ofac", "sanctions", "markets")]
        assert lists.named_frame(among).rows() == [(C, "markets", "exchange", "markets", True)]


def test_built_in_names_go_by_chain_and_an_exports_tag_is_only_a_claim():
    usdc = "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48"
    lists = AddressLists().with_claims({A: "Binance 99", usdc: "Fake"})
    assert lists.name(usdc) == ("USDC", "token", "built-in", False)
    assert AddressLists().on_chain(8453).name(usdc) is None
    assert lists.names_of(pl.Series([A, B])).to_list() == ["Binance 99 (the export's tag)", None]
    assert not lists.name(A).is_service
    assert lists.named_frame([A]).is_empty()


def test_a_damaged_list_keeps_its_last_copy_and_freezes_no_other(home):
    put_entry("one", "block", A)
    put_entry("two", "block", B)
    lists = AddressLists.load()
    good = (home / "lists/one.json").read_bytes()
    (home / "lists/one.json").write_bytes(good[:20])
    put_entry("two", "block", C)
    lists = lists.refreshed()
    assert lists.blocked == {A, B, C}
    assert ["one.json is damaged" in problem for problem in lists.problems] == [True]
    (home / "lists/one.json").write_bytes(good)
    assert lists.refreshed().problems == ()


def test_a_vanished_folder_drops_nothing_but_a_removed_list_goes(home):
    put_entry("one", "block", A)
    lists = AddressLists.load()
    (home / "lists").rename(home / "away")
    lists = lists.refreshed()
    put_entry("two", "block", B)
    lists = lists.refreshed()
    put_entry("two", "block", C)
    lists = lists.refreshed()
    assert lists.blocked == {A, B, C}
    assert "vanished" in lists.problems[0]
    (home / "away/one.json").rename(home / "lists/one.json")
    lists = lists.refreshed()
    remove_list("one")
    remove_list("two")
    assert (lists.refreshed().blocked, lists.refreshed().problems) == (set(), ())


def test_edits_from_many_threads_all_land_and_are_noticed():
    before = AddressLists.load()
    assert before.refreshed() is before
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: put_entry("mine", "allow", address(n)), range(12)))
    assert drop_entry("mine", address(0))
    assert len(before.refreshed().lists[0].entries) == 11


def test_the_first_format_version_opens(home):
    (home / "lists").mkdir()
    stored = {"name": "x", "kind": "block", "date": "2027-01-01", "origin": "", "version": 1}
    (home / "lists/x.json").write_text(
        json.dumps(stored | {"entries": {A: ["a\0b", "2026-02-03"]}})
    )
    assert AddressLists.load().finding(A).sentence == "on the block list x (2026-02-03): a b"


@pytest.mark.parametrize(("content", "message"), [("{", "damaged"), ('{"version": 9}', "newer")])
def test_an_unreadable_list_is_never_taken_as_empty(home, content, message):
    (home / "lists").mkdir()
    (home / "lists/x.json").write_text(content)
    with pytest.raises(InputError, match=message):
        AddressLists.load()


class Mirror(LocalServer):
    def __init__(self):
        self.replies = {name: (200, f"{A}\n{B}\n{C}\n".encode()) for name in PUBLIC_LISTS}

    def answer(self, path, query, body):
        names = {f"/{public.path}": name for name, public in PUBLIC_LISTS.items()}
        return self.replies.get(names.get(path, path.rpartition("/")[2]), (404, b""))


@pytest.fixture
def mirror(monkeypatch):
    with Mirror() as server:
        monkeypatch.setenv("CHAINSIEVE_LISTS_MIRROR", server.origin)
        yield server


@pytest.mark.parametrize(
    "reply",
    [
        (404, b"404: Not Found"),
        (200, b""),
        (200, b"<html>Sign in to this network</html>"),
        (200, f"{A}\n{B}\n".encode(), {"content-length": "999"}),
        (200, f"{A}\n".encode()),
        (None, None),
    ],
)
def test_a_failed_update_keeps_the_old_copy(cli, mirror, reply):
    assert cli("lists", "update").code == 0
    mirror.replies |= {"ofac": reply, "mew": (200, [{"address": A}, {"address": address(1)}])}
    run = cli("lists", "update")
    assert run.code == 2
    assert "could not update ofac;" in run.err
    assert list(stored_list("ofac").entries) == [A, B, C]
    assert list(stored_list("mew").entries) == [A, address(1)]


def test_update_replaces_your_own_list_only_by_force(cli, mirror):
    put_entry("ofac", "block", address(1))
    assert cli("lists", "update", "ofac").code == 2
    assert cli("lists", "update", "ofac", "--force").code == 0
    assert len(stored_list("ofac").entries) == 3


def test_update_reads_every_ticker_and_records_the_datas_date_and_the_true_origin(cli, mirror):
    bitcoin, tron = "1BoatSLRHtKNngkdXEeobR76b53LETtpyT", "T" + "a" * 33
    mirror.replies |= {
        "sanctioned_addresses_USDT.txt": (200, f"{tron}\n{address(1)}\n".encode()),
        "sanctioned_addresses_XBT.txt": (200, bitcoin.encode()),
        "sanctioned_addresses_ARB.txt": (200, b""),
    }
    del mirror.replies["blocksec"]
    assert cli("lists", "update").code == 0
    assert set(stored_list("ofac").entries) == {A, B, C, address(1), bitcoin}
    forta = stored_list("forta")
    assert (forta.date, forta.licence, forta.category) == ("2023-01-26", "MIT", "scam")
    assert forta.origin.startswith(mirror.origin)
    assert stored_list("eth-labels").kind == "names"
    mirror.replies["sanctioned_addresses_USDT.txt"] = (500, b"")
    assert cli("lists", "update", "ofac").code == 2
    assert address(1) in stored_list("ofac").entries
