"""From cues to a decision: whether an object came or went, and how likely it is luggage or a vehicle."""

from typing import NamedTuple

import numpy as np

from analytics.vision.records import Kind
from analytics.vision.stationary import parameters as p
from analytics.vision.stationary import weights
from analytics.vision.stationary.cues import Cues, ramp


class Score(NamedTuple):
    kind: Kind = Kind.ABANDONED
    confidence: float = 0  # from 0 to 1
    solid: bool = False  # it has the outline of a body or of its gap, unlike light or a jumble of changes
    doubt: str = ""  # the cue that counts most against it


def direction_cues(cues: Cues) -> Cues:
    now, before = (
        max(cues.get(f"{it}_{when}", 0) for it in ("person", "vehicle")) for when in ("now", "before")
    )
    return {
        "came_outline": cues["came_outline"],
        "came_ground": cues["came_ground"],
        "came_detected": now - before,
    }


def oriented(cues: Cues) -> Cues:
    """The cues of whichever picture holds the object, so that one set of weights serves left and taken."""
    came = sum(weights.DIRECTION[name] * value for name, value in direction_cues(cues).items()) >= 0
    sign, when = (1, "now") if came else (-1, "before")
    gain = float(np.exp(sign * cues["gain"]))
    return cues | {
        "bias": 1,
        "went": float(not came),
        "outline": sign * cues["came_outline"],
        "stands_out": sign * cues["came_ground"],
        "opaque": max(ramp(gain, 0.75, 0.35), cues["tint"]),
        "bright": ramp(gain, 1, 2),
        "person": ramp(cues.get(f"person_{when}", 0), 0.1, 0.6),
        "vehicle": ramp(cues.get(f"vehicle_{when}", 0), 0.15, 0.6),
        "went_unvisited": (not came) * (1 - cues["arrived"]),
        "went_unknown": (not came) * cues["unknown_ground"],
    }


def score(cues: Cues, carried: bool = False) -> Score:
    """Multinomial logistic regression: an object, a vehicle, or neither.

    What a person has `carried` there is no vehicle, unless the detector sees one.
    """
    cues = oriented(cues)
    values, table = np.array([cues[name] for name in weights.SCORE]), np.array(list(weights.SCORE.values()))
    odds = np.exp(values @ table[:, :2])
    odds[1] *= not carried or cues["vehicle"] > 0
    thing, vehicle = (odds / (1 + odds.sum())).tolist()
    solid = min(cues["outline"], cues["stands_out"]) > p.SOLID
    if vehicle > thing and not cues["went"]:
        return Score(Kind.PARKED, vehicle, solid)
    doubt = list(weights.SCORE)[np.argmax(table[:, 0] * (table[:, 2] - values))]
    return Score(Kind.REMOVED if cues["went"] else Kind.ABANDONED, thing, solid, doubt)
