"""A real `chainsieve serve`, for the benchmarks that call it over HTTP."""

import os
import re
import subprocess
import uuid
from contextlib import contextmanager

from benchmarks.harness import CHAINSIEVE
from chainsieve.service.access.tokens import Role, add_token
from chainsieve.service.store.database import Store


@contextmanager
def served(path, home):
    """The port of a server on the store at `path`, and the headers that sign in to it."""
    with Store(path) as store:
        headers = {"authorization": f"Bearer {add_token(store, uuid.uuid4().hex, Role.ADMIN)}"}
    command = [CHAINSIEVE, "serve", "--port", "0", "--store", str(path)]
    environment = os.environ | {"CHAINSIEVE_HOME": str(home)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            ports = (re.search(r"\.1:(\d+)", line) for line in server.stderr)
            yield int(next(filter(None, ports))[1]), headers
        finally:
            server.terminate()
