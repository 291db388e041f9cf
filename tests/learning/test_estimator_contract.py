"""Every estimator passes scikit-learn's own checks."""

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import LocalOutlierFactor
from sklearn.utils.estimator_checks import check_estimator

from chainsieve import learning
from chainsieve.learning import Search

MEMBERS = [LogisticRegression(), GaussianNB()]
ONE_TRIAL = Search("grid", seconds=0)

ESTIMATORS = [
    learning.IdentifierDropper(),
    learning.CorrelatedDropper(),
    learning.FewValuedDropper(),
    learning.ChaosFeatures(),
    learning.ChaosNetClassifier(),
    learning.OutlierClassifier(learning.IsolationForest(n_estimators=5, random_state=0)),
    learning.OutlierClassifier(LocalOutlierFactor(3, novelty=True)),
    learning.LSTMClassifier(units=4, epochs=1, learning_rate=0.2),
    learning.DerivedBoostingClassifier(rounds=8, learning_rate=0.5),
    learning.VotingEnsemble(MEMBERS, search=ONE_TRIAL, folds=2),
    learning.VotingEnsemble(MEMBERS, voting="hard", search=ONE_TRIAL, folds=2),
    learning.StackingEnsemble(MEMBERS, meta_learners=[LogisticRegression()], folds=2),
    learning.BoostingChain(MEMBERS),
    learning.TunedClassifier(GaussianNB(), {"var_smoothing": [1e-9, 1e-3]}, folds=2),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_passes_the_estimator_checks(estimator):
    if isinstance(estimator, learning.LSTMClassifier):
        pytest.importorskip("torch")
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 30
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_every_exported_name_exists():
    assert all(callable(getattr(learning, name)) for name in learning.__all__)
