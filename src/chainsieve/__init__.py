"""Self-hosted fraud screening for Ethereum and Bitcoin.

The functions here mirror the commands. Each is imported on first use, so that scoring never
pays for the training stack.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chainsieve.errors import ChainsieveError, InputError, ServiceError
from chainsieve.findings import Assessment, Finding, Verdict

if TYPE_CHECKING:
    from chainsieve.api.checking import check
    from chainsieve.api.contracts import contract
    from chainsieve.api.histories import history
    from chainsieve.api.learning import audit, evaluate, train
    from chainsieve.api.over_time import drift, label_next, walk_forward
    from chainsieve.api.reproducing import reproduce
    from chainsieve.api.scoring import score, score_batches
    from chainsieve.api.screening import screen
    from chainsieve.api.tracing import trace

__version__ = "0.2.0"

__all__ = [
    "Assessment",
    "ChainsieveError",
    "Finding",
    "InputError",
    "ServiceError",
    "Verdict",
    "audit",
    "check",
    "contract",
    "drift",
    "evaluate",
    "history",
    "label_next",
    "reproduce",
    "score",
    "score_batches",
    "screen",
    "trace",
    "train",
    "walk_forward",
]

_API_MODULES = {
    "audit": "learning",
    "check": "checking",
    "contract": "contracts",
    "drift": "over_time",
    "evaluate": "learning",
    "history": "histories",
    "label_next": "over_time",
    "reproduce": "reproducing",
    "score": "scoring",
    "score_batches": "scoring",
    "screen": "screening",
    "trace": "tracing",
    "train": "learning",
    "walk_forward": "over_time",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _API_MODULES:
            raise AttributeError(f"module 'chainsieve' has no attribute {name!r}")
        function = getattr(import_module(f"chainsieve.api.{_API_MODULES[name]}"), name)
        globals()[name] = function
        return function

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
