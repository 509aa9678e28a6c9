"""Why a path is unusual, in an operator's words."""

from enum import StrEnum

import numpy as np

from analytics.core.arrays import Array
from analytics.learning.anomalies import ORDINARY, STRETCH, Norms
from analytics.learning.paths import DX, DY, HEADING, SIZE, SPEED

NUMBERS = dict(enumerate(["twice", "three times", "four times", "five times"], 2))
FRACTIONS = dict(enumerate(["half", "a third of", "a quarter of", "a fifth of"], 2))


class Reason(StrEnum):
    OFF_ROUTE = "Where almost nothing usually goes"
    BESIDE_ROUTE = "A little off the usual routes"
    RARE_COMBINATION = "Joins routes that are rarely taken together"
    ERRATIC = "Swerved or doubled back"
    WRONG_WAY = "Against the usual direction here"
    LARGE = "Larger than what usually passes here"
    ACROSS = "Across the usual direction here"


def describe_delay(ratio: float) -> str:
    return f"Stopped or lingered: took {_times(ratio)} the usual time"


def describe_states(norms: Norms, states: Array) -> str:
    """Names the fewest columns of the state without which the path's worst stretch would be ordinary."""
    squares = (states[:, None] - norms.means) ** 2 / norms.variances / 2
    surprises = (squares.sum(axis=-1) + norms.rarity).min(axis=1)
    start = np.convolve(np.sqrt(surprises), np.ones(min(STRETCH, len(states))), "valid").argmax()
    worst = slice(start, start + STRETCH)
    for ignored, describe in _EXPLANATIONS:
        rest = np.delete(squares[worst], ignored, axis=-1).sum(axis=-1) + norms.rarity
        if np.median(rest.min(axis=1)) < min(ORDINARY, np.median(surprises[worst]) / 2):
            return describe(states[worst], norms.means[rest.argmin(axis=1)])
    return Reason.OFF_ROUTE if np.median(surprises[worst]) > 2 * ORDINARY else Reason.BESIDE_ROUTE


def _describe_heading(states: Array, usual: Array) -> str:
    agreement = np.median((states[:, HEADING] * usual[:, HEADING]).sum(axis=1))
    return Reason.WRONG_WAY if agreement < -0.4 else Reason.ACROSS


def _describe_size(states: Array, usual: Array) -> str:
    ratios = np.exp(np.median(states - usual, axis=0))
    size = "Larger" if ratios[SIZE] > 1 else "Smaller"
    speed = " and faster" if ratios[SPEED] > 1.5 else " and slower" if ratios[SPEED] < 1 / 1.5 else ""
    return f"{size}{speed} than what usually passes here"


def _describe_speed(states: Array, usual: Array) -> str:
    return describe_speed(np.exp(np.median(states[:, SPEED] - usual[:, SPEED])))


def describe_speed(ratio: float) -> str:
    return f"{compared(ratio)} the usual speed here".capitalize()


_EXPLANATIONS = [
    ([SPEED], _describe_speed),
    ([SIZE], _describe_size),
    ([DX, DY], _describe_heading),
    ([SIZE, SPEED], _describe_size),
    ([DX, DY, SIZE, SPEED], _describe_heading),
]


def compared(ratio: float) -> str:
    """Words that go before "the usual ...": "three times", "half"."""
    if ratio >= 1:
        return _times(ratio)
    return FRACTIONS.get(round(1 / max(ratio, 0.01)), "well under" if ratio > 0.5 else "a small part of")


def _times(ratio: float) -> str:
    return "well over" if ratio < 1.75 else NUMBERS.get(round(ratio), f"{ratio:.0f} times")
