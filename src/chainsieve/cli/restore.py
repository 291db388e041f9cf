"""`chainsieve restore`."""

from pathlib import Path
from typing import Annotated

import typer

from chainsieve.cli.service_options import ConfigOption, StoreOption
from chainsieve.progress import log


def command(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="What `backup` wrote.")],
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Make a store and its lists from a backup. Nothing is overwritten."""
    from chainsieve.service.operations.backup import restore

    log.info("Restored %s.", ", ".join(["the store", *map(str, restore(file, store))]))
