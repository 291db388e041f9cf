"""`reproduce`."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from chainsieve.papers.reproduction import run_paper


def reproduce(
    paper: str,
    data: str | os.PathLike[str],
    *,
    only: str | Sequence[str] = (),
    protocol: str | None = None,
) -> pl.DataFrame:
    """A paper's tables as `model`, `protocol`, `metric`, `published` and `measured`."""
    return run_paper(paper, Path(data), [only] if isinstance(only, str) else only, protocol)
