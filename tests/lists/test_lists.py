import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from chainsieve.entities.lists import AddressList, AddressLists
from chainsieve.entities.store import drop_entry, put_entry, stored_list
from chainsieve.entities.update import PUBLIC_LISTS
from chainsieve.errors import InputError
from chainsieve.findings import Assessment, Verdict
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
    ]
    assert cli("lists", "show", "scams", "--format", "json").rows[0]["address"] == A
    hit = AddressLists.load().finding(A)
    assert hit.sentence == "on the block list scams (2025-03-01): fake airdrop"
    assert cli("lists", "add", "scams", file, "--kind", "allow").code == 2
    assert cli("lists", "add", "../scams", file, "--kind", "block").code == 2
    assert cli("lists", "remove", "scams").code == 0
    assert not AddressLists.load()
    assert cli("lists", "remove", "scams").code == 2


def test_a_hit_sets_the_verdict_and_a_block_list_wins():
    lists = AddressLists(
        [AddressList.of("bad", "block", [A]), AddressList.of("ok", "allow", [A, B])]
    )
    rows = pl.DataFrame(
        {
            "address": [A.upper(), B, C],
            "verdict": ["unknown", "high", "elevated"],
            "reasons": ["", "swept", "bursts"],
        }
    )
    applied = lists.apply(rows)
    assert applied["verdict"].to_list() == ["high", "low", "elevated"]
    assert applied["reasons"].to_list() == [
        lists.finding(A).sentence,
        f"{lists.finding(B).sentence}; swept",
        "bursts",
    ]
    allowed = lists.apply_to(Assessment(B, Verdict.HIGH, 0.99))
    assert (allowed.verdict, allowed.score) == ("low", 0.99)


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
    (home / "lists/x.json").write_text(json.dumps(stored | {"entries": {A: ["note", ""]}}))
    assert AddressLists.load().finding(A).severity == "high"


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
        return next(self.replies[name] for name, at in PUBLIC_LISTS.items() if path == f"/{at}")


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
