"""`chainsieve screen`."""

from typing import Annotated

import typer

from chainsieve.cli.output import FailOnOption, FormatOption, OutputOption, chosen_format, emit
from chainsieve.cli.screening_options import ModelsOption, PolicyOption
from chainsieve.progress import log


def command(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Signed transactions in hex, or a node's blocks and receipts. - reads stdin.",
        ),
    ],
    policy: PolicyOption = None,
    history: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="An export of a sender's or payee's past. Repeatable."),
    ] = None,
    model: ModelsOption = None,
    lists: Annotated[bool, typer.Option(help="Apply the installed address lists.")] = True,
    row_format: FormatOption = None,
    output: OutputOption = None,
    fail_on: FailOnOption = None,
) -> None:
    """Run signed transactions or blocks through the guard's rules and policy, offline."""
    from chainsieve.api.screening import screen

    rows = screen(files, policy=policy, history=history or None, models=model or (), lists=lists)
    counts = rows["action"].value_counts(sort=True).iter_rows()
    log.info("Screened %d: %s", rows.height, ", ".join(f"{n:,} {action}" for action, n in counts))
    if chosen_format(row_format, output) == "table":
        rows = rows.drop("rules", "from", "summary")
    emit(rows, row_format, output, fail_on=fail_on)
