"""Fitted estimators with no native form, kept in skops's format.

Only types whose predictions are plain NumPy may be stored. Compiled ones, such as scikit-learn's
trees, libsvm and neighbour indexes, trust their own state and would read out of bounds if a file
lied about it. Those are converted to native parts, or refused.
"""

import copy
import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainsieve.errors import InputError
from chainsieve.models.classifiers import occlusion
from chainsieve.models.parts import (
    Floats,
    Predictor,
    Step,
    as_rows,
    logistic,
    require,
    require_array,
)
from chainsieve.nesting import check_depth

_ESTIMATORS = {
    "sklearn": {
        "BernoulliNB", "Binarizer", "ComplementNB", "DummyClassifier", "FastICA", "GaussianNB",
        "KBinsDiscretizer", "LabelBinarizer", "LabelEncoder", "LinearDiscriminantAnalysis",
        "LogisticRegression", "MLPClassifier", "MaxAbsScaler", "MinMaxScaler", "MissingIndicator",
        "MultinomialNB", "Normalizer", "PCA", "PowerTransformer", "QuadraticDiscriminantAnalysis",
        "RobustScaler", "SimpleImputer", "StandardScaler", "TruncatedSVD",
    },
    "chainsieve.learning": {
        "BayesianLogisticRegression", "BayesianNetworkClassifier",
    },
}  # fmt: skip
_VALUES = {
    *(f"builtins.{name}" for name in ("bool", "dict", "float", "int", "list", "str", "tuple")),
    *(f"numpy.{name}" for name in ("bool", "dtype", "float32", "float64", "ndarray", "str_")),
    *(f"numpy.{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}
_VALUE_LOADERS = {"DTypeNode", "DictNode", "JsonNode", "ListNode", "NdArrayNode", "TupleNode"}
# State that only further fitting needs.
_TRAINING_STATE = {"_optimizer", "_random_state", "_best_coefs", "_best_intercepts"}


def pack(estimator: Any) -> NDArray[np.uint8]:
    """The estimator as a skops archive."""
    import skops.io

    lean = copy.copy(estimator)
    for name in _TRAINING_STATE:
        vars(lean).pop(name, None)
    return np.frombuffer(skops.io.dumps(lean), np.uint8)


def fraud_scores(estimator: Any, rows: Any) -> Floats:
    """A fitted binary classifier's probability of its second class."""
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(rows)[:, 1], dtype=np.float64)
    return logistic(np.asarray(estimator.decision_function(rows), dtype=np.float64))


def _described(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and "__loader__" in value:
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _described(item)


def _size(node: dict[str, Any]) -> int:
    return sum(1 for _ in _described(node))


def _allowed_type(node: dict[str, Any]) -> str:
    module, name, loader = node["__module__"], node["__class__"], node["__loader__"]
    if loader == "ObjectNode":
        allowed = any(
            module.startswith(f"{package}.") and name in names and "__main__" not in module
            for package, names in _ESTIMATORS.items()
        )
    elif loader == "TypeNode":  # A class can be called, and ndarray would take raw memory.
        allowed = f"{module}.{name}" in _VALUES - {"numpy.ndarray"}
    else:
        allowed = loader in _VALUE_LOADERS and f"{module}.{name}" in _VALUES
    require(allowed, f"a model file may not hold a {name} (from {module})")
    return f"{module}.{name}"


def _checked_types(content: bytes) -> list[str]:
    """The archive's types, if all are allowed and it cannot unpack to more than its own size."""
    with zipfile.ZipFile(io.BytesIO(content)) as files:
        require(
            all(entry.compress_type == zipfile.ZIP_STORED for entry in files.infolist()),
            "a stored estimator is compressed",
        )
        check_depth(schema := files.read("schema.json"))
        nodes = list(_described(json.loads(schema.decode())))
        types = {_allowed_type(node) for node in nodes}
        # skops builds each id once, from whichever of the entries with that id it meets first.
        objects = defaultdict(list)
        for node in nodes:
            objects[node.get("__id__") or object()].append(node)
        require(
            all(len(set(map(_size, entries))) == 1 for entries in objects.values()),
            "a stored estimator describes one object in two ways",
        )
        sizes = (
            max(files.getinfo(n["file"]).compress_size if "file" in n else 0 for n in entries)
            for entries in objects.values()
        )
        require(sum(sizes) <= len(content), "a stored estimator is larger than its file")
    return sorted(types)


def _unpack(archive: NDArray[np.uint8]) -> Any:
    import skops.io

    require_array(archive, "a stored estimator", np.uint8, None)
    content = archive.tobytes()
    try:
        estimator = skops.io.loads(content, trusted=_checked_types(content))
        vars(estimator).pop("feature_names_in_", None)
    except InputError:
        raise
    except Exception as error:  # The archive is outside input, and can fail in any way.
        raise InputError(f"a stored estimator cannot be read ({type(error).__name__})") from error
    return estimator


def _run(call: Any, rows: Floats, *shape: int) -> Floats:
    if not len(rows):
        return np.empty((0, *shape))
    try:
        return np.asarray(call(rows), dtype=np.float64).reshape(len(rows), *shape)
    except Exception as error:
        raise InputError(f"the model's stored estimator failed: {error}") from error


@dataclass(eq=False)
class StoredPredictor(Predictor):
    """A stored classifier."""

    archive: NDArray[np.uint8]
    typical: Floats

    def __post_init__(self) -> None:
        require_array(self.typical, "the typical row", np.float64, None)
        self.width = len(self.typical)
        self._estimator = _unpack(self.archive)

    def scores(self, rows: ArrayLike) -> Floats:
        return _run(lambda x: fraud_scores(self._estimator, x), as_rows(rows, self.width))

    def explain(self, rows: ArrayLike) -> tuple[Floats, Floats]:
        return occlusion(self.scores, as_rows(rows, self.width), self.typical)


@dataclass(eq=False)
class StoredStep(Step):
    """A stored transformer."""

    archive: NDArray[np.uint8]
    width: int
    columns: int

    def __post_init__(self) -> None:
        require(self.width > 0 and self.columns > 0, "a stored step has no columns")
        self._estimator = _unpack(self.archive)

    def apply(self, rows: Floats) -> Floats:
        return _run(lambda x: self._estimator.transform(x.copy()), rows, self.columns)

    @property
    def output_width(self) -> int:
        return self.columns

    @property
    def origins(self) -> None:
        return None
