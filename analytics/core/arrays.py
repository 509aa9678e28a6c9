"""Names for the arrays that pass between the plain packages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[np.uint8]

# What a stage exports so that it can resume: plain arrays, never objects.
State = dict[str, Array]


def nest(prefix: str, state: State) -> State:
    """Name a part's arrays for keeping inside the state of the whole."""
    return {f"{prefix}.{name}": array for name, array in state.items()}


def part(prefix: str, state: State) -> State:
    """The inverse of `nest`."""
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in state.items() if name.startswith(start)}
