"""Where the pixel models run. Nothing of CUDA is imported until it is asked for."""

from importlib import import_module
from typing import TypeVar

from analytics.core.errors import InputError

T = TypeVar("T")


def require(device: str) -> None:
    if device not in ("cpu", "cuda"):
        raise InputError(f"The device must be cpu or cuda, not {device!r}.")
    if device == "cuda" and not import_module("numba.cuda").is_available():
        raise InputError(
            "No usable CUDA card was found: it needs an NVIDIA card, its driver and "
            "`pip install 'surveil-site[cuda]'`, or else choose the cpu device."
        )


def version_for(device: str, model: type[T]) -> type[T]:
    """The class that does a pixel model's work on that device."""
    require(device)
    return model if device == "cpu" else import_module("analytics.vision.cuda").VERSIONS[model]
