import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from chainsieve import learning
from chainsieve.learning import Search
from chainsieve.models.derived import crowding, significant_digits

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 3))
Y = (X[:, 0] + X[:, 1] + RANDOM.normal(0, 0.5, 300) > 0).astype(int)


class Watched(LogisticRegression):
    weights_seen = None

    def fit(self, X, y, sample_weight=None):
        Watched.weights_seen.append(sample_weight)
        return super().fit(X, y, sample_weight)


@pytest.fixture
def fits():
    Watched.weights_seen = []
    return Watched.weights_seen


@pytest.mark.parametrize("ensemble", [learning.VotingEnsemble, learning.StackingEnsemble])
def test_members_are_fitted_once_a_fold_however_many_candidates_are_searched(ensemble, fits):
    fitted = ensemble([Watched(), GaussianNB()], folds=3).fit(X, Y)
    assert len(fitted.trials_) >= 10
    assert len(fits) == 3 + 1


def test_the_vote_gives_least_weight_to_a_member_that_only_memorises():
    members = [LogisticRegression(), DecisionTreeClassifier(max_features=1, random_state=0)]
    regression, tree = learning.VotingEnsemble(members, search=Search("grid")).fit(X, Y).weights_
    assert regression > 1.5 * tree


def test_the_best_members_are_chosen_out_of_fold():
    members = [DummyClassifier(), LogisticRegression(), DecisionTreeClassifier(), GaussianNB()]
    assert learning.BoostingChain(members, best=2).fit(X, Y).chosen_ == [1, 3]


def test_each_link_of_the_chain_weights_the_rows_that_the_last_got_wrong(fits):
    chain = learning.BoostingChain([Watched(), Watched()]).fit(X, Y)
    wrong = chain.estimators_[0].predict(X) != Y
    assert (fits[0] == 1).all()
    assert fits[1][wrong].min() > fits[1][~wrong].max()


@pytest.mark.parametrize("method", ["grid", "optuna"])
def test_tuning_finds_the_depth_that_does_not_overfit(method):
    y = (X[:, 0] > 0) ^ (np.arange(300) % 6 == 0)
    tree = DecisionTreeClassifier(random_state=0)
    tuned = learning.TunedClassifier(tree, {"max_depth": [20, 1, 8]}, search=Search(method))
    assert tuned.fit(X, y).best_params_ == {"max_depth": 1}


@pytest.mark.parametrize("method", ["grid", "optuna"])
def test_an_interrupted_search_resumes_and_ends_as_an_unbroken_one(method, tmp_path):
    space, tried = {"a": range(5), "b": range(5)}, []

    def merit(parameters):
        return -abs(parameters["a"] - 3) - abs(parameters["b"] - 1) / 7

    def objective(parameters):
        tried.append(parameters)
        if len(tried) == 8:
            raise KeyboardInterrupt
        return merit(parameters)

    search = Search(method, trials=20, folder=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        search.run(objective, space, "data")
    resumed = search.run(objective, space, "data")
    assert resumed == Search(method, trials=20).run(merit, space)
    assert len(tried) == len(resumed) + 1
    assert search.run(lambda _: 5.0, space, "other data")[-1].score == 5


def test_a_spent_time_budget_stops_after_one_candidate():
    assert len(Search("grid", seconds=0).run(lambda _: 1.0, {"a": range(50)})) == 1


def test_the_droppers_drop_what_they_name():
    numbers = pd.DataFrame({"a": X[:, 0], "twice": 2 * X[:, 0], "b": X[:, 1], "few": Y})
    table = numbers.assign(
        serial=RANDOM.permutation(300),
        user_id=RANDOM.integers(0, 10**6, 300),
        token=[f"token {n % 90}" for n in range(300)],
        kind=["wallet", "contract"] * 150,
    )

    def kept(dropper, frame):
        return list(dropper.fit(frame).get_feature_names_out())

    assert kept(learning.IdentifierDropper(), table) == ["a", "twice", "b", "few", "kind"]
    assert kept(learning.CorrelatedDropper(), numbers) == ["a", "b", "few"]
    assert kept(learning.FewValuedDropper(), numbers) == ["a", "twice", "b"]


def test_derived_features_find_a_ratio_that_plain_trees_miss():
    random = np.random.default_rng(0)
    rows = random.lognormal(0, 4, (1200, 4))
    y = random.integers(0, 2, 1200)
    rows[:, 1] = rows[:, 0] * (1 + 0.1 * y + random.normal(0, 0.01, 1200))

    def accuracy(derived):
        booster = learning.DerivedBoostingClassifier(derived=derived, rounds=40, learning_rate=0.3)
        return booster.fit(rows[:800], y[:800]).score(rows[800:], y[800:])

    assert accuracy(0) < 0.8
    assert accuracy(20) > 0.97


@pytest.mark.parametrize("stored_as", [np.float64, np.float32])
def test_roundness_does_not_depend_on_how_a_number_was_stored(stored_as):
    values = np.array([0, 1000, 0.001, -0.25, 1.337, 0.1 + 0.2, 0.000441, 3.14159, np.pi, np.nan])
    with np.errstate(all="ignore"):
        digits = significant_digits(values.astype(stored_as).astype(float))
    np.testing.assert_array_equal(digits, [0, 1, 1, 2, 4, 1, 3, 6, 7, np.nan])


def test_crowding_counts_training_values_within_a_thousandth():
    known = np.array([-5, 0, 0, 100, 100.05, 101, np.nan])
    counts = crowding(np.array([100.02, 0, np.nan, 7, -5.001]), known)
    np.testing.assert_array_equal(counts, [2, 2, np.nan, 0, 1])
