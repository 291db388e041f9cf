"""TEMPORARY: until `serve` calls `jobs.add_watching`."""

from typing import Any

from chainsieve.service.watcher import following


class Follower(following.Follower):
    def __init__(self, service: Any, node: Any) -> None:
        from chainsieve.service.watcher.jobs import follower_of

        self.__dict__ = follower_of(service, node).__dict__
        self._service = service
        service.on_close(self.resign)

    def step(self) -> None:
        self._service.head = None
        self._service.head = self._head()
        if self._service.options.watch:
            super().step()
