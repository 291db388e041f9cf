"""Background work that repeats, and outlasts its own failures."""

import threading
import time
from collections.abc import Callable

from chainsieve.errors import ChainsieveError
from chainsieve.progress import log

_LONGEST_PAUSE = 10
_SECONDS_TO_STOP = 10


class Tasks:
    def __init__(self) -> None:
        self.problems: dict[str, str] = {}
        """Why each failing task last failed. Safe to show: it holds no URL."""
        self.stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def add(self, name: str, seconds: float, work: Callable[[], object]) -> None:
        arguments = name, seconds, work
        self._threads.append(
            threading.Thread(target=self._repeat, args=arguments, name=name, daemon=True)
        )

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self.stopping.set()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for thread in self._threads:
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))

    def _repeat(self, name: str, seconds: float, work: Callable[[], object]) -> None:
        pause = seconds
        while not self.stopping.is_set():
            try:
                work()
            except Exception as error:
                expected = isinstance(error, ChainsieveError | OSError)
                problem = str(error) if expected else f"unexpected {type(error).__name__}"
                if self.problems.get(name) != problem:
                    log.warning("%s: %s", name, problem, exc_info=not expected)
                self.problems[name] = problem
                pause = max(min(2 * pause, _LONGEST_PAUSE), seconds)
            else:
                if self.problems.pop(name, None):
                    log.info("%s: working again", name)
                pause = seconds
            self.stopping.wait(pause)
