"""Uploads are read in a child process, which may fail without the service noticing."""

import gzip
import io
import os
import time

import polars as pl
import pytest
import xlsxwriter

from chainsieve.errors import InputError
from chainsieve.service import uploads
from chainsieve.service.child_process import ChildProcess, Exhausted
from chainsieve.sources.ownership import named_accounts
from tests import synthetic as s

OWNER = s.address("owner")
EXPORT = s.as_csv(s.etherscan_rows(s.phishing(OWNER), OWNER)).encode()


def post(web, content, query=""):
    return web.reviewer.post(f"/api/v1/histories{query}", files={"files": ("export", content)})


@pytest.mark.parametrize(
    ("function", "argument"), [(bytearray, 1 << 30), (time.sleep, 60), (os._exit, 1)]
)
def test_the_child_ends_at_its_limits_and_another_takes_over(function, argument):
    child = ChildProcess(256 << 20, 0.5)
    first = child.call(os.getpid)
    assert child.call(os.getpid) == first != os.getpid()
    with pytest.raises(Exhausted):
        child.call(function, argument)
    assert child.call(os.getpid) != first
    child.stop()


def test_the_childs_errors_reach_the_caller():
    child = ChildProcess(uploads.MEMORY_BYTES, 60)
    with pytest.raises(InputError, match="0x12"):
        child.call(named_accounts, "0x12")
    with pytest.raises(RuntimeError, match="ValueError"):
        child.call(int, "x")
    child.stop()


def far_corner():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", "b")
    return content.getvalue()


def one_long_text_in_every_row():
    """No reader can tell this from its size: Parquet stores the text once."""
    content = io.BytesIO()
    frame = pl.DataFrame(s.etl_rows(s.wallet(OWNER)[:1]) * 4_000)
    frame.with_columns(hash=pl.lit("x" * 1_000_000, pl.Categorical)).write_parquet(content)
    return content.getvalue()


def test_no_upload_harms_the_service_or_the_next_upload(web, monkeypatch):
    monkeypatch.setattr(uploads, "_scorer", uploads.UploadScorer(memory_bytes=1 << 30))
    for content in far_corner(), gzip.compress(b"\n" * (20 << 20)), one_long_text_in_every_row():
        assert post(web, content).status_code == 413
    assert post(web, EXPORT).json()["items"][0]["verdict"] == "high"


def test_another_chains_export_is_scored_but_not_kept(web):
    export = EXPORT.replace(b"(ETH)", b"(POL)")
    assert "polygon" in post(web, export).json()["notes"][0]
    assert "cannot be kept" in post(web, export, "?keep=true").text


def test_the_child_sees_a_list_that_was_added_since_it_started(web, cli, tmp_path):
    export = s.as_csv(s.etherscan_rows(s.wallet(OWNER), OWNER)).encode()
    assert post(web, export).json()["items"][0]["verdict"] == "low"
    (tmp_path / "bad.txt").write_text(OWNER)
    assert cli("lists", "add", "bad", tmp_path / "bad.txt", "--kind", "block").code == 0
    web.service.refresh_lists()
    assert post(web, export).json()["items"][0]["verdict"] == "high"
