"""Why a path is unusual, in an operator's words."""

import numpy as np
from scipy.special import logsumexp

from analytics.arrays import Array
from analytics.learning.paths import HEADING, PLACE, SIZE, SPEED
from analytics.learning.unusual import STRETCH, Norms

OFF_ROUTE = "Where almost nothing usually goes"
ODD_COMBINATION = "Joins routes that are rarely taken together"
ERRATIC = "Swerved or doubled back"
NUMBERS = dict(
    enumerate(
        ["twice", *(f"{n} times" for n in ["three", "four", "five", "six", "seven", "eight", "nine"])], 2
    )
)
FRACTIONS = dict(enumerate(["half", "a third of", "a quarter of", "a fifth of"], 2))


def odd_delay(ratio: float) -> str:
    return f"Stopped or lingered: took {_times(ratio)} the usual time"


def odd_states(norms: Norms, states: Array) -> str:
    """Asks of one path's worst stretch what was odd: the place; the heading there; the size; the speed."""
    squares = (states[:, None] - norms.means) ** 2 / norms.variances / 2
    # Kept narrow, a place is explained by its own lane and not by the one beside it.
    parts = [squares[..., PLACE].sum(-1) + norms.rarity, squares[..., HEADING].sum(-1)]
    place, heading, size, speed = np.cumsum([*parts, squares[..., SIZE], squares[..., SPEED]], axis=0)
    sums = np.convolve(np.sqrt(speed.min(axis=1)), np.ones(min(STRETCH, len(states))), "valid")
    worst = slice(sums.argmax(), sums.argmax() + STRETCH)
    here = _weights(place[worst])
    costs = np.diff([np.median(each[worst].min(axis=1)) for each in (place, heading, size, speed)], prepend=0)
    if costs.argmax() == 0:
        return OFF_ROUTE
    if costs.argmax() == 1:
        return _odd_heading(states[worst], here @ norms.means)
    usual = _weights((heading if costs.argmax() == 2 else size)[worst]) @ norms.means
    ratios = np.exp(np.median(states[worst] - usual, axis=0))
    return _odd_size(ratios[SIZE], ratios[SPEED]) if costs.argmax() == 2 else _odd_speed(ratios[SPEED])


def _weights(surprises: Array) -> Array:
    return np.asarray(np.exp(-surprises - logsumexp(-surprises, axis=1, keepdims=True)))


def _odd_heading(states: Array, usual: Array) -> str:
    agreement = np.median((states[:, HEADING] * usual[:, HEADING]).sum(axis=1))
    return "Against the usual direction here" if agreement < -0.4 else "Across the usual direction here"


def _odd_size(ratio: float, pace: float) -> str:
    size = "Larger" if ratio > 1 else "Smaller"
    speed = " and faster" if pace > 1.5 else " and slower" if pace < 1 / 1.5 else ""
    return f"{size}{speed} than what usually passes here"


def _odd_speed(ratio: float) -> str:
    return f"{compared(ratio)} the usual speed here".capitalize()


def compared(ratio: float) -> str:
    """Words that go before "the usual ...": "three times", "half"."""
    if ratio >= 1:
        return _times(ratio)
    return FRACTIONS.get(round(1 / max(ratio, 0.01)), "well under" if ratio > 0.5 else "a small part of")


def _times(ratio: float) -> str:
    return "well over" if ratio < 1.75 else NUMBERS.get(round(ratio), f"{ratio:.0f} times")
