"""Downloading the public lists on a schedule."""

import math
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from chainsieve.entities.public import PUBLIC_LISTS
from chainsieve.entities.store import AddressList, folder_state
from chainsieve.entities.update import GITHUB, update_lists
from chainsieve.errors import ChainsieveError, ServiceError
from chainsieve.progress import log
from chainsieve.storage import home

SECONDS_BETWEEN_TRIES = 300
NO_BLOCK_LIST = (
    "no block list is installed, so sanctioned and reported addresses pass: "
    "run `chainsieve lists update`"
)


def _stamp() -> Path:
    return home() / "lists" / ".updated"


def last_update() -> float | None:
    """When a scheduled update last succeeded for every list. It outlasts a restart."""
    with suppress(OSError):
        return _stamp().stat().st_mtime
    return None


class ListUpdater:
    """Renews the public lists that are installed, or installs them all if none is."""

    def __init__(self, hours: float, mirror: str | None) -> None:
        self._seconds, self._mirror = 3600 * hours, mirror or GITHUB
        self._names: list[str] | None = None
        """Those of an update that has yet to succeed."""

    def step(self) -> None:
        if time.time() - (last_update() or 0) < self._seconds:
            return
        if self._names is None:
            self._names = [name for name in folder_state() if name in PUBLIC_LISTS]
        failures = []
        for name, outcome in update_lists(self._names, mirror=self._mirror):
            if isinstance(outcome, ChainsieveError):
                failures.append(f"{name}: {outcome}")
            else:
                log.info("Updated the list %s: %d addresses", name, len(outcome.entries))
        if failures:
            raise ServiceError("; ".join(failures))
        self._names = None
        _stamp().touch()


def age_in_seconds(listed: AddressList) -> float:
    """The age of a list's data, which a new download of the same data does not change."""
    try:
        return time.time() - datetime.fromisoformat(listed.date).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return math.inf
