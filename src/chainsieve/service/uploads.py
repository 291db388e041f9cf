"""Verdicts on the exports that people upload. A child process reads and scores them."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from fastapi import UploadFile

from chainsieve.chain.networks import ETHEREUM, Network
from chainsieve.entities.lists import AddressLists
from chainsieve.errors import InputError, ServiceError
from chainsieve.findings import Assessment
from chainsieve.models.files import model_bytes
from chainsieve.service import upload_scoring
from chainsieve.service.child_process import ChildProcess, Exhausted
from chainsieve.service.core import Service
from chainsieve.service.refusals import TooLargeError
from chainsieve.service.store.histories import save_history
from chainsieve.sources.transfers import History
from chainsieve.tables.files import Upload
from chainsieve.tables.limits import OversizedError

MEMORY_BYTES = 2 << 30
SECONDS = 60
# Each waits in one of the 40 threads that the rest of the API needs too.
MOST_WAITING = 16


class UploadScorer:
    """The child process, and the queue for it."""

    def __init__(self, memory_bytes: int = MEMORY_BYTES, seconds: float = SECONDS) -> None:
        self._child = ChildProcess(memory_bytes, seconds)
        self._turn, self._places = threading.Lock(), threading.Semaphore(MOST_WAITING)
        self._prepared: tuple[str, AddressLists] | None = None

    def warm_up(self, service: Service) -> None:
        """Start the child in the background, so that the first upload is as quick as the rest."""

        def prepare() -> None:
            with self._turn, suppress(Exhausted, ServiceError):
                self._prepare(service)

        threading.Thread(target=prepare, name="uploads", daemon=True).start()

    def assess(
        self,
        service: Service,
        files: Sequence[UploadFile],
        addresses: Sequence[str],
        *,
        keep: bool,
        drawn: bool = True,
    ) -> tuple[list[Assessment], History]:
        if not self._places.acquire(blocking=False):
            raise ServiceError(f"{MOST_WAITING} uploads are waiting already: try again soon")
        try:
            with self._turn:
                self._prepare(service)
                uploads = [Upload(f.filename or "the upload", f.file.read()) for f in files]
                work, chain = upload_scoring.assess, _stated_network(service)
                return self._child.call(
                    work, uploads, list(addresses), chain, keep=keep, drawn=drawn
                )
        except OversizedError as error:
            raise TooLargeError(str(error)) from None
        except Exhausted:
            self.warm_up(service)
            raise TooLargeError(
                f"the upload could not be scored within {self._child.memory_bytes >> 20:,} MiB and "
                f"{self._child.seconds:g} seconds: score it with `chainsieve score`"
            ) from None
        finally:
            self._places.release()

    def _prepare(self, service: Service) -> None:
        model, lists = service.account_scorer.model, service.lists
        if not self._child.running or self._prepared != (model.id, lists):
            self._prepared = None
            self._child.call(upload_scoring.prepare, model_bytes(model), lists)
            self._prepared = model.id, lists


_scorer = UploadScorer()


def warm_up(service: Service) -> None:
    _scorer.warm_up(service)


def assess_uploads(
    service: Service,
    files: Sequence[UploadFile],
    addresses: Sequence[str],
    *,
    keep: bool = False,
    drawn: bool = True,
) -> tuple[list[Assessment], History]:
    """Score the exports. With `keep`, their owner's history replaces the stored one.

    Unless it is kept or `drawn`, the history comes without its transfers.
    """
    assessments, history = _scorer.assess(service, files, addresses, keep=keep, drawn=drawn)
    if keep:
        _keep(service, history)
    return assessments, history


def _stated_network(service: Service) -> Network | None:
    """The service's chain, unless it is mainnet or a fork of it, which files are by default."""
    return None if service.network.wrapped == ETHEREUM.wrapped else service.network


def _keep(service: Service, history: History) -> None:
    if len(history.owners) != 1 or history.transfers["block"].null_count():
        raise InputError("only one account's own export, with block numbers, can be kept")
    if history.network.id not in (service.network.id, (_stated_network(service) or ETHEREUM).id):
        raise InputError(f"this export is from {history.network.name}, and cannot be kept here")
    save_history(service.store, history.owners[0], history)
    service.accounts.rescore([service.accounts.find(history.owners[0])])
