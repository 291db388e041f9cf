import math

import numpy as np
import pytest
from scipy.sparse import eye_array
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from chainsieve.bitcoin.graph import Graph
from chainsieve.errors import InputError
from chainsieve.learning.estimators.bayes import (
    BayesianLogisticRegression,
    BayesianNetworkClassifier,
)
from chainsieve.learning.estimators.convolution import GraphConvolutionClassifier, NodeSets
from chainsieve.learning.estimators.mixed_boosting import MixedBoostingClassifier
from chainsieve.models.convolution import normalised

STUMP = DecisionTreeClassifier(max_depth=1, random_state=0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "classifier",
    [
        BayesianNetworkClassifier(),
        BayesianLogisticRegression(),
        MixedBoostingClassifier([STUMP, KNeighborsClassifier(7)], passes=1),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_the_scikit_learn_contract(classifier):
    check_estimator(classifier)


def test_the_network_recovers_a_chain_and_its_probabilities():
    random = np.random.default_rng(0)
    y = random.random(20_000) < 0.3
    first = y ^ (random.random(len(y)) < 0.2)
    second = first ^ (random.random(len(y)) < 0.1)
    third = second ^ (random.random(len(y)) < 0.1)
    network = BayesianNetworkClassifier().fit(np.c_[first, third, second], y)
    assert list(network.parents_) == [0, 2, 0]
    # The copies add nothing to the first feature; naive Bayes would count them again.
    exact = 0.3 * 0.8 / (0.3 * 0.8 + 0.7 * 0.2)
    assert network.predict_proba([[1, 1, 1]])[0, 1] == pytest.approx(exact, abs=0.02)
    assert GaussianNB().fit(np.c_[first, third, second], y).predict_proba([[1, 1, 1]])[0, 1] > 0.8


def test_bayesian_logistic_regression_finds_the_weights_and_their_prior():
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(4000, 30)), random.normal(scale=0.5, size=30)
    model = BayesianLogisticRegression().fit(X, random.random(4000) < expit(X @ weights))
    errors = (model.weights_[:-1] - weights) / np.sqrt(np.diag(model.covariance_)[:-1])
    assert 0.6 < errors.std() < 1.4
    assert model.precision_ == pytest.approx(1 / np.mean(weights**2), rel=0.25)


def test_bayesian_logistic_regression_doubts_what_it_has_not_seen():
    X = np.c_[np.linspace(-2, 2, 60), np.zeros(60)]
    model = BayesianLogisticRegression().fit(X, X[:, 0] + np.sin(40 * X[:, 0]) > 0)
    seen, unseen = model.predict_proba([[2, 0], [2, 50]])[:, 1]
    assert seen > 0.9 and 0.5 < unseen < 0.6


def test_boosting_turns_stumps_into_a_diagonal():
    X = np.random.default_rng(0).normal(size=(1600, 2))
    y = X.sum(axis=1) > 0
    boosted = MixedBoostingClassifier([STUMP], passes=40).fit(X[:800], y[:800])
    alone = STUMP.fit(X[:800], y[:800]).score(X[800:], y[800:])
    assert alone < 0.8 and boosted.score(X[800:], y[800:]) > 0.92
    error = np.mean(boosted.estimators_[0].predict(X[:800]) != y[:800])
    assert boosted.votes_[0] == pytest.approx(math.log((1 - error) / error))


def test_boosting_refuses_members_at_chance():
    with pytest.raises(InputError, match="chance"):
        MixedBoostingClassifier([DummyClassifier()]).fit(np.zeros((16, 1)), [0, 1] * 8)


def test_the_gcn_learns_from_unlabelled_neighbours():
    pytest.importorskip("torch")
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    features = np.r_[random.normal(size=200), 8 * y + random.normal(size=200)].astype("f4")[:, None]
    nodes = np.arange(200)[:, None]

    def accuracy(edges):
        adjacency = normalised(Graph.from_edges(400, edges).links)
        each_alone = eye_array(400, dtype="f4", format="csr")
        gcn = GraphConvolutionClassifier(NodeSets(adjacency, features, each_alone))
        return gcn.fit(nodes[:120], y[:120]).score(nodes[120:], y[120:])

    assert accuracy(np.c_[nodes + 200, nodes]) > 0.9
    assert accuracy(np.empty((0, 2), int)) < 0.7
