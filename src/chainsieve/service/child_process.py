"""Work on strangers' input, in a process whose crash, memory and time cannot touch the service."""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import polars as pl

from chainsieve.errors import ChainsieveError, ServiceError

P = ParamSpec("P")
R = TypeVar("R")

_THREAD_POOLS = "POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"
_NICENESS = 10


class Exhausted(Exception):
    """The child ended before it answered: it ran out of memory or time, or crashed."""


class ChildProcess:
    """Runs one call at a time, and stays up between calls. Not for use by two threads at once."""

    def __init__(self, memory_bytes: int, seconds: float) -> None:
        self.memory_bytes, self.seconds = memory_bytes, seconds
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self.stop)

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def call(self, function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        """The result of a module-level function, or its `ChainsieveError`."""
        process = self._process if self._process and self.running else self._start()
        assert process.stdin and process.stdout
        try:
            pickle.dump((function, args, kwargs), process.stdin)
            process.stdin.flush()
            # From this service's own child, which runs no code from its input.
            result, error = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.stop()
            raise Exhausted from None
        if error is not None:
            raise error
        return result  # type: ignore[no-any-return]

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:
                process.kill()

    def _start(self) -> "subprocess.Popen[bytes]":
        self.stop()
        environment = os.environ | dict.fromkeys(_THREAD_POOLS, "1")
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        command = [sys.executable, "-P", "-m", __name__, str(self.memory_bytes), str(self.seconds)]
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                # Ctrl-C is the service's to handle. In a session of its own, Linux would give
                # the child an equal share of the processor, however nice it is.
                process_group=0,
            )
        except OSError as error:
            raise ServiceError(f"no process could be started for this work: {error}") from None
        return self._process


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        """A table goes compressed, as the service's interpreter stands still while it is copied."""
        if isinstance(value, pl.DataFrame):
            return pl.read_ipc, (value.write_ipc(None, compression="zstd").getvalue(),)
        return NotImplemented


def _confine(memory_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        os.nice(_NICENESS)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # The service itself has a lower limit, which holds here too.
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    with suppress(OSError):  # If the machine runs out of memory first, Linux is to end this one.
        Path("/proc/self/oom_score_adj").write_text("1000")


def _serve(memory_bytes: int, seconds: float) -> None:
    """Answer calls until the service closes the pipe, as it does however it ends."""
    _confine(memory_bytes)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    calls = os.fdopen(0, "rb")
    while calls.peek(1):
        function, args, kwargs = pickle.load(calls)
        # This timer ends the process even while native code holds the interpreter.
        faulthandler.dump_traceback_later(seconds, exit=True)
        reply: tuple[Any, Exception | None]
        try:
            reply = function(*args, **kwargs), None
        except MemoryError:
            return
        except ChainsieveError as error:
            reply = None, error
        except Exception:
            reply = None, RuntimeError(traceback.format_exc())
        faulthandler.cancel_dump_traceback_later()
        _Pickler(replies).dump(reply)
        replies.flush()
        del args, kwargs, reply


if __name__ == "__main__":
    _serve(int(sys.argv[1]), float(sys.argv[2]))
