"""Every kind of labelled data and every named recipe. Each is imported only when it is needed."""

import runpy
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

from chainsieve.errors import InputError
from chainsieve.learning.data.dataset import Dataset
from chainsieve.learning.data.readers import DataRequest
from chainsieve.learning.recipes import DEFAULT, OWN_ESTIMATOR, Recipe, as_recipe


def load_dataset(request: DataRequest) -> Dataset:
    """The rows, unlabelled ones too, from the first reader that knows the data."""
    for read in _readers():
        if (dataset := read(request)) is not None:
            if not request.labels_optional:
                dataset.require_both_classes()
            return dataset
    raise InputError("no data was given")


def _readers() -> Iterator[Callable[[DataRequest], Dataset | None]]:
    """In the order in which to ask them. Each gives None for data of another kind."""
    from chainsieve.bitcoin import training as bitcoin
    from chainsieve.contracts import training as contracts

    yield from (contracts.read_code_files, bitcoin.read_dataset, contracts.read_code_tables)
    from chainsieve.accounts import training as accounts
    from chainsieve.learning.data import labelled_tables

    yield from (accounts.read_dataset, labelled_tables.read_dataset)


def all_recipes() -> Iterator[Recipe]:
    """Every named recipe, with those that are quickest to import first."""
    from chainsieve.accounts import training as accounts
    from chainsieve.bitcoin import training as bitcoin
    from chainsieve.contracts import training as contracts

    yield from (DEFAULT, *accounts.RECIPES, *contracts.RECIPES, *bitcoin.RECIPES)
    from chainsieve.learning import general_recipes

    yield from general_recipes.RECIPES
    from chainsieve.papers import chaosnet, elliptic_cfs, onu

    yield from (*chaosnet.RECIPES, *onu.RECIPES, *elliptic_cfs.RECIPES)


def find_recipe(wanted: Any) -> Recipe:
    """The recipe of a name, of an estimator, or of `module:name` or `file.py:name` of one."""
    if not isinstance(wanted, str):
        return as_recipe(wanted)
    if ":" in wanted:
        return as_recipe(_users_estimator(wanted))
    name = wanted.strip().lower().replace("_", "-")
    if found := next((recipe for recipe in all_recipes() if recipe.name == name), None):
        return found
    known = ", ".join(recipe.name for recipe in all_recipes())
    raise InputError(f"there is no recipe named {wanted!r}. Choose from: {known}")


def find_recipes(wanted: Any) -> list[Recipe]:
    """The recipes of one wish, a list of them or a mapping from names, no two named alike."""
    if isinstance(wanted, Mapping):
        return [replace(find_recipe(each), name=str(name)) for name, each in wanted.items()]
    if wanted is None:
        return []
    recipes = [*map(find_recipe, wanted if isinstance(wanted, list | tuple) else [wanted])]
    uses = Counter(recipe.name for recipe in recipes)
    names = [
        " ".join(repr(recipe.build(0)).split())
        if uses[recipe.name] > 1 and recipe.summary == OWN_ESTIMATOR
        else recipe.name
        for recipe in recipes
    ]
    return [replace(r, name=name) for r, name in zip(recipes, distinct(names), strict=True)]


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number after each that has come before."""
    turns = [names[: place + 1].count(name) for place, name in enumerate(names)]
    return [name if n == 1 else f"{name} #{n}" for name, n in zip(names, turns, strict=True)]


def _users_estimator(reference: str) -> Any:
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
