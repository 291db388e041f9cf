"""`chainsieve doctor`."""

import typer

from chainsieve.cli.output import FormatOption, OutputOption, emit
from chainsieve.cli.screening_options import PolicyOption
from chainsieve.cli.service_options import (
    BundlerOption,
    ConfigOption,
    NodeChainOption,
    NodeOption,
    StoreOption,
    WatchOnlyOption,
)


def command(
    config: ConfigOption = None,
    node: NodeOption = None,
    bundler: BundlerOption = None,
    chain: NodeChainOption = None,
    store: StoreOption = None,
    policy: PolicyOption = None,
    watch_only: WatchOnlyOption = False,
    row_format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Say what this node, store and set of lists protect against. Exit 1 if a part is failing."""
    import polars as pl

    from chainsieve.chain_settings import find_network
    from chainsieve.service.operations.doctor import Check, Health, examine
    from chainsieve.service.options import Options

    options = Options(
        node=node,
        bundler=bundler,
        chain_id=find_network(chain).id if chain else None,
        store=store,
        policy=policy,
        watch_only=watch_only,
    )
    checks = examine(options)
    rows = [tuple(map(str, check)) for check in checks]
    emit(pl.DataFrame(rows, Check._fields, orient="row"), row_format, output)
    raise typer.Exit(int(any(check.status is Health.FAILING for check in checks)))
