"""Telling when the watcher has stalled. It reads the store, so any guard on that store can."""

import time

from chainsieve.errors import ServiceError

FAILING_SECONDS = 5
"""A failure that passes sooner stops nothing."""

_STALL_SECONDS, _STALL_BLOCKS = 60, 5
_MOST_SECONDS_BEHIND = 300


class StallDetector:
    def __init__(self, block_seconds: float) -> None:
        self._block_seconds = block_seconds
        self._position: int | None = None
        self._since = time.monotonic()

    def check(self, position: int | None, head: int, problem: str | None) -> None:
        """Raises `ServiceError` if the watcher is stuck, or it or the node is far back."""
        now, behind = time.monotonic(), 1 if position is None else head - position
        if behind <= 0 or position != self._position:
            self._position, self._since = position, now
        if -behind * self._block_seconds > _MOST_SECONDS_BEHIND:
            raise ServiceError(
                "the node is far behind the stored blocks: let it sync, or give another --store "
                "if its chain was reset"
            )
        if behind <= 0:
            return
        patience = max(_STALL_SECONDS, _STALL_BLOCKS * self._block_seconds)
        if now - self._since > (FAILING_SECONDS if problem else patience):
            raise ServiceError(f"it is stuck: {problem or 'no block has been stored lately'}")
        if behind * self._block_seconds > _MOST_SECONDS_BEHIND:
            raise ServiceError("it is catching up, and over five minutes of blocks behind")
