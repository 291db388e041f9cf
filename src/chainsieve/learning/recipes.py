"""Named ways to build an estimator, and the one table of where they live."""

import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from chainsieve.errors import InputError

if TYPE_CHECKING:
    from chainsieve.learning.data.dataset import Array, Dataset
    from chainsieve.models.model import Model

# Each module has `RECIPES`. The first word of a name picks the module, so that only it is imported.
_GENERAL = "chainsieve.learning.general_recipes"
_MODULE_OF_PREFIX = {
    "accounts": "chainsieve.accounts.training",
    "contracts": "chainsieve.contracts.training",
    "bitcoin": "chainsieve.bitcoin.training",
    "chaos": "chainsieve.papers.chaosnet",
    "chaosnet": "chainsieve.papers.chaosnet",
    "onu": "chainsieve.papers.onu",
    "elliptic": "chainsieve.papers.elliptic_cfs",
}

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
    bind: "Callable[[Dataset], tuple[Array, Recipe]] | None" = None
    """For a method that needs the whole dataset, such as its graph: gives the matrix that stands in
    for the features, and the recipe to use on it. Such a recipe can be tested but not saved."""


def find_recipe(wanted: Any) -> Recipe:
    """The recipe of a name, of an estimator, or of `module:name` or `file.py:name` of one."""
    if isinstance(wanted, Recipe):
        return wanted
    if not isinstance(wanted, str):
        return _own(wanted)
    if ":" in wanted:
        return _own(_imported(wanted))
    name = wanted.strip().lower().replace("_", "-")
    module = _MODULE_OF_PREFIX.get(name.split("-")[0], _GENERAL)
    recipes: Sequence[Recipe] = import_module(module).RECIPES
    for recipe in recipes:
        if recipe.name == name:
            return recipe
    known = ", ".join(recipe.name for recipe in all_recipes())
    raise InputError(f"there is no recipe named {wanted!r}. Choose from: {known}")


def all_recipes() -> list[Recipe]:
    """Every named recipe."""
    modules = dict.fromkeys([_GENERAL, *_MODULE_OF_PREFIX.values()])
    return [recipe for module in modules for recipe in import_module(module).RECIPES]


def _imported(reference: str) -> Any:
    """An estimator, or the result of the class or function that makes one."""
    place, _, name = reference.rpartition(":")
    try:
        if place.endswith(".py"):
            found = runpy.run_path(place)[name]
        else:
            found = getattr(import_module(place), name)
        return found() if callable(found) else found
    except Exception as error:  # It is the user's code, and can fail in any way.
        raise InputError(f"cannot load {reference}: {type(error).__name__}: {error}") from error


def _own(estimator: Any) -> Recipe:
    from sklearn.base import clone

    if isinstance(estimator, type) or not all(
        hasattr(estimator, m) for m in ("fit", "predict", "get_params")
    ):
        raise InputError(f"expected a recipe's name or a classifier instance, not {estimator!r}")
    return Recipe(type(estimator).__name__, OWN_ESTIMATOR, lambda _: clone(estimator))
