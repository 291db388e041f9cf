"""Anvil, Foundry's local node."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chainsieve.errors import ServiceError

_SECONDS_TO_START = 60
_STATES_KEPT = 500  # Or anvil writes older ones to the home folder, and leaves gigabytes there.


def find_anvil() -> str:
    """In a checkout's `node_modules`, or on the PATH."""
    # The platform package's own program: npm's wrapper would leave it running when stopped.
    for folder in Path(__file__).parents:
        for program in folder.glob("node_modules/@foundry-rs/anvil-*/bin/anvil*"):
            return str(program)
    if found := shutil.which("anvil"):
        return found
    raise ServiceError("anvil is missing: install Foundry, or run `npm install` in the checkout")


@contextmanager
def local_chain(*options: str, port: int = 0) -> Iterator[str]:
    """Run an empty chain on loopback, and yield its URL."""
    command = [find_anvil(), "--host", "127.0.0.1", "--port", str(port), "--accounts", "1"]
    command += ["--prune-history", str(_STATES_KEPT), *options]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output")
        with output.open("wb") as sink:
            process = subprocess.Popen(command, stdout=sink, stderr=sink)
        try:
            deadline = time.monotonic() + _SECONDS_TO_START
            while not (found := re.search(rb"Listening on ([\d.:]+)\s", output.read_bytes())):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise ServiceError(f"anvil did not start: {output.read_text()[-300:]}")
                time.sleep(0.01)
            yield f"http://{found[1].decode()}"
        finally:
            process.kill()
            process.wait()
