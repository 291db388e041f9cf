"""Running a paper's experiments, and setting its published figures beside the measured ones."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from chainsieve.errors import InputError
from chainsieve.papers import chaosnet, elliptic_cfs, gu_dib, onu
from chainsieve.papers.experiments import Experiment
from chainsieve.progress import log

PAPERS = {
    "gu-dib": gu_dib.experiments,
    "chaosnet": chaosnet.experiments,
    "onu": onu.experiments,
    "elliptic-cfs": elliptic_cfs.experiments,
}

_SCHEMA = pl.Schema(
    {
        "model": pl.String(),
        "protocol": pl.String(),
        "metric": pl.String(),
        "published": pl.Float64(),
        "measured": pl.Float64(),
    }
)


def run_paper(
    paper: str, data: Path, only: Sequence[str] = (), protocol: str | None = None
) -> pl.DataFrame:
    """The rows of a paper's tables: all of them, or those of some models or of one protocol."""
    if paper not in PAPERS:
        raise InputError(f"there is no paper named {paper!r}. Choose from: {', '.join(PAPERS)}")
    if not data.exists():
        raise InputError(f"{data} does not exist")
    chosen = _choose(PAPERS[paper](data), only, protocol)
    rows = []
    for number, experiment in enumerate(chosen, start=1):
        log.info(
            "[%d/%d] %s, %s protocol", number, len(chosen), experiment.model, experiment.protocol
        )
        measured = experiment.measure()
        rows += [
            (experiment.model, experiment.protocol, metric, published, measured.get(metric))
            for metric, published in experiment.published.items()
        ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row").fill_nan(None)


def _choose(
    experiments: Iterable[Experiment], only: Sequence[str], protocol: str | None
) -> list[Experiment]:
    if protocol not in (None, "paper", "clean"):
        raise InputError(f"the protocol is paper or clean, not {protocol!r}")
    experiments = list(experiments)
    models = dict.fromkeys(experiment.model for experiment in experiments)
    if unknown := [name for name in only if name not in models]:
        raise InputError(
            f"this paper has no model {unknown[0]!r}. Choose from: {', '.join(models)}"
        )
    return [
        experiment
        for experiment in experiments
        if experiment.model in (only or models) and protocol in (None, experiment.protocol)
    ]
