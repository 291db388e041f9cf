"""Servers on loopback, for the benchmarks that call them over HTTP."""

import socket
import subprocess
import time
import uuid
from contextlib import contextmanager

from benchmarks.harness import CHAINSIEVE, ROOT
from chainsieve.service.store.database import Store
from chainsieve.service.web.access.tokens import Role, add_token


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def server(*command, port=None):
    """Start a command in which `PORT` stands for a free port."""
    port = port or free_port()
    arguments = [str(port if part == "PORT" else part) for part in command]
    with subprocess.Popen(arguments, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as client:
                    if not client.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()


@contextmanager
def served(path, home):
    """The port of `chainsieve serve` on the store at `path`, and the headers that sign in."""
    with Store(path) as store:
        headers = {"authorization": f"Bearer {add_token(store, uuid.uuid4().hex, Role.ADMIN)}"}
    command = CHAINSIEVE, "serve", "--port", "PORT", "--store", path
    with server("env", f"CHAINSIEVE_HOME={home}", *command) as port:
        yield port, headers
