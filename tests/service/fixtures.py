"""Anvil, PostgreSQL and a guard, as fixtures. A conftest imports the ones that it needs."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import pytest

from chainsieve.service.demo.local_chain import local_chain
from chainsieve.service.options import Options
from chainsieve.service.server import running
from tests.service.support import Chain, Guarded, Relay, eventually


@pytest.fixture
def chain():
    with local_chain("--slots-in-an-epoch", "4") as url, Chain(url) as node:
        yield node


@pytest.fixture
def relay(chain):
    with Relay(chain) as server:
        yield server


def _postgres_programs():
    found = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    assert found, "PostgreSQL is not installed: scripts/test installs it"
    return Path(found).resolve().parent


@pytest.fixture(scope="session")
def postgres_server():
    programs = _postgres_programs()
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        quietly = {
            "user": user,
            "cwd": folder,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        initdb = [
            programs / "initdb",
            "-D",
            folder,
            "-U",
            "test",
            "-A",
            "trust",
            "-N",
            "-E",
            "UTF8",
        ]
        subprocess.run(initdb, check=True, **quietly)
        command = [
            programs / "postgres",
            "-D",
            folder,
            "-F",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            "",
        ]
        with subprocess.Popen(command, **quietly) as server:
            ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            try:
                eventually(lambda: subprocess.call(ready) == 0)
                yield f"postgresql://test@127.0.0.1:{port}"
            finally:
                server.send_signal(signal.SIGQUIT)  # Immediate shutdown, children included.


def new_database(server):
    """The URL of an empty database."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


@contextmanager
def database_away(url):
    server, _, name = url.rpartition("/")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        ending = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
        admin.execute(ending, [name])
        try:
            yield
        finally:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@pytest.fixture
def postgres(postgres_server):
    return new_database(postgres_server)


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    """An empty store of each kind."""
    return (
        request.getfixturevalue("postgres")
        if request.param == "postgres"
        else tmp_path / "store.db"
    )


@pytest.fixture
def start(chain, tmp_path):
    """Starts a guard in this process. `policy` is the text of its policy file."""
    numbers = itertools.count()
    with ExitStack() as stack:

        def started(policy="", **options):
            patience = "" if "lookup_seconds" in policy else "lookup_seconds = 60\n"
            options["policy"] = tmp_path / f"policy-{next(numbers)}.toml"
            options["policy"].write_text(patience + policy)
            options = {"node": chain.url, "port": 0, "poll_seconds": 0.05} | options
            guard = Guarded(stack.enter_context(running(Options(**options))))
            stack.callback(guard.http.close)
            if options["node"] and options.get("watch", True):
                guard.catch_up(chain)
            return guard

        started.stop_all = stack.close
        yield started
