import pytest

import chainsieve
from chainsieve.papers.kaggle_table import KaggleTable


def measured(rows, metric):
    return {
        (row["model"], row["protocol"]): row["measured"] for row in rows if row["metric"] == metric
    }


def test_the_clean_protocol_has_no_blanks_empty_accounts_or_repeated_addresses(data):
    clean = KaggleTable(data).clean
    assert (len(clean), len(set(clean.ids)), clean.labels.sum()) == (9287, 9287, 1650)
    assert (clean.features == clean.features).all()


def test_gu_and_dib_score_as_published_only_with_the_leak(cli, data):
    rows = cli("reproduce", "gu-dib", "--data", data, "--only", "xgboost", "--format", "json").rows
    assert list(rows[0]) == ["model", "protocol", "metric", "published", "measured"]
    f1 = measured(rows, "fraud_f1")
    assert f1["xgboost", "paper"] == pytest.approx(0.97, abs=0.01)
    assert 0.87 < f1["xgboost", "clean"] < 0.93


def test_chaosnet_scores_as_published(data):
    rows = chainsieve.reproduce("chaosnet", data, only=["chaosnet", "chaos-knn"], protocol="paper")
    published = rows.drop_nulls("published")
    assert published.height == 4
    assert published["measured"].to_list() == pytest.approx(published["published"], abs=0.02)


def test_unknown_papers_models_and_folders_are_named(cli, tmp_path):
    assert "no paper named 'gu'" in cli("reproduce", "gu", "--data", tmp_path).err
    assert "holds no transaction_dataset" in cli("reproduce", "gu-dib", "--data", tmp_path).err
    (tmp_path / "transaction_dataset.csv").touch()
    run = cli("reproduce", "gu-dib", "--data", tmp_path, "--only", "vote")
    assert (run.code, "voting" in run.err) == (2, True)
