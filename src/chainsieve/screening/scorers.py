"""Users' own models, in place of the shipped ones."""

import os
from collections.abc import Iterable

from chainsieve.errors import InputError
from chainsieve.models.files import load_model
from chainsieve.models.model import Model


def models_by_subject(models: Iterable[Model | str | os.PathLike[str]]) -> dict[str, Model]:
    chosen: dict[str, Model] = {}
    for given in models:
        model = given if isinstance(given, Model) else load_model(given)
        if model.subject == "table" or model.subject in chosen:
            raise InputError("screening takes one account model and one contract model at most")
        chosen[model.subject] = model
    return chosen
