"""`chainsieve models`: change the models of a service, running or not, through its store."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chainsieve.cli.output import FormatOption, OutputOption, emit
from chainsieve.cli.service_options import ConfigOption, StoreOption
from chainsieve.progress import log

command = typer.Typer(no_args_is_help=True, help="Swap, roll back or recalibrate served models.")

_ACTOR = "command line"


class Subject(StrEnum):
    ACCOUNTS = "accounts"
    CONTRACTS = "contracts"


SubjectArgument = Annotated[Subject, typer.Argument()]


@command.command()
def show(
    store: StoreOption = None,
    config: ConfigOption = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Print the models in use."""
    import polars as pl

    from chainsieve.service.models.versions import current_model, current_version
    from chainsieve.service.store.database import Store

    rows = []
    with Store(store) as opened:
        for subject in Subject:
            model, version = current_model(opened, subject), current_version(opened, subject)
            origin, limits = version.origin if version else "shipped", model.thresholds
            rows.append((subject.value, model.id, origin, limits.elevated, limits.high))
    columns = ["subject", "model", "origin", "elevated", "high"]
    emit(pl.DataFrame(rows, schema=columns, orient="row"), row_format, output)


@command.command()
def use(file: Path, store: StoreOption = None, config: ConfigOption = None) -> None:
    """Put an account or contract model into use."""
    from chainsieve.models.files import load_model
    from chainsieve.service.models.versions import promote
    from chainsieve.service.store.database import Store

    model = load_model(file)
    with Store(store) as opened:
        promote(opened, model, "upload", file.name, _ACTOR)
    log.info("Now using model %s for %s.", model.id, model.subject)


@command.command()
def versions(
    store: StoreOption = None,
    config: ConfigOption = None,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Print the stored versions, newest first."""
    import polars as pl

    from chainsieve.service.models.versions import Version, list_versions
    from chainsieve.service.store.database import Store

    with Store(store) as opened:
        rows = [version.model_dump() for version in list_versions(opened)]
    table = pl.DataFrame(rows, schema=list(Version.model_fields), infer_schema_length=None)
    times = pl.from_epoch(pl.col("time", "rolled_back").cast(pl.Int64)).dt.to_string("%FT%TZ")
    emit(table.with_columns(times), row_format, output)


@command.command()
def rollback(
    subject: SubjectArgument = Subject.ACCOUNTS,
    version: Annotated[
        int | None, typer.Option(min=1, max=2**53, help="Refuse unless this version is in use.")
    ] = None,
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Go back to the model that was in use before this one."""
    from chainsieve.service.models.versions import roll_back
    from chainsieve.service.store.database import Store

    with Store(store) as opened:
        log.info("%s", roll_back(opened, subject, version).summary)


@command.command()
def restore(
    version: Annotated[int, typer.Argument(min=1, max=2**53)],
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Put a stored version into use again, as after a rollback."""
    from chainsieve.service.models import versions as model_versions
    from chainsieve.service.store.database import Store

    with Store(store) as opened:
        model = model_versions.restore(opened, version, _ACTOR)
    log.info("Now using model %s for %s.", model.id, model.subject)


@command.command()
def reset(
    subject: SubjectArgument = Subject.ACCOUNTS,
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Leave the model that `serve --model` gave, for the shipped one and its versions."""
    from chainsieve.models.files import shipped_model
    from chainsieve.service.models.versions import current_model, start_from
    from chainsieve.service.store.database import Store

    with Store(store) as opened:
        start_from(opened, shipped_model(subject))
        log.info("Now using model %s for %s.", current_model(opened, subject).id, subject)


@command.command()
def recalibrate(
    apply: Annotated[bool, typer.Option("--apply", help="Put the thresholds into use.")] = False,
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Find the account thresholds that 1% and 0.1% of this deployment's traffic reach."""
    from chainsieve.service.models import recalibration
    from chainsieve.service.store.database import Store

    with Store(store) as opened:
        outcome = recalibration.recalibrate(opened, _ACTOR, apply=apply)
    print(outcome.summary)
    log.info("These are now in use." if apply else "Nothing was changed: --apply does that.")
