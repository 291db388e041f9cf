"""`chainsieve demo`."""

import signal
import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

from chainsieve.cli.output import FormatOption, OutputOption, emit
from chainsieve.cli.screening_options import PortOption
from chainsieve.progress import log


def command(
    stay: Annotated[
        bool, typer.Option("--stay", help="Keep the chain and the console up until Ctrl-C.")
    ] = False,
    port: PortOption = 0,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Play a drainer, a permit and three other frauds on a local chain. Needs anvil."""
    import polars as pl

    from chainsieve.service.demo.play import SceneStep, play
    from chainsieve.service.demo.stage import staged
    from chainsieve.service.server import announce

    log.info("Starting a local chain. Its accounts and payments are synthetic.")
    with staged(port) as stage:
        emit(pl.DataFrame(list(play(stage)), SceneStep._fields, orient="row"), row_format, output)
        if not stay:
            log.info("Run it with --stay to review the held transactions in the console.")
            return
        announce(stage.guard)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that the chain is stopped too.
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
