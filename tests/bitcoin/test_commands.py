import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import chainsieve
from chainsieve.bitcoin.training import GCN
from chainsieve.errors import InputError
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.training import train_model
from chainsieve.models.files import load_model, save_model
from chainsieve.research.catalogue import load_dataset


def figure(rows, metric):
    return next(row["value"] for row in rows if row["metric"] == metric)


@pytest.fixture
def graph(tmp_path):
    """Synthetic: a transaction is fraud when its parent paid a high fee. Parents have no label."""
    random = np.random.default_rng(0)
    fees, ids = random.normal(size=1200), [f"0xAB{number:04x}" for number in range(1200)]
    labels = [None] * 600 + (fees[:600] > 0.8).astype(int).tolist()
    day = np.tile(np.arange(600) // 60, 2)
    nodes = pl.DataFrame({"hash": ids, "time": day, "fee": fees, "label": labels})
    edges = pl.DataFrame({"source": ids[:600], "target": [id.lower() for id in ids[600:]]})
    nodes.write_csv(tmp_path / "nodes.csv")
    edges.write_csv(tmp_path / "edges.csv")
    return tmp_path / "nodes.csv", tmp_path / "edges.csv"


def test_an_elliptic_folder_from_audit_to_verdicts(cli, folder, tmp_path):
    known = int((load_dataset(DataRequest([folder])).labels >= 0).sum())
    model = tmp_path / "model.chainsieve"
    assert cli("audit", folder).code == 0
    assert cli("evaluate", folder, "--format", "json").rows[0]["metric"] == "fraud_f1"
    assert cli("train", folder, "--out", model).code == 0
    provenance = load_model(model).provenance
    assert (provenance["rows"], provenance["protocol"]) == (known, "by time, testing from 35")

    ids = pl.read_csv(folder / "elliptic_txs_classes.csv", infer_schema=False)["txId"]
    rows = cli("score", folder, "--model", model, "--format", "json").rows
    assert sorted(str(row["id"]) for row in rows) == sorted(ids)
    assert all(row["verdict"] in ("low", "elevated", "high") and row["reasons"] for row in rows)
    (folder / "elliptic_txs_classes.csv").unlink()
    assert cli("score", folder, "--model", model, "--format", "json").rows == rows


def test_any_graph_scores_as_it_was_trained(cli, graph, tmp_path):
    nodes, edges = graph
    assert figure(cli("evaluate", nodes, "--format", "json").rows, "roc_auc") < 0.65
    tested = cli("evaluate", nodes, "--edges", edges, "--format", "json").rows
    assert figure(tested, "roc_auc") > 0.97
    model = tmp_path / "model.chainsieve"
    assert cli("train", nodes, "--edges", edges, "--out", model).code == 0
    rows = chainsieve.score(nodes, model=model, edges=edges).sort(pl.col("id").str.to_lowercase())
    trained = load_model(model)
    dataset = load_dataset(DataRequest([nodes], edges=edges)).select(trained.feature_names)
    np.testing.assert_allclose(rows["score"], trained.predictor.scores(dataset.features), atol=1e-4)
    assert "parents_mean_fee" in rows.sort("score")["reasons"][-1]
    refused = cli("score", nodes, "--model", model)
    assert refused.code == 2 and "--edges" in refused.err


def test_edge_lists_and_labels_in_other_forms(graph, tmp_path):
    nodes, edges = map(pl.read_csv, graph)
    expected = load_dataset(DataRequest([nodes], edges=edges))
    edges.write_csv(tmp_path / "bare.csv", include_header=False)
    outside = pl.concat([edges, pl.DataFrame({"source": "0xAB0001", "target": "elsewhere"})])
    labels = nodes.select("hash", "label").drop_nulls().reverse()
    for request in (
        DataRequest([nodes], edges=tmp_path / "bare.csv"),
        DataRequest([nodes], edges=edges.select("target", pl.lit(1).alias("weight"), "source")),
        DataRequest([nodes], edges=outside),
        DataRequest([nodes.drop("label")], labels=labels, edges=edges),
    ):
        found = load_dataset(request)
        np.testing.assert_array_equal(found.features, expected.features)
        np.testing.assert_array_equal(found.labels, expected.labels)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n, e: (n.drop("hash"), e), "no id column"),
        (lambda n, e: (pl.concat([n, n[:1]]), e), "row 1201: .* earlier row"),
        (lambda n, e: (n, e.with_columns(source=pl.lit("x"))), "no edge in"),
        (lambda n, e: (n, n), "not an edge list"),
        (lambda n, e: (n.with_columns(parents_count=1), e), "name of a graph feature"),
    ],
)
def test_a_faulty_graph_is_named(graph, change, message):
    nodes, edges = change(*map(pl.read_csv, graph))
    with pytest.raises(InputError, match=message):
        load_dataset(DataRequest([nodes], edges=edges))


def test_a_saved_gcn_scores_as_it_was_fitted_and_needs_no_torch(cli, graph, tmp_path):
    pytest.importorskip("torch")
    nodes, edges = graph
    dataset = load_dataset(DataRequest([nodes], edges=edges))
    training = train_model(dataset, GCN)
    assert training.evaluation.metrics()["roc_auc"] > 0.75
    save_model(training.model, model := tmp_path / "model")
    rows = chainsieve.score(nodes, model=model, edges=edges)
    fitted = training.estimator.predict_proba(np.arange(1200)[:, None])[:, 1]
    np.testing.assert_allclose(rows["score"], fitted, atol=1e-4)
    assert "fee within two hops averages" in rows.sort("score")["reasons"][-1]
    code = (
        "import sys, chainsieve; chainsieve.score(sys.argv[1], edges=sys.argv[2], "
        "model=sys.argv[3]); print({'torch', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, *graph, model]) == b"set()\n"
    assert "--edges" in cli("score", nodes, "--model", model).err
    assert "needs a graph" in cli("evaluate", nodes, "--recipe", "bitcoin-gcn").err


def test_the_gcn_does_not_read_a_column_that_the_audit_left_out(graph):
    pytest.importorskip("torch")
    nodes, edges = map(pl.read_csv, graph)
    leaky = nodes.with_columns(
        size=pl.when(pl.col("label").cast(int) != 1).then(pl.int_range(pl.len()) % 7 + 1)
    )
    trained = chainsieve.train(leaky, edges=edges, recipe="bitcoin-gcn")
    assert "fee" in trained.model.feature_names and "size" not in trained.model.feature_names


def test_graph_structure_alone_beats_chance_on_later_real_steps(data):
    from chainsieve.learning.evaluation.held_out import evaluate_recipe
    from chainsieve.learning.evaluation.splits import Split

    nodes = pl.read_parquet(data / "elliptic" / "nodes.parquet").drop("label")
    edges = data / "elliptic" / "edges.parquet"
    dataset = load_dataset(DataRequest([nodes], positive="1", edges=edges)).labelled()
    evaluation = evaluate_recipe(dataset, split=Split("time", test_from=35))
    assert (len(dataset), len(evaluation.rows)) == (46_564, 16_670)
    assert evaluation.metrics()["roc_auc"] > 0.65
