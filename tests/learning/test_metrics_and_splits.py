import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier

from chainsieve import InputError
from chainsieve.learning import Costs, Dataset, Split, evaluate_recipe
from chainsieve.learning.evaluation.metrics import Outcomes


@given(st.integers(0, 10_000))
def test_metrics_agree_with_scikit_learn_also_with_ties(seed):
    random = np.random.default_rng(seed)
    y = np.append([0, 1], random.random(300) < 0.3).astype(int)
    scores = (0.3 * y + 0.7 * random.random(len(y))).round(1 + seed % 3)
    predicted = scores > 0.5
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(y, predicted)
    false, true, _ = metrics.roc_curve(y, scores, drop_intermediate=False)
    wanted = {
        "fraud_f1": f1[1],
        "ordinary_precision": precision[0],
        "fraud_recall": recall[1],
        "macro_f1": f1.mean(),
        "accuracy": metrics.accuracy_score(y, predicted),
        "kappa": metrics.cohen_kappa_score(y, predicted),
        "roc_auc": metrics.roc_auc_score(y, scores),
        "average_precision": metrics.average_precision_score(y, scores),
        "recall_at_1pct_fpr": true[false <= 0.01].max(),
        "mae": metrics.mean_absolute_error(y, scores),
        "rmse": metrics.root_mean_squared_error(y, scores),
        "mape": metrics.mean_absolute_percentage_error(y[y == 1], scores[y == 1]),
        "vape": scores[y == 1].var(),
    }
    found = Outcomes(y, scores, predicted).metrics()
    assert {name: found[name] for name in wanted} == pytest.approx(wanted)


def test_economic_efficiency_follows_equation_4():
    y, amounts = np.array([0, 0, 1, 1]), np.array([1000.0, 200, 50, 400])
    costs = Costs(gain=0.1, penalty=0.05)

    def efficiency(*predicted):
        found = Outcomes(y, np.array(predicted, float), np.array(predicted), amounts).metrics(costs)
        return found["economic_efficiency"], found["relative_economic_efficiency"]

    assert efficiency(0, 1, 0, 1) == pytest.approx((100 - (45 + 10), (45 + 285) / (120 + 285)))
    assert efficiency(0, 0, 0, 0) == pytest.approx((-285, 0))
    assert efficiency(0, 0, 1, 1) == pytest.approx((120, 1))


def test_intervals_have_the_binomial_width_and_count_a_group_once():
    random = np.random.default_rng(0)
    y = np.arange(400) % 2
    predicted = np.where(random.random(400) < 0.8, y, 1 - y)
    low, high = Outcomes(y, predicted * 1.0, predicted).intervals(np.arange(400))["accuracy"]
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.8 * 0.2 / 400), rel=0.2)
    y, predicted, groups = (np.repeat(a, 9) for a in (y, predicted, np.arange(400)))
    copied = Outcomes(y, predicted * 1.0, predicted).intervals(groups)["accuracy"]
    assert copied == pytest.approx((low, high))


def noise(rows=200, seed=0, **fields):
    random = np.random.default_rng(seed)
    return Dataset(random.random((rows, 3)), ("a", "b", "c"), random.integers(0, 2, rows), **fields)


@given(st.integers(0, 1000), st.sampled_from(["kfold", "holdout", "grouped", "time"]))
def test_groups_and_ids_never_cross_a_split(seed, kind):
    random = np.random.default_rng(seed)
    groups, ids = random.integers(0, 600, 300), random.integers(0, 900, 300).astype(str)
    dataset = noise(300, seed, groups=groups, ids=ids.astype(object), times=np.arange(300))
    folds = Split(kind, seed=seed).divide(dataset)
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert not set(ids[train]) & set(ids[test])
        assert kind != "time" or train.max() < test.min()
        assert 0.05 < len(test) / 300 < 0.25
    if len(folds) > 1:
        assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(300))


def test_near_copies_flatter_a_naive_split_only():
    once = noise()
    features = np.vstack([once.features, once.features * (1 + 1e-7)])
    twice = Dataset(features, once.feature_names, np.tile(once.labels, 2))

    def accuracy(split):
        return evaluate_recipe(twice, KNeighborsClassifier(1), split).metrics()["accuracy"]

    assert accuracy(Split(naive=True)) > 0.85
    assert accuracy(Split()) < 0.6


def test_augmented_and_unlabelled_rows_are_never_tested():
    dataset = noise(groups=np.arange(200) % 150, augmented=np.arange(200) >= 150)
    dataset.labels[:10] = -1
    folds = Split().divide(dataset)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(10, 150))
    assert set(np.concatenate([fold.train for fold in folds])) == set(range(10, 200))


def test_folds_keep_the_share_of_a_rare_class():
    dataset = noise(1000)
    dataset.labels[:] = np.arange(1000) < 10
    assert [dataset.labels[fold.test].sum() for fold in Split().divide(dataset)] == [2] * 5


def test_a_time_split_with_one_class_on_a_side_is_refused():
    dataset = noise(times=np.arange(200))
    dataset.labels[150:] = 0
    with pytest.raises(InputError, match="no fraud rows for testing"):
        Split("time").divide(dataset)
