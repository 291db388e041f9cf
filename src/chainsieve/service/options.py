"""Everything that `serve` can be told."""

from dataclasses import dataclass, field
from pathlib import Path

from chainsieve.service.store.retention import Retention
from chainsieve.sources.explorer_settings import ExplorerKind


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """URLs can hold keys and passwords, so `repr` leaves them out."""

    node: str | None = field(default=None, repr=False)
    node_ws: str | None = field(default=None, repr=False)
    bundler: str | None = field(default=None, repr=False)
    """Where user operations go, if not to the node."""
    store: str | Path | None = field(default=None, repr=False)
    policy: Path | None = None
    watch_only: bool = False
    models: tuple[Path, ...] = ()
    """Account or contract models to use in place of the shipped ones."""

    explorer: ExplorerKind | None = None
    explorer_url: str | None = field(default=None, repr=False)
    explorer_rate: float | None = None
    chain_id: int | None = None
    """The node must agree. Without a node, it says which chain is meant."""
    list_hours: float | None = None
    """How often to download the public lists."""
    list_mirror: str | None = field(default=None, repr=False)

    watch: bool = True
    pending: bool = False
    backfill: range = range(0)
    poll_seconds: float = 1
    node_seconds: float = 30
    retention: Retention = field(default_factory=Retention)

    host: str = "127.0.0.1"
    port: int = 8645
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
