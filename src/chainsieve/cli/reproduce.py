"""`chainsieve reproduce`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from chainsieve.cli.output import FormatOption, OutputOption, emit


def command(
    paper: Annotated[str, typer.Argument(help="gu-dib, chaosnet, onu or elliptic-cfs.")],
    data: Annotated[Path, typer.Option(help="The paper's data: a file or its folder.")],
    only: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="Run only this model. Repeatable.")
    ] = None,
    protocol: Annotated[
        Literal["paper", "clean"] | None, typer.Option(help="Run only this protocol.")
    ] = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Run a paper's experiments, and set its published figures beside the measured ones."""
    from chainsieve.api.reproducing import reproduce
    from chainsieve.reports.training import reproduction_report

    rows = reproduce(paper, data, only=only or (), protocol=protocol)
    emit(
        rows,
        row_format,
        output,
        report=lambda: reproduction_report(paper, rows, [data.absolute().name]),
    )
