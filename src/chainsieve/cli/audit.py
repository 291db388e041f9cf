"""`chainsieve audit`."""

import typer

from chainsieve.cli import data_options as meaning
from chainsieve.cli.output import FailOnOption, FormatOption, OutputOption, emit
from chainsieve.progress import log


def command(
    context: typer.Context,
    data: meaning.DataArgument,
    label: meaning.LabelOption = None,
    labels: meaning.LabelsOption = None,
    positive: meaning.PositiveOption = None,
    id: meaning.IdOption = None,
    group: meaning.GroupOption = None,
    time: meaning.TimeOption = None,
    drop: meaning.DropOption = None,
    edges: meaning.EdgesOption = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
    fail_on: FailOnOption = None,
) -> None:
    """Find what would make a model's score on labelled data too good to be true."""
    from chainsieve.api.learning import audit
    from chainsieve.research.options import Meaning

    result = audit(data, **meaning.passed_on(context, Meaning.__optional_keys__))
    if result.rows.is_empty():
        log.info("The audit found nothing")
    emit(result.rows, row_format, output, report=result.report, fail_on=fail_on)
