"""Every figure that an evaluation reports. Rows can be weighted, which makes a bootstrap cheap."""

from dataclasses import asdict, dataclass

import numpy as np

from chainsieve.learning.data.dataset import Array
from chainsieve.models.model import Thresholds

FALSE_ALARM_RATES = {"recall_at_0.1pct_fpr": 0.001, "recall_at_1pct_fpr": 0.01}


@dataclass(frozen=True)
class Costs:
    """The constants of economic efficiency (Onu et al., equation 4), as shares of an amount."""

    gain: float = 0.03
    """k: earned on an ordinary row that is let through. A missed fraud loses 1 - k."""
    penalty: float = 0.01
    """p: lost on a false alarm."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a model said about test rows, beside the truth."""

    labels: Array
    scores: Array
    predictions: Array
    amounts: Array | None = None
    thresholds: Thresholds | None = None

    def confusion(self, weights: Array | None = None) -> Array:
        """Counts with the true class down and the predicted class across, ordinary first."""
        cells = 2 * self.labels.astype(np.intp) + self.predictions.astype(np.intp)
        return np.bincount(cells, weights, minlength=4).reshape(2, 2)

    def curve(self, weights: Array | None = None) -> tuple[Array, Array]:
        """False and true alarms as the threshold falls past each distinct score, from (0, 0)."""
        return self._curve(self._ranks(), np.ones(len(self.labels)) if weights is None else weights)

    def metrics(self, costs: Costs | None = None) -> dict[str, float]:
        """Each metric by name. One that the rows cannot define is NaN."""
        return self._measure(self._ranks(), np.ones(len(self.labels)), costs or Costs())

    def intervals(
        self, groups: Array, costs: Costs | None = None, *, rounds: int = 200, seed: int = 0
    ) -> dict[str, tuple[float, float]]:
        """95% percentile intervals, from drawing whole groups with replacement."""
        distinct, group_of = np.unique(groups, return_inverse=True)
        size, ranks, random = len(distinct), self._ranks(), np.random.default_rng(seed)
        draws = []
        for _ in range(rounds):
            drawn = np.bincount(random.integers(size, size=size), minlength=size)
            draws.append(self._measure(ranks, drawn[group_of].astype(float), costs or Costs()))
        bounds = {}
        for name in draws[0]:
            if defined := [draw[name] for draw in draws if not np.isnan(draw[name])]:
                low, high = np.quantile(defined, [0.025, 0.975])
                bounds[name] = (float(low), float(high))
        return bounds

    def _ranks(self) -> Array:
        return np.unique(-self.scores, return_inverse=True)[1] + 1

    def _curve(self, ranks: Array, weights: Array) -> tuple[Array, Array]:
        fraud = weights * self.labels
        return np.bincount(ranks, weights - fraud).cumsum(), np.bincount(ranks, fraud).cumsum()

    def _measure(self, ranks: Array, weights: Array, costs: Costs) -> dict[str, float]:
        worth = weights if self.amounts is None else weights * self.amounts
        with np.errstate(invalid="ignore", divide="ignore"):
            figures = {
                **_of_decisions(self.confusion(weights)),
                **_of_ranking(*self._curve(ranks, weights)),
                **_of_money(self.confusion(worth), costs),
                **_of_errors(np.abs(self.labels - self.scores), weights, weights * self.labels),
                **self._of_verdicts(weights),
            }
        return {name: float(value) for name, value in figures.items()}

    def _of_verdicts(self, weights: Array) -> dict[str, float]:
        figures = {}
        for verdict, lowest in asdict(self.thresholds).items() if self.thresholds else ():
            for name, label in (("recall", 1), ("fpr", 0)):
                own = weights * (self.labels == label)
                figures[f"{name}_at_{verdict}"] = own @ (self.scores >= lowest) / own.sum()
        return figures


def _of_decisions(confusion: Array) -> dict[str, float]:
    right, actual, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    precision = np.nan_to_num(right / predicted)
    recall, f1 = right / actual, 2 * right / (actual + predicted)
    accuracy = right.sum() / actual.sum()
    chance = actual @ predicted / actual.sum() ** 2
    return {
        "fraud_f1": f1[1],
        "fraud_precision": precision[1],
        "fraud_recall": recall[1],
        "ordinary_f1": f1[0],
        "ordinary_precision": precision[0],
        "ordinary_recall": recall[0],
        "accuracy": accuracy,
        "macro_f1": f1.mean(),
        "macro_precision": precision.mean(),
        "macro_recall": recall.mean(),
        "kappa": (accuracy - chance) / (1 - chance),
    }


def _of_ranking(false: Array, true: Array) -> dict[str, float]:
    recall, false_rate = true / true[-1], false / false[-1]
    return {
        "roc_auc": float(np.trapezoid(recall, false_rate)),
        "average_precision": np.diff(recall) @ np.nan_to_num(true / (true + false))[1:],
        **{
            name: recall[false <= rate * false[-1]][-1] if false[-1] else np.nan
            for name, rate in FALSE_ALARM_RATES.items()
        },
    }


def _of_money(worth: Array, costs: Costs) -> dict[str, float]:
    """Relative efficiency is 0 for letting everything through and 1 for making no mistake."""
    (passed, false_alarms), (missed, caught) = worth
    efficiency = costs.gain * passed - ((1 - costs.gain) * missed + costs.penalty * false_alarms)
    perfect = costs.gain * (passed + false_alarms)
    unscreened = perfect - (1 - costs.gain) * (missed + caught)
    relative = (efficiency - unscreened) / (perfect - unscreened) if missed + caught else np.nan
    return {"economic_efficiency": efficiency, "relative_economic_efficiency": relative}


def _of_errors(errors: Array, weights: Array, fraud_weights: Array) -> dict[str, float]:
    """A percentage error divides by the label, so it exists for fraud rows only."""
    mape = errors @ fraud_weights / fraud_weights.sum()
    return {
        "mae": errors @ weights / weights.sum(),
        "rmse": np.sqrt(errors**2 @ weights / weights.sum()),
        "mape": mape,
        "vape": (errors - mape) ** 2 @ fraud_weights / fraud_weights.sum(),
    }
