import gzip
import io

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import chainsieve
from benchmarks.synthetic_chain import EXCHANGE
from chainsieve.api.scoring import score_batches
from chainsieve.scale import sizing

STRANGER = "0x" + "12" * 20


def test_the_exchange_is_in_a_fifth_of_the_synthetic_rows(chain):
    theirs = (pl.col("from_address") == EXCHANGE) | (pl.col("to_address") == EXCHANGE)
    assert all(
        frame.select(theirs.mean()).item() == pytest.approx(0.2, abs=0.02) for frame in chain
    )


@pytest.mark.parametrize(("rows", "buckets"), [(0, 8), (10**8, 166), (3 * 10**9, 1_000)])
def test_buckets_stop_multiplying_on_a_whole_chain(rows, buckets):
    assert sizing.bucket_count(rows) == buckets


def test_overlapping_files_give_the_in_memory_result(exports, same_scores, little_memory):
    batches = list(score_batches(exports))
    assert len(batches) == sizing.FEWEST_BUCKETS
    assert max(map(len, batches)) < 2 * sum(map(len, batches)) / len(batches)
    same_scores(pl.concat(batches))


def test_the_switch_can_come_in_the_middle_of_the_input(exports, same_scores, monkeypatch):
    assert len(list(score_batches(exports))) == 1
    monkeypatch.setattr(sizing, "IN_MEMORY_ROWS", 15_000)
    batches = list(score_batches(exports))
    assert len(batches) > 1
    same_scores(pl.concat(batches))


def test_named_accounts_come_in_their_order(chain, exports, expected, request):
    named = [STRANGER, *expected["address"].gather_every(7).reverse(), EXCHANGE]
    in_memory = chainsieve.score(list(chain), addresses=named)
    request.getfixturevalue("little_memory")
    assert_frame_equal(chainsieve.score(exports, addresses=named), in_memory, check_exact=True)


def test_a_large_export_of_one_account_scores_only_its_owner(chain, little_memory):
    own = chain[0].filter((pl.col("from_address") == EXCHANGE) | (pl.col("to_address") == EXCHANGE))
    assert chainsieve.score(own)["address"].to_list() == [EXCHANGE]


def test_input_with_no_transfers_gives_no_rows(chain, expected, little_memory):
    assert_frame_equal(chainsieve.score(chain[0].clear()), expected.clear())


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        ("csv", pl.read_csv),
        ("json", pl.read_json),
        ("jsonl", pl.read_ndjson),
        ("parquet", pl.read_parquet),
    ],
)
def test_batches_stream_into_one_file(
    suffix, read, cli, exports, expected, same_scores, little_memory, tmp_path
):
    assert cli("score", exports, "--output", tmp_path / f"scores.{suffix}").code == 0
    options = {} if suffix == "parquet" else {"schema": expected.schema}
    same_scores(read(tmp_path / f"scores.{suffix}", **options))


def test_lists_and_fail_on_apply(cli, exports, expected, little_memory, tmp_path):
    blocked = expected["address"][-1]
    (tmp_path / "list.txt").write_text(blocked)
    assert cli("lists", "add", "mine", tmp_path / "list.txt", "--kind", "block").code == 0
    run = cli("score", exports, "--format", "csv", "--fail-on", "high")
    high = pl.read_csv(io.StringIO(run.out)).filter(verdict="high")
    assert run.code == 1
    assert high["address"][-1] == blocked


def test_a_report_has_its_evidence(cli, chain, exports, expected, little_memory, tmp_path):
    address = expected["address"][0]
    assert cli("score", exports, "--address", address, "-o", tmp_path / "page.html").code == 0
    page = (tmp_path / "page.html").read_text()
    assert expected["reasons"][0].split("; ")[0].lower() in page.lower()


def test_scratch_files_are_gone_after_success_and_after_a_fault(
    cli, exports, home, little_memory, tmp_path
):
    assert cli("score", exports, "--format", "csv").code == 0
    (tmp_path / "bad.csv").write_text(
        "hash,from_address,to_address,value,nonce,block_number\n,x,y,1,1,1\n"
    )
    run = cli("score", exports, tmp_path / "bad.csv", "--output", tmp_path / "out.csv")
    assert (run.code, (tmp_path / "out.csv").exists()) == (2, False)
    assert "bad.csv, row 2" in run.err
    assert list((home / "scratch").iterdir()) == []


def test_an_unusable_scratch_folder_is_named(cli, exports, little_memory, monkeypatch):
    monkeypatch.setenv("CHAINSIEVE_SCRATCH", str(exports / "blocks.csv"))
    run = cli("score", exports)
    assert run.code == 2
    assert "set CHAINSIEVE_SCRATCH" in run.err


def test_copies_that_could_not_be_matched_are_refused(chain, little_memory):
    unhashed = chain[1].with_columns(transaction_hash=pl.lit(None, pl.String))
    with pytest.raises(chainsieve.InputError, match="no transaction hash"):
        chainsieve.score([chain[1], unhashed])


def test_rows_are_estimated_well_enough_to_size_buckets(chain, tmp_path):
    rows = chain[0]
    rows.write_parquet(tmp_path / "a")
    rows.write_csv(tmp_path / "b")
    (tmp_path / "c").write_bytes(gzip.compress(rows.write_csv().encode()))
    assert sizing.estimate_rows([tmp_path / "a", rows.lazy()]) == 2 * rows.height
    assert sizing.estimate_rows([tmp_path / "b"]) == pytest.approx(rows.height, rel=0.05)
    assert rows.height / 2 < sizing.estimate_rows([tmp_path / "c"]) < rows.height * 3
