"""`chainsieve score`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chainsieve.cli.account_options import (
    AddressesOption,
    AddressOption,
    FilesArgument,
)
from chainsieve.cli.chain_options import ChainOption
from chainsieve.cli.output import (
    FailOnOption,
    FormatOption,
    OutputOption,
    chosen_format,
    emit,
    stop_at,
    wants_findings,
)
from chainsieve.errors import InputError
from chainsieve.progress import log


class Engine(StrEnum):
    LOCAL = "local"
    SPARK = "spark"


def command(
    files: FilesArgument,
    address: AddressOption = None,
    addresses: AddressesOption = None,
    model: Annotated[
        Path | None, typer.Option(help="A model from `train`, in place of the shipped one.")
    ] = None,
    lists: Annotated[bool, typer.Option(help="Apply the installed address lists.")] = True,
    chain: ChainOption = None,
    edges: Annotated[
        Path | None, typer.Option(help="The edge list, for a model trained with --edges.")
    ] = None,
    engine: Annotated[
        Engine,
        typer.Option(
            case_sensitive=False,
            help="With spark, an --output with no extension is a folder of partitioned Parquet.",
        ),
    ] = Engine.LOCAL,
    master: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The Spark master, such as spark://host:7077."),
    ] = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
    fail_on: FailOnOption = None,
) -> None:
    """Score the accounts in history exports, or the rows of a table with --model."""
    from chainsieve.addresses.subjects import Subjects
    from chainsieve.scale.scoring import as_asked, scoring

    subjects = Subjects.of(address or (), addresses) if address or addresses else None
    for_report = chosen_format(row_format, output) == "html"
    detailed = wants_findings(row_format, output)
    if engine is Engine.LOCAL:
        if master is not None:
            raise InputError("--master needs --engine spark")
        with scoring(
            files,
            subjects,
            model,
            lists,
            edges=edges,
            chain=chain,
            detailed=detailed,
            for_report=for_report,
        ) as scored:
            report, provenance = scored.report, scored.provenance()
            emit(
                scored.batches,
                row_format,
                output,
                report=report,
                fail_on=fail_on,
                provenance=provenance,
            )
        return
    if for_report or edges:
        raise InputError("--engine spark takes no --edges and writes no HTML report")
    from chainsieve.scale.cluster import cluster_scores

    named = None if subjects is None else subjects.addresses
    with cluster_scores(files, named, model, lists, master, chain, detailed) as job:
        if output is None or output.suffix or row_format:
            with job.in_order() as batches:
                rows = as_asked(batches, subjects)
                emit(rows, row_format, output, fail_on=fail_on, provenance=job.provenance())
        else:
            log.info("%s", job.provenance())
            stop_at(job.write_partitioned(output), fail_on)
