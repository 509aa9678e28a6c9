"""Fitted weights, as written by `python -m benchmarks.static_fit`."""

# For the log-odds that it came rather than went.
DIRECTION = {
    "came_outline": 4.59,
    "came_ground": 6.56,
    "came_detected": 2.59,
}
# For the log-odds of an object and of a vehicle, and the cue's mean for an object.
SCORE = {
    "outline": (0.0, 2.97, 0.59),
    "stands_out": (1.43, 2.51, 0.65),
    "contrast": (0.0, 1.71, 0.88),
    "sharp": (0.79, 1.54, 0.63),
    "opaque": (1.78, 0.0, 0.82),
    "bright": (-2.2, -5.19, 0.05),
    "see_through": (-4.19, -3.1, 0.04),
    "surrounded": (-3.65, -2.35, 0.06),
    "continues_above": (-1.03, -1.84, 0.04),
    "upright": (-4.18, -4.74, 0.05),
    "flat": (-2.17, 4.5, 0.0),
    "ragged": (-3.76, -5.05, 0.07),
    "cut_off": (-3.2, -2.2, 0.0),
    "trimmed": (-1.88, -2.61, 0.03),
    "small": (-6.2, -3.75, 0.1),
    "stir": (-1.65, -1.44, 0.13),
    "flood": (-1.86, -0.83, 0.03),
    "person": (-4.23, -5.14, 0.01),
    "vehicle": (-5.12, 4.67, 0.0),
    "small_for_row": (3.99, -3.35, 0.88),
    "carrier_taller": (3.86, -1.46, 0.98),
    "carrier_larger": (0.19, 0.0, 0.91),
    "carrier_huge": (-4.85, -2.57, 0.0),
    "arrived": (1.1, 2.99, 0.98),
    "departed": (0.0, -3.03, 0.88),
    "went": (0.0, -2.6, 0.29),
    "went_unvisited": (-0.69, -2.51, 0.01),
    "went_unknown": (-5.62, -2.59, 0.0),
    "bias": (-5.23, -4.44, 1.0),
}
