"""Searching for the best parameters: over a grid or by Optuna, with a time budget and resume."""

import itertools
import json
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import joblib

from chainsieve.errors import InputError
from chainsieve.progress import progress
from chainsieve.storage import replacing

Method = Literal["grid", "optuna"]
Parameters = dict[str, Any]
Space = Mapping[str, Sequence[Any]]


class SearchTrial(NamedTuple):
    parameters: Parameters
    score: float


@dataclass(frozen=True)
class Search:
    """How to search. At least one candidate is tried, whatever the budget.

    Examples
    --------
    >>> Search("grid").run(lambda tried: -abs(tried["depth"] - 4), {"depth": [2, 4, 8]})[0]
    SearchTrial(parameters={'depth': 4}, score=0)
    """

    method: Method = "optuna"
    trials: int = 40
    """How many candidates Optuna proposes. A grid search tries them all."""
    seconds: float | None = None
    """No new candidate is started after this long."""
    folder: str | Path | None = None
    """Where finished trials are kept. The same search on the same data carries on from them."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in ("grid", "optuna") or self.trials < 1:
            raise InputError("a search is by grid or by optuna, with at least one trial")

    def run(
        self, objective: Callable[[Parameters], float], space: Space, subject: Any = None
    ) -> list[SearchTrial]:
        """The trials, best first. `subject` is all that the objective depends on, for resuming."""
        started = time.monotonic()
        identity = joblib.hash(subject) if self.folder else ""
        size = math.prod(map(len, space.values()))
        trials: dict[tuple[int, ...], SearchTrial] = {}

        def score(choices: tuple[int, ...]) -> float:
            if choices not in trials:
                parameters = {n: space[n][i] for n, i in zip(space, choices, strict=True)}
                trials[choices] = SearchTrial(
                    parameters, self._kept(objective, parameters, identity)
                )
            return trials[choices].score

        grid = self.method == "grid"
        steps = (
            map(score, itertools.product(*(range(len(values)) for values in space.values())))
            if grid
            else self._proposals(score, space)
        )
        with progress("Searching", size if grid else self.trials) as advance:
            for _ in steps:
                advance(1)
                late = self.seconds is not None and time.monotonic() - started >= self.seconds
                if late or len(trials) == size:
                    break
        return sorted(trials.values(), key=lambda trial: -trial.score)

    def _proposals(self, score: Callable[[tuple[int, ...]], float], space: Space) -> Iterator[None]:
        """Optuna chooses positions in the lists of values, so it can use their order."""
        import optuna

        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=self.seed)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        optuna.logging.set_verbosity(verbosity)
        for _ in range(self.trials):
            trial = study.ask()
            choices = (
                trial.suggest_int(name, 0, len(values) - 1) for name, values in space.items()
            )
            study.tell(trial, score(tuple(choices)))
            yield

    def _kept(
        self, objective: Callable[[Parameters], float], parameters: Parameters, identity: str
    ) -> float:
        """A seeded search asks for the same candidates again, so kept scores are all it needs."""
        if not self.folder:
            return objective(parameters)
        path = Path(self.folder) / f"{joblib.hash((identity, parameters))}.json"
        if path.exists():
            return float(json.loads(path.read_bytes())["score"])
        score = objective(parameters)
        with replacing(path) as scratch:
            scratch.write_text(json.dumps({"parameters": parameters, "score": score}, default=repr))
        return score
