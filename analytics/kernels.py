"""Compile options for every Numba kernel.

Kernels are serial and release the GIL: `parallel=True` aborts under threads on machines without TBB.
The cache does not notice a change in another file, so a rule and its CPU loop share one file.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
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
