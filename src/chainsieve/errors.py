"""The exceptions that chainsieve raises on purpose. Their messages are written for users."""


class ChainsieveError(Exception):
    """Base of every expected failure. The command line prints it and exits with 2."""


class InputError(ChainsieveError, ValueError):
    """A file, address or option cannot be used as given."""


class ServiceError(ChainsieveError):
    """An explorer, node or download failed. This never means "nothing found"."""
