"""Putting the service together and running it."""

import asyncio
import gc
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, cast

import uvicorn

from chainsieve.errors import InputError, ServiceError
from chainsieve.progress import log
from chainsieve.service import uploads
from chainsieve.service.app import App
from chainsieve.service.core import Service
from chainsieve.service.guard.messages import MOST_BYTES
from chainsieve.service.operations.list_updates import (
    NO_BLOCK_LIST,
    SECONDS_BETWEEN_TRIES,
    ListUpdater,
)
from chainsieve.service.options import Options
from chainsieve.service.watcher.jobs import add_watching
from chainsieve.service.web.access.tokens import LINK_MINUTES, first_link_code
from chainsieve.service.web.application import create_web_app

_MOST_CONNECTIONS = 4096
_SECONDS_TO_FINISH = 3
_SECONDS_TO_LOAD = 5
_COMPILING = "Compiling, which can take a minute on the first start after an install"
_NO_SIMULATION = "the node has neither eth_simulateV1 nor debug_traceCall, so no call is simulated"


class Running(NamedTuple):
    url: str
    service: Service


def _listen(options: Options) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        listener = socket.create_server((options.host, options.port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"cannot listen on {options.host}:{options.port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Calls that wait for a node that hangs get an error, where uvicorn would cancel them."""
        app = cast(App, self.config.app)
        timer = asyncio.get_running_loop().call_later(_SECONDS_TO_FINISH, app.interrupt)
        await super().shutdown(sockets)
        timer.cancel()


def _assemble(service: Service, *, watcher_apart: bool) -> uvicorn.Server:
    options = service.options
    service.every(5 * options.poll_seconds, "holds", service.review.sweep)
    add_watching(service, own_process=watcher_apart)
    if options.list_hours:
        updater = ListUpdater(options.list_hours, options.list_mirror)
        service.every(SECONDS_BETWEEN_TRIES, "list updates", updater.step)
    config = uvicorn.Config(
        App(service, create_web_app(service)),
        lifespan="on",
        log_config=None,
        access_log=False,  # A sign-in link holds a secret.
        server_header=False,
        proxy_headers=False,
        ws_max_size=MOST_BYTES,
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    return _Server(config)


def announce(running: Running) -> None:
    url, service = running
    if service.node is None:
        log.info("Serving look-ups and uploads at %s. There is no node to guard.", url)
    else:
        mode = " in watch-only mode" if service.policy.watch_only else ""
        log.info("Guarding %s (chain %d)%s at %s", service.node.name, service.chain_id, mode, url)
    if facts := service.lookups.node_facts:
        with suppress(ServiceError):  # Each reply says it too.
            if facts.simulation_method() is None:
                log.warning("Note: %s.", _NO_SIMULATION)
    if not service.lists.blocked and not service.options.list_hours:
        log.warning("Note: %s.", NO_BLOCK_LIST)
    if code := first_link_code(service.store):
        link = f"{url}/sign-in?token={code}"
        log.info("Sign in to the console (once, within %d minutes): %s", LINK_MINUTES, link)


def tune_interpreter() -> None:
    """The audit log's thread and the collector would each keep a request waiting for 5 ms."""
    sys.setswitchinterval(0.0001)
    gc.freeze()
    gc.set_threshold(20_000)


def _warm_up(service: Service) -> None:
    remark = threading.Timer(_SECONDS_TO_LOAD, log.info, [_COMPILING])
    remark.start()
    try:
        service.warm_up()
    finally:
        remark.cancel()
    uploads.warm_up(service)


def serve(options: Options) -> None:
    """Serve until interrupted."""
    with _listen(options) as listener, Service(options) as service:
        server = _assemble(service, watcher_apart=True)
        _warm_up(service)
        tune_interpreter()
        announce(Running(_url(listener), service))
        server.run([listener])


@contextmanager
def running(options: Options) -> Iterator[Running]:
    """The service in a thread of this process, for as long as the block lasts."""
    with _listen(options) as listener, Service(options) as service:
        server = _assemble(service, watcher_apart=False)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise ServiceError("the server did not start")
                time.sleep(0.005)
            yield Running(_url(listener), service)
        finally:
            server.should_exit = True
            thread.join()
