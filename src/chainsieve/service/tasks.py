"""Background work that repeats, and outlasts its own failures."""

import threading
import time
from collections.abc import Callable

from chainsieve.errors import ChainsieveError
from chainsieve.progress import log

_LONGEST_PAUSE = 2  # Payments wait for the watcher, so it must be back soon after an outage.
_SECONDS_TO_FINISH = 1
_SECONDS_TO_STOP = 5


class Tasks:
    def __init__(self) -> None:
        self.problems: dict[str, str] = {}
        """Why each failing task last failed. Safe to show: it holds no URL."""
        self._failing_since: dict[str, float] = {}
        self.stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def add(self, name: str, seconds: float, work: Callable[[], object]) -> None:
        arguments = name, seconds, work
        self._threads.append(
            threading.Thread(target=self._repeat, args=arguments, name=name, daemon=True)
        )

    def seconds_failing(self, name: str) -> float:
        since = self._failing_since.get(name)
        return 0 if since is None else time.monotonic() - since

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self, interrupt: Callable[[], object]) -> None:
        """Let the work under way finish. `interrupt` ends what is still waiting for others."""
        self.stopping.set()
        self._join(_SECONDS_TO_FINISH)
        interrupt()
        self._join(_SECONDS_TO_STOP)

    def _join(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))

    def _repeat(self, name: str, seconds: float, work: Callable[[], object]) -> None:
        pause = seconds
        while not self.stopping.is_set():
            try:
                work()
            except Exception as error:
                if self.stopping.is_set():
                    return
                expected = isinstance(error, ChainsieveError | OSError)
                problem = str(error) if expected else f"unexpected {type(error).__name__}"
                if self.problems.get(name) != problem:
                    log.warning("%s: %s", name, problem, exc_info=not expected)
                self._failing_since.setdefault(name, time.monotonic())
                self.problems[name] = problem
                pause = max(min(2 * pause, _LONGEST_PAUSE), seconds)
            else:
                self._failing_since.pop(name, None)
                if self.problems.pop(name, None):
                    log.info("%s: working again", name)
                pause = seconds
            self.stopping.wait(pause)
