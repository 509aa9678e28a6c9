"""Numbers as CSV text, digit for digit as `%.2f` writes them, and many times faster."""

import math
from collections.abc import Sequence

import numpy as np

from analytics.core.arrays import Array
from analytics.core.kernels import kernel, rule

MAX_SCALED = 2.0**52  # below this, a float holds every half
MAX_CELL = 19  # bytes: a sign, 16 digits, a point and a comma
_COMMA, _MINUS, _NEWLINE, _POINT, _ZERO = b",-\n.0"


def lines(table: Array, decimals: Sequence[int]) -> str:
    """A line for each row, with so many decimals in each column."""
    if not np.abs(table).max(initial=0) * 10 ** max(decimals) < MAX_SCALED:
        raise ValueError("A number is too large, or is none.")
    text = np.empty(table.size * MAX_CELL, np.uint8)
    return text[: _write(table, np.array(decimals), text)].tobytes().decode("ascii")


@kernel
def _write(table: Array, decimals: Array, text: Array) -> int:
    scales, ten, at = 10.0**decimals, np.uint64(10), 0
    for row in range(len(table)):
        for column, places in enumerate(decimals):
            value = table[row, column]
            if math.copysign(1, value) < 0:
                text[at] = _MINUS
                at += 1
            number = np.uint64(_rounded(abs(value), scales[column]))
            digits, rest = 1, number // ten
            while rest:
                digits, rest = digits + 1, rest // ten
            length = max(digits, places + 1) + (places > 0)
            for back in range(length):
                if places and back == places:
                    text[at + length - 1 - back] = _POINT
                else:
                    text[at + length - 1 - back] = np.uint64(_ZERO) + number % ten
                    number //= ten
            text[at + length] = _COMMA
            at += length + 1
        text[at - 1] = _NEWLINE
    return at


@rule
def _rounded(value: float, scale: float) -> int:
    """The whole number nearest to the exact product, or the even one of two."""
    product = value * scale
    below = int(product)
    excess = product - below - 0.5
    if excess == 0:  # the product's own rounding may have made the tie, so find its error as Dekker does
        high = value * (2**27 + 1)
        high -= high - value
        excess = (high * scale - product) + (value - high) * scale
    return below + int(excess > 0 or (excess == 0 and below % 2 == 1))
