import csv
import io
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import chainsieve
from chainsieve.accounts.scorer import AccountScorer
from chainsieve.models.files import load_model
from tests import synthetic as s
from tests.conftest import ROOT

PHISHING, WALLET = (ROOT / "examples" / f"synthetic-{name}.csv" for name in ("phishing", "wallet"))
ME = s.address("me")


def test_the_examples_get_verdicts_with_their_own_numbers(cli):
    phishing, wallet = cli("score", PHISHING, WALLET, "--format", "json").rows
    assert list(phishing) == [
        "address",
        "verdict",
        "score",
        "reasons",
        "name",
        "findings",
        "checked",
    ]
    assert (phishing["verdict"], wallet["verdict"]) == ("high", "low")
    assert "40" in phishing["reasons"]
    rows = chainsieve.score([PHISHING, WALLET])
    assert rows.rows() == [tuple(row.values())[:5] for row in (phishing, wallet)]


def test_findings_match_the_rows_and_cite_real_transactions():
    transfers = s.phishing(ME)
    scorer, history = AccountScorer(), s.history(transfers)
    [assessment], row = scorer.assess(history, [ME]), scorer.score(history, [ME]).row(0)
    assert row == (ME, assessment.verdict, assessment.score, assessment.reasons)
    cited = {h for finding in assessment.findings for h in finding.evidence.get("transactions", ())}
    assert set() < cited <= {transfer.hash for transfer in transfers}


def test_a_single_sweep_is_not_called_an_average():
    reasons = AccountScorer().score(s.history(s.phishing(ME)[:21]), [ME])["reasons"].item()
    assert "was emptied once, after collecting 20 payments" in reasons


@pytest.mark.parametrize("payments", [1, 2])
def test_too_little_history_is_unknown_and_has_no_score(payments):
    row = AccountScorer().score(s.history(s.phishing(ME)[:payments]), [ME]).row(0, named=True)
    assert (row["verdict"], row["score"]) == ("unknown", None)
    assert f"too little history: {payments} of" in row["reasons"]


def test_a_chain_wide_export_scores_everyone_and_says_that_it_is_partial(cli, tmp_path):
    file = tmp_path / "chain.csv"
    file.write_text(s.as_csv(s.etl_rows(s.wallet(s.address(1)) + s.phishing(ME))))
    run = cli("score", file, "--format", "json")
    assert "may be partial" in run.err
    assert len(run.rows) == 50
    assert run.rows[0]["address"] == ME
    assert cli("score", file, "--address", ME.upper(), "--format", "json").rows == run.rows[:1]


def test_exit_codes(cli):
    assert cli("score", PHISHING).code == 0
    assert cli("score", PHISHING, "--fail-on", "elevated").code == 1
    assert cli("score", WALLET, "--fail-on", "unknown").code == 0
    assert cli("score", "missing.csv").code == 2
    assert cli("score", WALLET, "--address", "0x12").code == 2


def test_a_listed_address_overrides_the_model_unless_lists_are_off(cli, tmp_path):
    (tmp_path / "bad.txt").write_text(s.address("wallet"))
    assert cli("lists", "add", "mine", tmp_path / "bad.txt", "--kind", "block").code == 0
    [listed] = cli("score", WALLET, "--format", "json").rows
    assert listed["verdict"] == "high"
    assert "mine" in listed["reasons"]
    assert cli("score", WALLET, "--no-lists", "--format", "json").rows[0]["verdict"] == "low"


def test_output_files(cli, tmp_path):
    for suffix, read in (
        (".csv", pl.read_csv),
        (".jsonl", pl.read_ndjson),
        (".parquet", pl.read_parquet),
    ):
        assert cli("score", PHISHING, "--output", tmp_path / f"out{suffix}").out == ""
        assert read(tmp_path / f"out{suffix}").row(0)[:5] == chainsieve.score(PHISHING).row(0)
    cli("score", PHISHING, "--output", tmp_path / "report.html")
    assert s.address("phishing") in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_token_symbol_stays_text_in_terminals_and_spreadsheets(cli, tmp_path):
    file = tmp_path / "tokens.json"
    spam = s.token(s.address(1), ME, 5, 0, symbol='=HYPERLINK("x")\x1b[2J')
    file.write_text(s.api_reply(s.api_rows([spam])))
    assert "\x1b" not in cli("history", file).out
    [row] = csv.DictReader(io.StringIO(cli("history", file, "--format", "csv").out))
    assert row["symbol"].startswith("'=")
    assert cli("history", file, "--format", "json").rows[0]["symbol"] == spam.symbol


def test_a_small_export_loads_neither_the_training_stack_nor_a_compiler():
    program = (
        f"import sys, chainsieve; chainsieve.score({str(PHISHING)!r});"
        "print(sorted({'sklearn', 'xgboost', 'numba', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_train_on_labelled_histories_then_score_with_the_model(cli, tmp_path):
    labels = {s.address(n): n % 2 for n in range(60)}
    transfers = [
        transfer
        for seed, (owner, fraud) in enumerate(labels.items())
        for transfer in (s.phishing if fraud else s.wallet)(owner, seed)
    ]
    (tmp_path / "history.csv").write_text(s.as_csv(s.etl_rows(transfers)))
    model = tmp_path / "own.chainsieve"
    assert "need labels" in cli("train", tmp_path / "history.csv", "--out", model).err
    (tmp_path / "labels.csv").write_text(
        s.as_csv({"address": a, "label": y} for a, y in labels.items())
    )
    assert cli("train", tmp_path, "--out", model).code == 0
    assert load_model(model).provenance["rows"] == 60
    unseen = tmp_path / "unseen" / "export.csv"
    unseen.parent.mkdir()
    unseen.write_text(s.as_csv(s.etl_rows(s.phishing(ME, 99) + s.wallet(s.address("you"), 99))))
    scores = chainsieve.score(unseen, addresses=[ME, s.address("you")], model=model)["score"]
    assert scores[0] > 0.5 > scores[1]


def test_every_labelled_public_account_gets_a_row_and_checkable_reasons(data):
    for folder in sorted((data / "histories").iterdir()):
        labels = pl.read_csv(folder / "labels.csv", infer_schema=False)
        rows = chainsieve.score(folder, addresses=labels["address"])
        assert rows["address"].equals(labels["address"])
        assert (rows["score"].is_null() == (rows["verdict"] == "unknown")).all()
        assert not rows["reasons"].str.contains(r"^$|\b(nan|inf)\b").any()


def test_a_missing_token_file_barely_moves_the_scores(data):
    folder = data / "histories" / "etherscan2022"
    accounts = pl.read_csv(folder / "labels.csv", infer_schema=False)["address"]
    both = chainsieve.score(folder, addresses=accounts)["score"]
    alone = chainsieve.score(folder / "transactions.parquet", addresses=accounts)["score"]
    assert abs(np.nanmean((both - alone).to_numpy())) < 0.01
