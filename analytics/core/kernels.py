"""Compile options for every Numba kernel.

Kernels are serial and release the GIL: `parallel=True` aborts under threads on machines without TBB.
The cache does not notice a change in another file, so a rule and its CPU loop share one file.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core import caching, event
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Python's division check would stop loops from being vectorised.
_OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy"}


def kernel(function: F) -> F:
    """A loop that is called from Python."""
    return cast(F, numba.njit(**_OPTIONS)(function))


def pixel_kernel(function: F) -> F:
    """A kernel that allocates nothing, and whose float sums may be reordered so that they vectorise.

    It runs without Numba's reference counts, whose atomic steps cost as much as a pixel's arithmetic.
    """
    return cast(F, numba.njit(fastmath=True, _nrt=False, **_OPTIONS)(function))


def rule(function: F) -> F:
    """A step that is inlined into kernels, on the CPU and the GPU alike. Elsewhere it is plain Python."""
    return cast(F, register_jitable(forceinline=True, error_model="numpy")(function))


class _Turns(event.Listener):  # type: ignore[misc]
    """Processes that start together take turns at the compiler.

    Numba looks in its cache under the same lock, so the later ones load what the first has compiled. Two that
    wrote at once could also give one cache file to different signatures.
    """

    def __init__(self) -> None:
        self._make_lock()
        os.register_at_fork(after_in_child=self._make_lock)  # an inherited lock refuses to be used

    def _make_lock(self) -> None:
        # Numba picks a folder that it can write to, even when the install is read-only.
        self._lock = FileLock(Path(caching.FunctionCache(kernel).cache_path, "kernels.lock"))

    def on_start(self, _: object) -> None:
        self._lock.acquire()

    def on_end(self, _: object) -> None:
        self._lock.release()


event.register("numba:compiler_lock", _Turns())
