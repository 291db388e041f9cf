"""`chainsieve serve`."""

import re
from typing import Annotated

import typer

from chainsieve.cli.explorer_options import ExplorerUrlOption, RateOption
from chainsieve.cli.screening_options import ModelsOption, PolicyOption, PortOption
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


def _url_option(variable: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="URL", envvar=variable, help=text)  # type: ignore[no-any-return]


def command(
    node: Annotated[
        str | None,
        _url_option("CHAINSIEVE_NODE", "The node to guard. Without one, only look-ups are served."),
    ] = None,
    node_ws: Annotated[
        str | None, _url_option("CHAINSIEVE_NODE_WS", "Its WebSocket, if not at the same address.")
    ] = None,
    store: Annotated[
        str | None, _url_option("CHAINSIEVE_STORE", "A SQLite file or a postgresql:// URL.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: PortOption = 8645,
    policy: PolicyOption = None,
    watch_only: Annotated[
        bool, typer.Option("--watch-only", help="Raise alerts, but forward everything.")
    ] = False,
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
    chain_id: Annotated[
        int | None, typer.Option(min=1, help="The explorer's chain, if there is no node to say.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that clients call this host.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A web site whose pages may call the guard."),
    ] = None,
) -> None:
    """Guard a node, watch its chain, and serve the review console and the HTTP API."""
    from chainsieve.service.options import Options
    from chainsieve.service.server import serve
    from chainsieve.service.store.retention import Retention

    if node is None and (pending or backfill or node_ws):
        raise InputError("--pending, --backfill and --node-ws need --node")
    if not watch and (pending or backfill):
        raise InputError("--pending and --backfill need the watcher: leave out --no-watch")
    options = Options(
        node=node,
        node_ws=node_ws,
        store=store,
        policy=policy,
        watch_only=watch_only,
        models=tuple(model or ()),
        explorer=explorer,
        explorer_url=explorer_url,
        explorer_rate=rate,
        chain_id=chain_id,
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
