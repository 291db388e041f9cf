import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn import ensemble, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from chainsieve.errors import InputError
from chainsieve.models.convert import to_predictor, to_steps
from chainsieve.models.files import model_bytes, model_from_bytes
from chainsieve.models.model import Model, Thresholds

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def forest():
    return ensemble.RandomForestClassifier(10, random_state=0)


def booster():
    return XGBClassifier(n_estimators=20, n_jobs=1)


def machine(**options):
    return CalibratedClassifierCV(SVC(**options), cv=2, ensemble=False)


def members():
    return [("forest", forest()), ("booster", booster()), ("machine", machine())]


TAKE_GAPS = {
    "xgboost": booster(),
    "forest": forest(),
    "extra trees": ensemble.ExtraTreesClassifier(5, random_state=0),
    "tree": DecisionTreeClassifier(random_state=0),
    "histogram boosting": ensemble.HistGradientBoostingClassifier(max_iter=10),
    "vote": make_pipeline(
        SimpleImputer(strategy="median"),
        SelectKBest(k=6),
        preprocessing.PowerTransformer(),
        SMOTE(random_state=0),
        preprocessing.MinMaxScaler(),
        ensemble.VotingClassifier(members(), voting="soft", weights=[1, 3, 2]),
    ),
}
NEED_FULL_ROWS = {
    "gradient boosting": ensemble.GradientBoostingClassifier(n_estimators=10),
    "adaboost": ensemble.AdaBoostClassifier(n_estimators=10),
    "adaboost over bayes": ensemble.AdaBoostClassifier(GaussianNB(), n_estimators=3),
    "bagging": ensemble.BaggingClassifier(n_estimators=3, max_features=0.9, random_state=0),
    "logistic": LogisticRegression(),
    "discriminant": LinearDiscriminantAnalysis(),
    "linear machine": make_pipeline(preprocessing.StandardScaler(), machine(kernel="linear")),
    "isotonic": CalibratedClassifierCV(forest(), method="isotonic", cv=2),
    "sigmoid": CalibratedClassifierCV(booster(), cv=2),
    "stack": ensemble.StackingClassifier(members(), cv=2),
    "neighbours": KNeighborsClassifier(),
    "weighted neighbours": KNeighborsClassifier(weights="distance"),
    "bayes": GaussianNB(),
    "network": MLPClassifier((8,), max_iter=200, learning_rate_init=0.02, random_state=0),
    "components": make_pipeline(preprocessing.StandardScaler(), PCA(8), LogisticRegression()),
    "search": GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2),
}


def reloaded(predictor):
    names = [f"f{index}" for index in range(predictor.width)]
    model = Model("table", names, predictor, Thresholds(0.5, 0.9))
    return model_from_bytes(model_bytes(model)).predictor


@pytest.mark.parametrize("name", [*TAKE_GAPS, *NEED_FULL_ROWS])
def test_a_saved_estimator_scores_unseen_rows_as_the_original_does(name, table, gappy_table):
    rows, labels = gappy_table if name in TAKE_GAPS else table
    estimator = (TAKE_GAPS | NEED_FULL_ROWS)[name].fit(rows[:600], labels[:600])
    predictor = reloaded(to_predictor(estimator, rows[:600]))
    expected = estimator.predict_proba(rows)[:, 1]

    scores, contributions = predictor.explain(rows)

    np.testing.assert_allclose(predictor.scores(rows), expected, atol=1e-6)
    np.testing.assert_allclose(scores, expected, atol=1e-6)
    assert predictor.scores(rows[:0]).shape == (0,)
    assert predictor.explain(rows[:0])[1].shape == (0, 8)
    # The label rises with the first column, and the reasons must say so.
    known = ~np.isnan(rows[:, 0])
    assert np.corrcoef(rows[known, 0], contributions[known, 0])[0, 1] > 0.3


@pytest.mark.parametrize(
    "transformer",
    [
        preprocessing.QuantileTransformer(n_quantiles=100),
        preprocessing.QuantileTransformer(n_quantiles=100, output_distribution="normal"),
        preprocessing.PowerTransformer(),
        preprocessing.MinMaxScaler((-1, 2), clip=True),
        preprocessing.RobustScaler(),
        preprocessing.StandardScaler(with_mean=False),
        SimpleImputer(add_indicator=True),
    ],
    ids=str,
)
def test_steps_match_inside_and_outside_the_training_range(transformer, gappy_table):
    rows = gappy_table[0]
    transformer.fit(rows[:300])
    converted = rows
    for step in to_steps(transformer, rows[:300]):
        converted = step.apply(converted)
    np.testing.assert_allclose(converted, transformer.transform(rows), atol=1e-8)


@pytest.mark.parametrize(
    "detector",
    [
        ensemble.IsolationForest(n_estimators=10, random_state=0),
        ensemble.IsolationForest(n_estimators=10, max_features=0.5, random_state=0),
        LocalOutlierFactor(novelty=True),
    ],
    ids=str,
)
def test_outlier_detectors_give_their_anomaly_scores(detector, table):
    rows = table[0]
    predictor = reloaded(to_predictor(detector.fit(rows[:600]), rows[:600]))
    np.testing.assert_allclose(predictor.scores(rows[600:]), -detector.score_samples(rows[600:]))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_libsvm_probabilities_match_to_their_own_precision(table):
    rows, labels = table[0][:, :3], table[1]
    svm = SVC(probability=True, random_state=0).fit(rows, labels)
    expected = svm.predict_proba(rows)[:, 1]
    np.testing.assert_allclose(to_predictor(svm, rows).scores(rows), expected, atol=0.006)


def test_an_early_stopped_booster_keeps_only_its_best_trees(table):
    rows, labels = table
    stopped = XGBClassifier(n_estimators=200, early_stopping_rounds=5, n_jobs=1)
    stopped.fit(rows[:600], labels[:600], eval_set=[(rows[600:], labels[600:])], verbose=False)
    assert len(to_predictor(stopped, rows).sizes) == stopped.best_iteration + 1


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (GaussianProcessClassifier(optimizer=None), "may not hold a GaussianProcessClassifier"),
        (SVC(kernel="poly"), "linear and RBF"),
        (KNeighborsClassifier(p=1), "Euclidean"),
        (XGBClassifier(n_estimators=5, missing=0.0, n_jobs=1), "would score differently"),
    ],
)
def test_what_cannot_be_saved_faithfully_is_refused(estimator, cause, table):
    rows, labels = np.round(table[0][:200, :3]), table[1][:200]
    with pytest.raises(InputError, match=cause):
        to_predictor(estimator.fit(rows, labels), rows)
