"""Control-flow graphs of synthetic code, and the GCN on whole graphs."""

import numpy as np
import polars as pl
import pytest

import chainsieve
from chainsieve.papers.onu_graphs import flow_graph, flow_graphs


def test_nodes_are_the_blocks_that_run_and_links_are_their_jumps():
    # CALLVALUE PUSH1 7 JUMPI | STOP | JUMPDEST STOP, never reached | JUMPDEST CALLER SELFDESTRUCT
    features, links = flow_graph(bytes.fromhex("34600757005b005b33ff"))
    assert np.expm1(features).sum(axis=1).round().tolist() == [3, 1, 3]
    assert links.toarray().tolist() == [[0, 1, 1], [1, 0, 0], [1, 0, 0]]


def test_empty_and_cut_off_code_still_has_one_node():
    graphs = flow_graphs([b"", b"\x00", bytes.fromhex("34600757")])
    assert graphs.members.toarray().tolist() == np.eye(3).tolist()


def test_reproduce_tells_graphs_apart_by_what_their_blocks_do(tmp_path):
    pytest.importorskip("torch")
    random = np.random.default_rng(0)
    labels = np.arange(120) % 2
    filler = ["".join(random.choice(["4250", "4350", "5a50"], 5 + row)) for row in range(120)]
    codes = [
        f"0x34600557005b{more}33{'ff' if label else '00'}"
        for more, label in zip(filler, labels, strict=True)
    ]
    table = pl.DataFrame({"bytecode": codes, "label": labels, "family": np.arange(120) // 4})
    table[0, "label"] = None  # Leaving a row out must not shift the graphs of the others.
    table.write_csv(path := tmp_path / "contracts.csv")
    rows = chainsieve.reproduce("onu", path, only="gcn", protocol="clean")
    assert rows.filter(metric="roc_auc")["measured"].item() > 0.9
