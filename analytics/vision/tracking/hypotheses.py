"""What the tracker believes about each thing in view. Lengths are pixels of the analysed picture."""

from typing import Any

import numpy as np

LOOK_ROWS, LOOK_COLUMNS = 12, 8
MAX_HYPOTHESES = 512
NULL_MATCH = 7.0  # the cost of matching nothing; costs are negative log likelihoods
# Hidden for longer, an object is no longer searched for: only a new track can take up its journey.
COAST_SECONDS = 1.5

# How a hypothesis was seen in the latest frame.
HIDDEN = 0  # a null match
COVERED = 1  # it is in a blob in which others leave nothing of it to see
MERGED = 2  # it shares a blob
PARTLY = 3  # it has a blob to itself, but is partly hidden or joined to something unknown
ALONE = 4  # it has a blob to itself, of about its size

FASTEST = 15.0  # sizes a second: a car on a motorway. An insect by the lens is faster
SURE = 0.65  # the fitness of a hypothesis that is surely one thing
STEADY = 10  # hits, after which such a one outlives a merge even if it has gone nowhere

# One blob is a seed, a pair of them gives a velocity, and a third that fits makes it worth following.
SEED, PAIR, FOLLOWED = 1, 2, 3

_NUMBERS = (
    *("x", "y", "w", "h", "dx", "dy", "area"),  # the box's centre, its size and its velocity a second
    *("var_place", "covariance", "var_speed"),  # the same along both axes
    *("found_x", "found_y", "found_w", "found_h", "found_area"),  # the latest measurement
    *("born", "first_x", "first_y", "first_w", "first_h"),
    *("seen", "last_x", "last_y"),  # when and where there was last evidence of it
    *("rest_since", "rest_x", "rest_y"),  # it has not left this place since then
    "matched",  # when it was last in a blob, if only covered
    "doubt",  # seconds spent covered or adrift since it was last alone
    "ordinary",  # 0 to 1: how much of late it has been of a usual size
    "abreast",  # for how many checks in a row it has looked like people side by side
    *("blob_left", "blob_right"),
    "path",  # how far it has gone, turns and all
    "tallest",  # of late
    "fitness",  # 0 to 1: rises with matches that were predicted well, and decays with null matches
)
HYPOTHESIS = np.dtype(
    [
        ("serial", "i8"),  # 0 until it is followed
        ("id", "i8"),  # of its track; 0 until it is confirmed as an object
        ("group", "i8"),  # shared by people who were told apart while side by side; or else 0
        ("hits", "i8"),
        ("sight", "i8"),
        ("blob", "i8"),  # in the latest frame, or -1
        ("entered", "?"),  # it has been seen clear of the edges, so its size is known
        ("at_edge", "?"),  # that blob touches the edge of the picture
        ("apart", "?"),  # nobody from outside its group is in it
        ("adrift", "?"),  # it is far larger, and nothing in it looks much like this object
        ("usual", "?"),  # it is the size of one usual object
        ("cut", "?"),  # it was cut from a larger one
        *((name, "f8") for name in _NUMBERS),
        ("look", "f4", (LOOK_ROWS, LOOK_COLUMNS, 4)),  # Y, U, V and how often the cell is foreground
    ],
    align=True,
)
Hypothesis = Any  # one record of these, whose fields are attributes in a kernel
