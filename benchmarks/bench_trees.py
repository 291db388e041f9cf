"""The tree runtime beside other runtimes, on one thread, with the same models and synthetic rows.

The compilers' output is kept in the system's cache folder, since building it takes minutes.
lleaves needs an older llvmlite than Numba does, so it runs only if CHAINSIEVE_LLEAVES_PYTHON
names the Python of an environment made with `pip install lleaves "llvmlite<0.45"`.
"""

import hashlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
import skl2onnx
import tl2cgen
import treelite
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from platformdirs import user_cache_path
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import ROOT, Figure, best_seconds
from benchmarks.row_timing import figures, timed
from chainsieve.kernels import always_compile
from chainsieve.models.convert import to_predictor

FEATURES = 37
TRAINING_ROWS = 20_000
BATCH_ROWS = 50_000
SHAPE = {"n_estimators": 400, "max_depth": 6, "learning_rate": 0.05, "n_jobs": 1}

LLEAVES = """
import json, sys, lleaves, numpy as np
from benchmarks.row_timing import timed
folder, cache = sys.argv[1:]
model, rows = lleaves.Model(f"{folder}/model.txt"), np.load(f"{folder}/rows.npy")
model.compile(cache=cache)
np.save(f"{folder}/scores.npy", model.predict(rows, n_jobs=1))
print(json.dumps(timed(lambda x: model.predict(x, n_jobs=1), rows)))
"""


def synthetic(count, seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(count, FEATURES)).astype(np.float32)
    signal = rows[:, 0] * rows[:, 1] + np.sin(2 * rows[:, 2:8]).sum(axis=1)
    return rows, (signal + random.normal(size=count) > 0).astype(int)


def cached(content, suffix):
    folder = user_cache_path("chainsieve-benchmarks", ensure_exists=True)
    return folder / f"{hashlib.sha256(content).hexdigest()[:16]}{suffix}"


def onnx_peer(model):
    inputs = [("rows", FloatTensorType([None, FEATURES]))]
    if isinstance(model, xgboost.XGBClassifier):
        graph = onnxmltools.convert_xgboost(model, initial_types=inputs)
    else:
        graph = skl2onnx.to_onnx(model, np.zeros((1, FEATURES), "f4"), options={"zipmap": False})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    name, wanted = session.get_inputs()[0].name, ["probabilities"]
    return lambda rows: session.run(wanted, {name: rows})[0][:, 1]


def tl2cgen_peer(booster):
    library = cached(booster.save_raw(), ".so")
    if not library.exists():
        imported = treelite.frontend.from_xgboost(booster)
        options = {"parallel_comp": 8, "quantize": 1}
        tl2cgen.export_lib(imported, "gcc", library, options, nthread=1)
    predictor = tl2cgen.Predictor(library, nthread=1)
    return lambda rows: predictor.predict(tl2cgen.DMatrix(rows)).ravel()


def compare(work, predictor, peers, rows):
    for name, peer in peers.items():
        np.testing.assert_allclose(predictor.scores(rows), peer(rows), atol=1e-5, err_msg=name)
        yield from figures(work, len(rows), timed(predictor.scores, rows), name, timed(peer, rows))


def reasons(predictor, booster, rows):
    rate = len(rows) / best_seconds(lambda: predictor.explain(rows), repeats=3)
    for name, count, approximate in [
        ("XGBoost pred_contribs (Shapley values; totals checked)", 500, False),
        ("XGBoost approx_contribs (the same attribution)", 10_000, True),
    ]:

        def peer(sample=rows[:count], approximate=approximate):
            matrix = xgboost.DMatrix(sample, nthread=1)
            return booster.predict(matrix, pred_contribs=True, approx_contribs=approximate)

        ours, theirs = predictor.explain(rows[:count])[1], peer()[:, :-1]
        if not approximate:
            ours, theirs = ours.sum(axis=1), theirs.sum(axis=1)
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
        seconds = best_seconds(peer, repeats=2)
        yield Figure("400 trees, scores with reasons", rate, "rows/s", name, count / seconds)


def against_lleaves(training, rows):
    work = "400 LightGBM trees of depth 6"
    model = lightgbm.LGBMClassifier(**SHAPE, num_leaves=64, verbose=-1).fit(*training)
    predictor = to_predictor(model, training[0])
    ours = timed(predictor.scores, rows)
    if not (python := os.environ.get("CHAINSIEVE_LLEAVES_PYTHON")):
        yield Figure(f"{work}, batch", len(rows) / ours[0], "rows/s", "lleaves: not run")
        return
    text = model.booster_.model_to_string()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.txt").write_text(text)
        np.save(f"{folder}/rows.npy", rows.astype(np.float64))
        command = [python, "-c", LLEAVES, folder, cached(text.encode(), ".o")]
        theirs = json.loads(subprocess.check_output(command, cwd=ROOT))
        np.testing.assert_allclose(predictor.scores(rows), np.load(f"{folder}/scores.npy"), 1e-6)
    yield from figures(work, len(rows), ours, "lleaves", theirs)


def run():
    always_compile()
    training, rows = synthetic(TRAINING_ROWS, 0), synthetic(BATCH_ROWS, 1)[0]

    model = xgboost.XGBClassifier(**SHAPE).fit(*training)
    booster, predictor = model.get_booster(), to_predictor(model, training[0])
    peers = {
        "XGBoost": booster.inplace_predict,
        "ONNX Runtime": onnx_peer(model),
        "tl2cgen": tl2cgen_peer(booster),
    }
    yield from compare("400 trees of depth 6", predictor, peers, rows)
    yield from reasons(predictor, booster, rows)
    yield from against_lleaves(training, rows)

    forest = RandomForestClassifier(100, random_state=0).fit(*training)
    peers = {
        "scikit-learn": lambda x: forest.predict_proba(x)[:, 1],
        "ONNX Runtime": onnx_peer(forest),
    }
    yield from compare(
        "Forest of 100 unpruned trees", to_predictor(forest, training[0]), peers, rows
    )
