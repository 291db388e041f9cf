"""Named ways to build an estimator. `research.catalogue` finds them by name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from chainsieve.errors import InputError

if TYPE_CHECKING:
    from chainsieve.learning.data.dataset import Array, Dataset
    from chainsieve.models.model import Model

OWN_ESTIMATOR = "Your own estimator"


@dataclass(frozen=True)
class Recipe:
    """An unfitted scikit-learn classifier with everything that it learns inside it."""

    name: str
    summary: str
    build: Callable[[int], Any]
    """Makes the estimator from a seed. If its `fit` has a `groups` parameter, it gets them."""
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """What tuning searches, by `set_params` name."""
    finish: "Callable[[Model, Any, Dataset], Model] | None" = None
    """Last changes to the model, given the fitted estimator and its training rows."""
    bind: "Callable[[Dataset], Bound] | None" = None
    """For a method that needs more than a row's own features, such as the graph around it."""

    def on(self, dataset: "Dataset") -> "Bound":
        """What to fit, and to which matrix, for this dataset."""
        if self.bind:
            return self.bind(dataset)
        return Bound(self, dataset.features, dataset.feature_names)


class Bound(NamedTuple):
    """A recipe that is ready for one dataset."""

    recipe: Recipe
    inputs: "Array"
    """What its estimator is given, with a row for each of the dataset's."""
    feature_names: tuple[str, ...]
    """The dataset's features that it learns from."""


def as_recipe(wanted: Any) -> Recipe:
    """The recipe itself, or the one that copies an estimator."""
    if isinstance(wanted, Recipe):
        return wanted
    from sklearn.base import clone

    if isinstance(wanted, type) or not all(
        hasattr(wanted, method) for method in ("fit", "predict", "get_params")
    ):
        raise InputError(f"expected a recipe or a classifier instance, not {wanted!r}")
    return Recipe(type(wanted).__name__, OWN_ESTIMATOR, lambda _: clone(wanted))


def _derived_boosting(seed: int) -> Any:
    from chainsieve.learning.estimators.derived_boosting import DerivedBoostingClassifier

    return DerivedBoostingClassifier(random_state=seed)


DEFAULT = Recipe(
    "default",
    "Three boosted tree models over the features and ratios, roundness and crowding of them",
    _derived_boosting,
    {"derived": [0, 60, 120], "rounds": [200, 400, 800], "learning_rate": [0.04, 0.07, 0.12]},
)
