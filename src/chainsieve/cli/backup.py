"""`chainsieve backup`."""

from pathlib import Path
from typing import Annotated

import typer

from chainsieve.cli.screening_options import ModelsOption, PolicyOption
from chainsieve.cli.service_options import ConfigOption, StoreOption
from chainsieve.progress import log


def command(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The backup to write.")],
    config: ConfigOption = None,
    store: StoreOption = None,
    policy: PolicyOption = None,
    model: ModelsOption = None,
) -> None:
    """Save the store, lists, policy and models in one file, while the service runs."""
    from chainsieve.service.operations.backup import back_up

    files = back_up(store, file, policy, model or ())
    log.info("Saved %s in %s.", ", ".join(["the store", *files]), file)
