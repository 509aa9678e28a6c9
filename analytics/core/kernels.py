"""Compile options for every Numba kernel.

Kernels are serial and release the GIL: `parallel=True` aborts under threads on machines without TBB.
Constants are frozen into the cached code, so tunable numbers are passed as arguments.
"""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core import caching, config, event
from numba.core.runtime import rtsys
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])
P = TypeVar("P", bound=NamedTuple)

# Python's division check would stop loops from being vectorised.
_OPTIONS = {"nogil": True, "error_model": "numpy"}
_kernels: list[Any] = []


def kernel(function: F) -> F:
    """A loop that is called from Python."""
    return _cached(function, **_OPTIONS)


def pixel_kernel(function: F) -> F:
    """A kernel that allocates nothing, and whose float sums may be reordered so that they vectorise.

    It runs without Numba's reference counts, whose atomic steps cost as much as a pixel's arithmetic.
    """
    return _cached(function, fastmath=True, _nrt=False, **_OPTIONS)


def rule(function: F) -> F:
    """A step that is inlined into kernels, on the CPU and the GPU alike. Elsewhere it is plain Python."""
    return cast(F, register_jitable(forceinline=True, error_model="numpy")(function))


def as_record(parameters: P) -> P:
    """The same values, which kernels get by one pointer: a long tuple is slow to pass and to compile.

    Numba reads a record from its `data`. NumPy's own would spell out its format there for each call.
    """
    values = parameters._asdict()
    fields = [(name, np.array(value).dtype, np.shape(value)) for name, value in values.items()]
    array = np.array(tuple(parameters), fields)
    return cast(
        P, SimpleNamespace(**values, data=array.tobytes(), _numba_type_=numba.from_dtype(array.dtype))
    )


def _cached(function: F, **options: object) -> F:
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = _Cache(function)
    _kernels.append(dispatcher)
    return cast(F, dispatcher)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        """Numba checks only a kernel's own file, but inlines rules and constants from those beside it."""
        super().__init__(function)
        self._cache_file._source_stamp = _sha256_of_sources(Path(function.__code__.co_filename).parent)

    def load_overload(self, signature: object, context: object) -> object:
        """Numba's own first imports the whole compiler and SciPy, which is slower than all the loading."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


@cache
def _sha256_of_sources(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()


def _cache_folder() -> str:
    """Numba tries NUMBA_CACHE_DIR, the install and the home folder. A service may have none of them."""
    try:
        return str(caching.FunctionCache(kernel).cache_path)
    except RuntimeError:
        data = os.environ.get("SURVEIL_DATA_DIR", "")
        # The cache holds code, so a temporary folder must be private: never one with a predictable name.
        folder = Path(data, "kernels") if os.access(data, os.W_OK) else _temporary_folder()
    os.environ["NUMBA_CACHE_DIR"] = str(folder)  # for child processes too
    config.reload_config()
    return str(caching.FunctionCache(kernel).cache_path)


def _temporary_folder() -> str:
    folder = tempfile.mkdtemp(prefix="surveil-kernels-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class _CompilerLock(event.Listener):  # type: ignore[misc]
    """Processes that start together take turns at the compiler.

    Numba looks in its cache under the same lock, so the later ones load what the first has compiled. Two that
    wrote at once could also give one cache file to different signatures.
    """

    def __init__(self) -> None:
        self._make_lock()
        os.register_at_fork(after_in_child=self._make_lock)  # an inherited lock refuses to be used

    def _make_lock(self) -> None:
        self._lock = FileLock(Path(_cache_folder(), "kernels.lock"))

    def on_start(self, _: object) -> None:
        self._lock.acquire()

    def on_end(self, _: object) -> None:
        self._lock.release()


event.register("numba:compiler_lock", _CompilerLock())


class _Compilation(event.Listener):  # type: ignore[misc]
    def __init__(self, callback: Callable[[float], object]) -> None:
        self._callback = callback

    def on_start(self, _: object) -> None:
        self._callback(sum(bool(it.overloads) for it in _kernels) / len(_kernels))

    def on_end(self, _: object) -> None:
        pass


def when_compiling(callback: Callable[[float], object]) -> AbstractContextManager[object]:
    """Whenever a kernel is not in the cache, call it with the share of the imported ones that are ready."""
    watching: AbstractContextManager[object] = event.install_listener("numba:compile", _Compilation(callback))
    return watching
