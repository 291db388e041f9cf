import hashlib
import io
import json
import struct
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from chainsieve.errors import InputError
from chainsieve.models import classifiers, combined, steps
from chainsieve.models.files import load_model, model_bytes, model_from_bytes, save_model
from chainsieve.models.model import Model, Thresholds
from chainsieve.models.stored import StoredPredictor, pack
from chainsieve.models.trees import TreeEnsemble

FORMAT_1 = Path(__file__).with_name("format-1.chainsieve")
PREAMBLE = 56
ROWS = np.array([[0.0, 1.0, 5.0], [np.nan, -2.0, 0.5], [3.0, np.nan, np.nan]])


def tree(features=(0, -1, 1, -1, -1), sizes=(5,)):
    count = len(features)
    return TreeEnsemble(
        2,
        np.array(sizes, np.int32),
        np.array(features, np.int32),
        np.full(count, 0.5),
        np.zeros(count, bool),
        np.linspace(-1, 1, count),
    )


def every_native_part():
    """A synthetic model that means nothing. `format-1.chainsieve` is this, saved in format 1."""
    points, typical, ones = np.array([[0.0, 1], [1, 0], [0.5, 0.25]]), np.zeros(2), np.ones(3)
    factor = classifiers.OutlierFactor(points, 2, typical, ones, ones)
    members = (
        tree(),
        classifiers.RadialMachine(points, np.array([1.0, -1, 0.5]), 0.7, 0.1, typical),
        classifiers.Neighbours(points, 2, typical, np.array([0.0, 1, 1]), True),
        combined.Mapped(factor, np.array([0.0, 3]), np.array([-1.0, 1]), log_odds=True),
    )
    final = classifiers.Linear(np.array([1.0, 2]), -1.0, typical)
    preparation = (
        steps.Impute(ones),
        steps.Select(3, np.array([2, 0], np.int32)),
        steps.Power(np.array([0.5, 0.0])),
        steps.Quantile(np.array([[0.0, 1, 4], [-1, 0, 2]]), normal=True),
        steps.Affine(typical, np.full(2, 2.0), 0.25, (-1.0, 1.0)),
    )
    stack = combined.Stack((combined.Vote(members, np.arange(4.0) + 1), tree()), final)
    predictor = combined.Piped(preparation, stack, ones)
    attachments = {"names": np.array(["a", "bc"]), "counts": np.arange(3, dtype=np.uint16)}
    return Model("table", list("abc"), predictor, Thresholds(0.5, 0.9), {"rows": 3}, attachments)


CONTENT = model_bytes(every_native_part())


def split(content):
    (length,) = struct.unpack_from("<Q", content, PREAMBLE)
    start = PREAMBLE + 8
    return json.loads(content[start : start + length]), content[start + length :]


def signed(description, arrays):
    """A file with a valid checksum, as anyone can make."""
    text = json.dumps(description).encode()
    text += b" " * (-len(text) % 8)
    body = struct.pack("<Q", len(text)) + text + arrays
    return CONTENT[:24] + hashlib.sha256(body).digest() + body


def test_a_model_comes_back_as_it_was_saved(tmp_path):
    model = every_native_part()
    save_model(model, tmp_path / "new" / "model")
    loaded = load_model(tmp_path / "new" / "model")
    np.testing.assert_array_equal(loaded.predictor.scores(ROWS), model.predictor.scores(ROWS))
    assert (loaded.id, loaded.provenance, loaded.thresholds) == (
        model.id,
        {"rows": 3},
        model.thresholds,
    )
    assert loaded.attachments["names"].tolist() == ["a", "bc"]
    assert replace(loaded, thresholds=Thresholds(0.1, 0.2)).id != loaded.id


def test_a_file_of_format_1_still_opens():
    expected = every_native_part().predictor.scores(ROWS)
    np.testing.assert_allclose(load_model(FORMAT_1).predictor.scores(ROWS), expected)


