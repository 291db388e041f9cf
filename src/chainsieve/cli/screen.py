"""`chainsieve screen`."""

from typing import Annotated

import typer

from chainsieve.cli.chain_options import ChainOption
from chainsieve.cli.output import (
    FailOnOption,
    FormatOption,
    OutputOption,
    chosen_format,
    emit,
    wants_findings,
)
from chainsieve.cli.screening_options import ModelsOption, PolicyOption
from chainsieve.findings import REASON_SEPARATOR
from chainsieve.progress import log


def command(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Signed transactions, wallet requests, or blocks and receipts. - reads stdin.",
        ),
    ],
    node: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A node that looks up code and simulates each call."),
    ] = None,
    chain: ChainOption = None,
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
    """Say what transactions and signatures do, and what the guard would do with them."""
    import polars as pl

    from chainsieve.screening.offline import screen_files

    detailed = wants_findings(row_format, output)
    rows, provenance = screen_files(
        files, policy, history or None, model or (), lists, node, chain, detailed=detailed
    )
    counts = rows["action"].value_counts(sort=True).iter_rows()
    log.info("Screened %d: %s", rows.height, ", ".join(f"{n:,} {action}" for action, n in counts))
    if chosen_format(row_format, output) == "table":
        is_quoted = pl.col("reasons").str.contains(pl.col("summary"), literal=True)
        said = pl.col("changes", "reasons", "remedy").replace("", None)
        lines = pl.concat_str(
            pl.when(~is_quoted).then("summary"), said, separator=REASON_SEPARATOR, ignore_nulls=True
        )
        rows = rows.select(
            pl.coalesce("hash", "from").alias("hash or signer"), "action", "verdict", reasons=lines
        )
    emit(rows, row_format, output, fail_on=fail_on, provenance=provenance)
