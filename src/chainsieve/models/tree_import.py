"""Trees from XGBoost, LightGBM and scikit-learn, brought into one exact form."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainsieve.models.parts import Floats, require
from chainsieve.models.trees import LEAF, TreeEnsemble

_TREELITE_LESS_THAN = 2
_TREELITE_CATEGORICAL = 2


class _Tree(NamedTuple):
    """One tree in its library's node order. A leaf has a negative `left`."""

    left: NDArray[Any]
    right: NDArray[Any]
    features: NDArray[Any]
    thresholds: Floats
    missing_right: NDArray[Any]
    values: Floats
    covers: Floats


def booster_trees(estimator: Any) -> TreeEnsemble:
    """An XGBoost or LightGBM model or booster, or scikit-learn's gradient boosting."""
    import treelite

    library = type(estimator).__module__.partition(".")[0]
    if library == "xgboost":
        booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
        if booster is not estimator and booster.attr("best_iteration") is not None:
            booster = booster[: booster.best_iteration + 1]
        imported = treelite.frontend.from_xgboost(booster)
    elif library == "lightgbm":
        imported = treelite.frontend.from_lightgbm(getattr(estimator, "booster_", estimator))
    else:
        imported = treelite.sklearn.import_model(estimator)
    header = imported.get_header_accessor().get_field
    require(header("num_class").tolist() == [1], "only models of two classes can be saved")
    logistic = header("postprocessor") == "sigmoid"
    scale = float(header("sigmoid_alpha")[0]) if logistic else 1.0
    share = 1 / imported.num_tree if header("average_tree_output")[0] else 1.0
    single = library == "xgboost" or type(estimator).__name__ == "GradientBoostingClassifier"
    trees = [
        _treelite_tree(imported.get_tree_accessor(index).get_field, scale * share, single)
        for index in range(imported.num_tree)
    ]
    base = float(header("base_scores")[0]) * scale
    return _ensemble(trees, imported.num_feature, base, "logistic" if logistic else "identity")


def forest_trees(forest: Any) -> TreeEnsemble:
    """A random forest, extra trees, or a single decision tree."""
    members = getattr(forest, "estimators_", [forest])
    trees = [_sklearn_tree(each, _fraud_shares(each) / len(members)) for each in members]
    return _ensemble(trees, forest.n_features_in_, 0.0, "identity")


def adaboost_trees(booster: Any) -> TreeEnsemble:
    """AdaBoost over decision trees."""
    weights = 2 * booster.estimator_weights_ / booster.estimator_weights_.sum()
    trees = [
        _sklearn_tree(each, np.where(_fraud_shares(each) > 0.5, weight, -weight))
        for each, weight in zip(booster.estimators_, weights, strict=False)
    ]
    return _ensemble(trees, booster.n_features_in_, 0.0, "logistic")


def isolation_trees(forest: Any) -> TreeEnsemble:
    """An isolation forest. Its scores are the anomaly scores, `-forest.score_samples(rows)`."""
    scale = len(forest.estimators_) * _expected_depth(np.array(forest.max_samples_))
    trees = []
    for each, columns in zip(forest.estimators_, forest.estimators_features_, strict=True):
        depths = each.tree_.compute_node_depths() - 1 + _expected_depth(each.tree_.n_node_samples)
        tree = _sklearn_tree(each, -depths / scale)
        if len(columns) < forest.n_features_in_:
            tree = tree._replace(features=columns[np.maximum(tree.features, 0)])
        trees.append(tree)
    return _ensemble(trees, forest.n_features_in_, 0.0, "isolation")


def _expected_depth(rows: NDArray[Any]) -> Floats:
    """The mean depth at which a tree isolates one of so many rows (Liu, Ting and Zhou, 2008)."""
    harmonic = np.log(np.maximum(rows - 1.0, 1.0)) + np.euler_gamma
    depths: Floats = np.where(rows <= 2, rows - 1.0, 2 * harmonic - 2 * (rows - 1.0) / rows)
    return depths


def _fraud_shares(tree: Any) -> Floats:
    counts = tree.tree_.value[:, 0]
    shares: Floats = counts[:, 1] / counts.sum(axis=1)
    return shares


def _sklearn_tree(estimator: Any, values: Floats) -> _Tree:
    tree = estimator.tree_
    return _Tree(
        tree.children_left,
        tree.children_right,
        tree.feature,
        _before_rounding(tree.threshold),
        tree.missing_go_to_left == 0,
        values,
        tree.weighted_n_node_samples,
    )


def _treelite_tree(field: Callable[[str], Any], scale: float, single: bool) -> _Tree:
    require(
        (field("node_type") != _TREELITE_CATEGORICAL).all(),
        "trees with categorical splits cannot be saved: encode the categories as numbers",
    )
    thresholds = field("threshold").astype(np.float64)
    strict = field("cmp") == _TREELITE_LESS_THAN
    thresholds = np.where(strict, np.nextafter(thresholds, -np.inf), thresholds)
    covers = next(
        (field(name) for name in ("sum_hess", "data_count") if len(field(name))),
        np.ones(len(thresholds)),
    )
    return _Tree(
        field("cleft").copy(),
        field("cright").copy(),
        field("split_index").copy(),
        _before_rounding(thresholds) if single else thresholds,
        field("default_left") == 0,
        field("leaf_value").astype(np.float64) * scale,
        covers.astype(np.float64),
    )


def _before_rounding(thresholds: Floats) -> Floats:
    """For a library that rounds input to float32: the largest float64 that still goes left."""
    with np.errstate(over="ignore", invalid="ignore"):
        low = thresholds.astype(np.float32)
        low = np.where(low > thresholds, np.nextafter(low, np.float32(-np.inf)), low)
        middle = (low.astype(np.float64) + np.nextafter(low, np.float32(np.inf))) / 2
        return np.where(middle.astype(np.float32) > low, np.nextafter(middle, -np.inf), middle)


def _ensemble(trees: Sequence[_Tree], width: int, base: float, link: str) -> TreeEnsemble:
    """Put the nodes in breadth-first order, and give each split the mean of its leaves."""
    counts = np.array([len(tree.left) for tree in trees])
    roots = np.cumsum(counts) - counts
    owners = np.repeat(np.arange(len(trees)), counts)
    nodes = _Tree(*map(np.concatenate, zip(*trees, strict=True)))
    splits = nodes.left >= 0
    children = np.column_stack([nodes.left, nodes.right]) + roots[owners, None]
    levels = [roots]
    while len(levels[-1]):
        levels.append(children[levels[-1][splits[levels[-1]]]].ravel())
    for level in reversed(levels):
        parents = level[splits[level]]
        below = children[parents]
        covers = np.maximum(nodes.covers[below], 1e-300)
        nodes.values[parents] = np.average(nodes.values[below], axis=1, weights=covers)
    order = np.concatenate(levels)
    order = order[np.argsort(owners[order], kind="stable")]
    return TreeEnsemble(
        width=int(width),
        sizes=np.bincount(owners[order]).astype(np.int32),
        features=np.where(splits, nodes.features, LEAF).astype(np.int32)[order],
        thresholds=np.where(splits, nodes.thresholds, 0.0)[order],
        missing_right=(splits & nodes.missing_right)[order],
        values=nodes.values[order],
        base=base,
        link=link,
    )