def test_a_model_that_could_not_be_loaded_never_replaces_a_file(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(CONTENT)
    with pytest.raises(InputError, match="not finite"):
        save_model(replace(every_native_part(), thresholds=Thresholds(0.5, np.inf)), path)
    assert path.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a chainsieve model"),
        (b"\x80\x04pickle", "not a chainsieve model"),
        (CONTENT[:30], "cut off"),
        (CONTENT[:-1], "cut off or damaged"),
        (CONTENT[:-9] + b"\xff" + CONTENT[-8:], "cut off or damaged"),
        (CONTENT[:16] + b"\x02" + CONTENT[17:], "format 2.*upgrade"),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_refused_with_the_cause(content, cause, tmp_path):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_model(tmp_path / "model")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read the model .*absent"):
        load_model(tmp_path / "absent")


@pytest.mark.parametrize(
    ("features", "sizes", "cause"),
    [
        ((2, -1, -1), (3,), "feature that the model does not have"),
        ((-2, -1, -1), (3,), "feature that the model does not have"),
        ((0, 0, -1), (3,), "wrong number of leaves"),
        ((-1, 0, -1), (3,), "out of order"),
        ((0, -1, -1), (4, -1), "empty"),
        ((0, -1, -1), (5,), "wrong type or shape"),
    ],
)
def test_trees_that_would_leave_their_arrays_or_loop_are_refused(features, sizes, cause):
    with pytest.raises(InputError, match=cause):
        tree(features, sizes)


def test_deep_nesting_is_refused():
    predictor = tree()
    for _ in range(40):
        predictor = combined.Vote((predictor,), np.ones(1))
    with pytest.raises(InputError, match="nested too deeply"):
        model_from_bytes(model_bytes(Model("table", list("ab"), predictor, Thresholds(0.5, 0.9))))


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    10**12,
    10**400,
    1e308,
    "",
    "|O8",
    "<U0",
    "<f8",
    "vote",
    [],
    {},
]


@settings(max_examples=400)
@given(st.integers(0, 10**6), st.sampled_from(ODD_VALUES) | st.binary(min_size=1, max_size=8))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_altered_file_is_refused_or_scores_without_fault(place, value):
    description, arrays = split(CONTENT)
    if isinstance(value, bytes):
        at = place % len(arrays)
        arrays = arrays[:at] + value + arrays[at + len(value) :]
    else:
        found = list(places(description))
        holder, key = found[place % len(found)]
        holder[key] = value
    try:
        model = model_from_bytes(signed(description, arrays))
    except InputError as error:
        assert "not a usable model" in str(error)
    else:
        assert model.predictor.explain(ROWS)[1].shape == ROWS.shape


def stored(content):
    return StoredPredictor(np.frombuffer(content, np.uint8), np.zeros(2))


@pytest.mark.parametrize(
    "inner",
    [
        DecisionTreeClassifier().fit([[0], [1]], [0, 1]),
        SVC().fit([[0], [1]], [0, 1]),
        FunctionTransformer(np.exp),
        np.ndarray,
        print,
    ],
    ids=str,
)
def test_a_stored_estimator_holds_no_function_or_compiled_state(inner):
    outer = GaussianNB()
    outer.hidden_ = [inner]
    with pytest.raises(InputError, match="may not hold"):
        stored(skops.io.dumps(outer))


def test_a_stored_estimator_cannot_unpack_to_more_than_its_size():
    estimator = GaussianNB().fit(np.eye(2), [0, 1])
    estimator.padding_ = np.zeros(10_000)
    with pytest.raises(InputError, match="compressed"):
        stored(skops.io.dumps(estimator, compression=zipfile.ZIP_DEFLATED))

    original, repeated = zipfile.ZipFile(io.BytesIO(pack(estimator).tobytes())), io.BytesIO()
    schema = json.loads(original.read("schema.json"))
    state = schema["content"]["content"]
    state |= {f"copy{n}": state["padding_"] | {"__id__": n + 1} for n in range(50)}
    with zipfile.ZipFile(repeated, "w") as files:
        for name in original.namelist():
            files.writestr(
                name, json.dumps(schema) if name == "schema.json" else original.read(name)
            )
    with pytest.raises(InputError, match="larger than its file"):
        stored(repeated.getvalue())


def test_a_released_model_that_names_its_classes_scores_as_it_did():
    """Release 0.1.0 wrote this vote of both Bayesian classifiers and `default`, on made-up rows."""
    model = load_model(FORMAT_1.with_name("released-0.1.0.chainsieve"))
    scores = model.predictor.scores([[0, 0, 0], [1.5, 1, 1], [-1, 2, -0.5]])
    np.testing.assert_allclose(scores, [0.25715992085, 0.56382564675, 0.19433141149])
