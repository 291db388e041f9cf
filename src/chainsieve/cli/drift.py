from chainsieve.cli import data_options as options
from chainsieve.cli.output import FormatOption, OutputOption, emit
from chainsieve.cli.period_options import PeriodOption, StartOption


def command(
    data: options.DataArgument,
    time: options.TimeOption = None,
    period: PeriodOption = None,
    start: StartOption = None,
    id: options.IdOption = None,
    drop: options.DropOption = None,
    edges: options.EdgesOption = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Raise an alarm for each period whose rows differ from earlier ones. Needs no labels."""
    from chainsieve.api.over_time import drift
    from chainsieve.learning.data.readers import DataRequest
    from chainsieve.reports.over_time import over_time_report

    rows = drift(data, period=period, start=start, time=time, id=id, drop=drop or (), edges=edges)
    files = DataRequest(data, edges=edges).file_names
    emit(rows, row_format, output, report=lambda: over_time_report(rows, files))
