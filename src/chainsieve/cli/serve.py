"""`chainsieve serve`."""

import re
from typing import Annotated

import typer

from chainsieve.cli.explorer_options import ExplorerUrlOption, RateOption
from chainsieve.cli.screening_options import ModelsOption, PolicyOption, PortOption
from chainsieve.cli.service_options import (
    BundlerOption,
    ConfigOption,
    NodeChainOption,
    NodeOption,
    NodeSocketOption,
    StoreOption,
    WatchOnlyOption,
)
from chainsieve.errors import InputError
from chainsieve.sources.explorer_settings import ExplorerKind

_ANY_BLOCK = 1 << 62


def _blocks(text: str | None) -> range:
    if text is None:
        return range(0)
    found = re.fullmatch(r"(\d{1,15})(?:-(\d{1,15})?)?", text.strip())
    if not found or not (blocks := range(int(found[1]), int(found[2] or _ANY_BLOCK) + 1)):
        raise InputError("--backfill takes FIRST-LAST, or FIRST for every block from there on")
    return blocks


def command(
    config: ConfigOption = None,
    node: NodeOption = None,
    node_ws: NodeSocketOption = None,
    bundler: BundlerOption = None,
    node_seconds: Annotated[float, typer.Option(min=0.1, help="How long to wait for it.")] = 30,
    chain: NodeChainOption = None,
    store: StoreOption = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: PortOption = 8645,
    policy: PolicyOption = None,
    watch_only: WatchOnlyOption = False,
    model: ModelsOption = None,
    watch: Annotated[bool, typer.Option(help="Follow the chain.")] = True,
    pending: Annotated[bool, typer.Option("--pending", help="Watch the pending pool too.")] = False,
    backfill: Annotated[
        str | None, typer.Option(metavar="FIRST[-LAST]", help="Also read these earlier blocks.")
    ] = None,
    poll_seconds: Annotated[float, typer.Option(min=0.01, help="How often to ask for blocks.")] = 1,
    history_days: Annotated[float, typer.Option(min=1, help="How long to keep transfers.")] = 14,
    record_days: Annotated[
        float, typer.Option(min=1, help="How long to keep payees, alerts and the audit log.")
    ] = 365,
    explorer: Annotated[
        ExplorerKind | None,
        typer.Option(case_sensitive=False, help="Complete partial histories from this explorer."),
    ] = None,
    explorer_url: ExplorerUrlOption = None,
    rate: RateOption = None,
    update_lists: Annotated[
        float | None,
        typer.Option(metavar="HOURS", min=0.1, help="Download the public block lists this often."),
    ] = None,
    list_mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Where to download them, if not from GitHub.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that clients call this host.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A web site whose pages may call the guard and screen."),
    ] = None,
) -> None:
    """Guard a node, watch its chain, and serve the review console and the HTTP API."""
    from chainsieve.chain_settings import find_network
    from chainsieve.service.options import Options
    from chainsieve.service.server import serve
    from chainsieve.service.store.retention import Retention

    if node is None and (pending or backfill or node_ws or bundler):
        raise InputError("--pending, --backfill, --node-ws and --bundler need --node")
    if not watch and (pending or backfill):
        raise InputError("--pending and --backfill need the watcher: leave out --no-watch")
    options = Options(
        node=node,
        node_ws=node_ws,
        bundler=bundler,
        node_seconds=node_seconds,
        store=store,
        policy=policy,
        watch_only=watch_only,
        models=tuple(model or ()),
        explorer=explorer,
        explorer_url=explorer_url,
        explorer_rate=rate,
        chain_id=find_network(chain).id if chain else None,
        list_hours=update_lists,
        list_mirror=list_mirror,
        watch=watch,
        pending=pending,
        backfill=_blocks(backfill),
        poll_seconds=poll_seconds,
        retention=Retention(history_days, record_days),
        host=host,
        port=port,
        allowed_hosts=tuple(allow_host or ()),
        allowed_origins=tuple(allow_origin or ()),
    )
    serve(options)
