"""The watcher as a process of its own, so that no block holds up the guard's interpreter."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from chainsieve.errors import ChainsieveError, ServiceError
from chainsieve.progress import log

_SECONDS_TO_STOP = 3
_NICENESS = 5


class Parent(logging.Handler):
    """The child's end of the pipe, which carries its log and its tasks' problems."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe, self._sending = pipe, threading.Lock()

    def emit(self, record: logging.LogRecord) -> None:
        self.send((record.levelno, self.format(record)))

    def send(self, message: object) -> None:
        with self._sending, suppress(OSError):
            self._pipe.send(message)

    def report_until_stopped(self, problems: Mapping[str, str], left_out: Container[str]) -> None:
        """Returns when the parent closes the pipe, as it also does by dying."""
        gc.freeze()
        gc.set_threshold(20_000)
        reported = None
        while True:
            now = {task: why for task, why in dict(problems).items() if task not in left_out}
            if now != reported:
                self.send(reported := now)
            if self._pipe.poll(0.2):
                return


def _child(work: Callable[[Parent], None], pipe: Connection, level: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal sends it to the parent too.
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    parent = Parent(pipe)
    log.handlers, log.propagate = [parent], False
    log.setLevel(level)
    try:
        work(parent)
    except (ChainsieveError, OSError) as error:
        parent.send({"start": str(error)})


class WatcherProcess:
    def __init__(self, work: Callable[[Parent], None]) -> None:
        """`work` must pickle."""
        self._work = work
        self._running: tuple[BaseProcess, Connection] | None = None
        self._problems: dict[str, str] = {}

    def check(self) -> None:
        """Start it if it is not running. Raises `ServiceError` while anything in it is failing."""
        process, pipe = self._running = self._running or self._start()
        try:
            while pipe.poll():
                match pipe.recv():
                    case (level, line):
                        log.log(level, "%s", line)
                    case problems:
                        self._problems = problems
        except (EOFError, OSError):
            self.close()
            ended = f"the watcher's process ended with code {process.exitcode}"
            self._problems = {"start": self._problems.get("start", ended)}
        if self._problems:
            raise ServiceError("; ".join(dict.fromkeys(self._problems.values())))

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")  # A fork would copy other threads' locks.
        ours, theirs = context.Pipe()
        arguments = self._work, theirs, log.getEffectiveLevel()
        process = context.Process(target=_child, args=arguments, name="watcher", daemon=True)
        process.start()
        theirs.close()
        log.info("Watching blocks in process %s", process.pid)
        return process, ours

    def close(self) -> None:
        if self._running is not None:
            (process, pipe), self._running = self._running, None
            pipe.close()
            process.join(_SECONDS_TO_STOP)
            process.kill()  # The store is written in transactions, so this loses nothing.
            process.join()
