"""Where chainsieve keeps its state, and how it replaces a file without damaging it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """The state folder: `CHAINSIEVE_HOME`, or the platform's data folder. It may not exist yet."""
    if chosen := os.environ.get("CHAINSIEVE_HOME"):
        return Path(os.path.expanduser(chosen))  # noqa: PTH111 (Path's raises on `~nobody`)
    return user_data_path("chainsieve", appauthor=False)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
