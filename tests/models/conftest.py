import numpy as np
import pytest


@pytest.fixture(scope="session")
def table():
    """Synthetic rows with skew and ties, and labels that depend on the first three columns."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(900, 8))
    labels = (rows[:, 0] + rows[:, 1] * rows[:, 2] + 0.4 * random.normal(size=900) > 0.5).astype(
        int
    )
    rows[:, 3] = np.exp(2 * rows[:, 3])
    rows[:, 4] = np.round(rows[:, 4], 1)
    return rows, labels


@pytest.fixture(scope="session")
def gappy_table(table):
    rows, labels = table
    return np.where(np.random.default_rng(1).random(rows.shape) < 0.1, np.nan, rows), labels
