"""Why the console or the API turns a request down, and the HTTP status of each cause."""

from chainsieve.errors import ChainsieveError, InputError, ServiceError
from chainsieve.service.store.holds import HoldError


class NotFoundError(ChainsieveError):
    pass


class ConflictError(ChainsieveError):
    """The request is well formed, but the present state does not allow it."""


class TooLargeError(InputError):
    pass


_STATUSES = (
    (NotFoundError, 404),
    (ConflictError | HoldError, 409),
    (TooLargeError, 413),
    (ServiceError, 503),
)


def status_of(error: ChainsieveError) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 422)
