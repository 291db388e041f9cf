"""Gu and Dib's soft vote on the Kaggle table, preparation included, beside scikit-learn.

The peer is scikit-learn's fastest form of it: one preparation, shared by the three members.
"""

import numpy as np
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA
from benchmarks.row_timing import figures, timed
from chainsieve.kernels import always_compile
from chainsieve.learning.estimators.preparation import prepared
from chainsieve.learning.general_recipes import best_three
from chainsieve.models.convert import to_predictor
from chainsieve.papers.kaggle_table import KaggleTable


def compare(transform, training, rows, labels):
    members = list(zip(("forest", "booster", "machine"), best_three(0), strict=True))
    vote = prepared(VotingClassifier(members, voting="soft"), transform=transform, seed=0)
    predictor = to_predictor(vote.fit(training, labels), training)
    np.testing.assert_allclose(predictor.scores(rows), vote.predict_proba(rows)[:, 1], atol=1e-6)
    ours, theirs = timed(predictor.scores, rows), timed(vote.predict_proba, rows)
    work = f"Gu and Dib's vote, {transform} transform"
    yield from figures(work, len(rows), ours, "scikit-learn", theirs)


def run():
    always_compile()
    table = KaggleTable(DATA).published
    training, rows, labels, _ = train_test_split(
        table.features.astype(np.float64), table.labels, test_size=0.2, random_state=123
    )
    with threadpool_limits(1):
        for transform in ("quantile", "power"):
            yield from compare(transform, training, rows, labels)
