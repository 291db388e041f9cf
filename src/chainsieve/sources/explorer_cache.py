"""Explorer rows kept on disk, so that a second look-up asks only for newer blocks."""

import hashlib
import time
from pathlib import Path

import msgspec

from chainsieve.progress import log
from chainsieve.sources.explorer_requests import Row
from chainsieve.sources.explorer_settings import ExplorerSettings
from chainsieve.storage import home, replacing

_FORMAT = "v1"
# A block this old is final on mainnet. Younger ones may yet be replaced, so they are not kept.
_FINAL_AFTER_SECONDS = 30 * 60


class RowCache:
    """For each account and list, every row of the blocks up to some block, oldest first."""

    def __init__(self, settings: ExplorerSettings) -> None:
        explorer = hashlib.sha256(settings.url.encode()).hexdigest()[:16]
        self._folder = home() / "cache" / "explorer" / _FORMAT / f"{settings.chain_id}-{explorer}"

    def _path(self, address: str, action: str) -> Path:
        return self._folder / address[2:4] / f"{address}.{action}.json"

    def read(self, address: str, action: str) -> list[Row]:
        """The kept rows. A missing or damaged file only means that all are fetched again."""
        try:
            return msgspec.json.decode(self._path(address, action).read_bytes(), type=list[Row])
        except (OSError, msgspec.DecodeError):
            return []

    def write(self, address: str, action: str, rows: list[Row]) -> None:
        """Keep those of the rows that are final. They must end at the end of a block."""
        newest = time.time() - _FINAL_AFTER_SECONDS
        final = len(rows)
        while final and not _is_older(rows[final - 1], newest):
            final -= 1
        if not final:
            return
        try:
            with replacing(self._path(address, action)) as scratch:
                scratch.write_bytes(msgspec.json.encode(rows[:final]))
        except OSError as error:
            log.warning("The history was not cached: %s", error)


def _is_older(row: Row, moment: float) -> bool:
    stamp = str(row.get("timeStamp"))
    return stamp.isdecimal() and int(stamp) < moment
