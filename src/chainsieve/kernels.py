"""Hot loops, written once: interpreted while the work is small, compiled by Numba after that.

Importing Numba and loading cached machine code takes about half a second, and a first
compilation several seconds. One small export is scored by the interpreter in far less.
"""

import functools
import math
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

# Interpreted time after which loading the compiled code would have been the cheaper choice.
_BREAK_EVEN_MICROSECONDS = 250_000
# Even then, a kernel that does less work than this is not worth its own first compilation.
_SLIGHT_MICROSECONDS = 60_000

_interpreted_microseconds = 0.0
_compiling = threading.RLock()


def always_compile() -> None:
    """Use compiled kernels from now on, as a long-running process should."""
    global _interpreted_microseconds
    _interpreted_microseconds = math.inf


class Kernel(Generic[P, R]):
    """A function that is valid as plain Python and in Numba's nopython mode.

    Calling it directly interprets it; that is how one kernel calls another. Outside code calls
    `sized(cost)(...)`, or `compiled(...)` where the interpreter is never good enough.
    A kernel may call those of other files, if it imports them by name.
    """

    def __init__(self, function: Callable[P, R], options: dict[str, Any]) -> None:
        self.interpreted = function
        self._options = {"nogil": True, "error_model": "numpy", **options}
        self._microseconds = 0.0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.interpreted(*args, **kwargs)

    def sized(self, microseconds: float) -> Callable[P, R]:
        """The better form for a call that would take about this long in the interpreter."""
        global _interpreted_microseconds
        _interpreted_microseconds += microseconds
        self._microseconds += microseconds
        slight = self._microseconds < _SLIGHT_MICROSECONDS and _interpreted_microseconds < math.inf
        if slight or _interpreted_microseconds < _BREAK_EVEN_MICROSECONDS:
            return self.interpreted
        return self.compiled

    @functools.cached_property
    def compiled(self) -> Callable[P, R]:
        """The Numba form, cached on disk wherever a cache folder can be written."""
        import numba

        with _compiling:
            dispatcher: Callable[P, R]
            twin = self._twin()
            # Numba watches only the kernel's own file, but names its cache after the function.
            if others := self._source_files() - {twin.__code__.co_filename}:
                content = b"".join(Path(file).read_bytes() for file in sorted(others))
                twin.__qualname__ += f"_{zlib.crc32(content):08x}"
            try:
                dispatcher = numba.njit(cache=True, **self._options)(twin)
            except RuntimeError:  # A read-only install, for a user with no cache folder.
                dispatcher = numba.njit(**self._options)(twin)
            return dispatcher

    @functools.cached_property
    def _callee(self) -> Any:
        """The form for other kernels. It compiles faster, since Python never has to call it."""
        from numba.extending import register_jitable

        return register_jitable(no_cfunc_wrapper=True, **self._options)(self._twin())

    def _source_files(self) -> set[str]:
        """The files of the kernels, and of our modules of constants, that it is compiled from."""
        source = self.interpreted
        files = {source.__code__.co_filename}
        for used in map(source.__globals__.get, source.__code__.co_names):
            if isinstance(used, Kernel) and used is not self:
                files |= used._source_files()
            elif isinstance(used, ModuleType) and used.__name__.startswith(f"{__package__}."):
                files.add(str(used.__file__))
        return files

    def _twin(self) -> FunctionType:
        """The function, with the kernels that it calls replaced by what Numba can call."""
        source = self.interpreted
        scope = dict(source.__globals__)
        for name in source.__code__.co_names:
            if isinstance(scope.get(name), Kernel):
                scope[name] = scope[name]._callee
        return FunctionType(source.__code__, scope, source.__name__, source.__defaults__)


def kernel(**numba_options: Any) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """Mark a hot loop. The options go to `numba.njit`."""
    return lambda function: Kernel(function, numba_options)
