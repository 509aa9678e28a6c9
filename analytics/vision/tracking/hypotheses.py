"""What the tracker believes about each thing in view. Lengths are pixels of the analysed picture."""

from typing import Any

import numpy as np

from analytics.vision.records import Label

TEMPLATE_ROWS, TEMPLATE_COLUMNS = 12, 8
BANDS = 4  # of a template, from head to foot
MAX_HYPOTHESES = 512

# How a hypothesis was seen in the latest frame.
HIDDEN = 0  # a null match
COVERED = 1  # it is in a blob in which others leave nothing of it to see
MERGED = 2  # it was found by its template: in a shared blob, or where the detector last saw it
PARTLY = 3  # it has a blob to itself, but is partly hidden or joined to something unknown
ALONE = 4  # it has a blob to itself, of about its size
DETECTED = 5

# One blob is a seed, a pair of them gives a velocity, and a third that fits makes it worth following.
SEED, PAIR, FOLLOWED = 1, 2, 3
# The counters of a tracker.
SERIALS, IDS, CLUTTER_ROWS = range(3)

_NUMBERS = (
    *("x", "y", "w", "h", "dx", "dy"),  # the Kalman state: the box's centre, size and velocity a second
    *("var_position", "covariance", "var_speed", "var_size"),  # the same along both axes; of log size
    "area",  # of its foreground
    *("found_x", "found_y", "found_w", "found_h", "found_area"),  # the latest measurement
    *("blob_left", "blob_top", "blob_right", "blob_bottom"),
    *("born", "first_x", "first_y", "first_w", "first_h"),
    *("seen", "last_x", "last_y"),  # when and where it was last measured
    *("rest_since", "rest_x", "rest_y"),  # it has not left this place since then
    *(
        "near_y",
        "near_h",
        "reach",
    ),  # the row at which it was largest, and the most rows it has been from that
    "matched",  # when it was last in a blob, if only covered
    "fit",  # the similarity of its template, where that was last searched for
    "alone_since",
    *("sure", "sure_x", "sure_y", "sure_h", "sure_dx", "sure_dy"),  # its course when last alone for a while
    "load",  # the area of all that are in its blob, over the blob's
    "doubt",  # seconds spent covered or adrift since it was last alone
    "regularity",  # 0 to 1: how much of late it has been of a usual size
    "abreast",  # for how many checks in a row it has looked like people side by side
    "path",  # how far it has gone, turns and all
    *("tall_x", "tall_foot", "tallest"),  # its greatest height about where it now is
    "fitness",  # 0 to 1: rises with matches that were predicted well, and decays with null matches
    "stirred",  # seconds of change within its outline, weighted by the share that changed
    "vouched",  # the evidence from detections
    "evidence",  # that it is an object; 1 confirms it
    *("looked", "looked_h"),  # when the detector last looked at it, and its height then
    *("detected", "score", "support"),  # of its latest detection; support is the share that was foreground
    "crowding",  # the share of that detection that others overlap
    "supported",  # when a detection of it was last foreground
)
HYPOTHESIS = np.dtype(
    [
        ("serial", "i8"),  # 0 until it is followed
        ("id", "i8"),  # of its track; 0 until it is confirmed as an object
        ("group", "i8"),  # shared by people who were told apart while side by side; or else 0
        ("hits", "i8"),
        ("sight", "i8"),
        ("blob", "i8"),  # in the latest frame, or -1
        ("misses", "i8"),  # looks in a row in which the detector did not find it
        ("label", "i8"),  # an index into LABELS
        ("entered", "?"),  # it has been seen clear of the edges, so its size is known
        ("from_outside", "?"),  # it touched the edge of the picture before it was confirmed
        ("at_edge", "?"),  # its blob or detection touches the edge of the picture
        ("apart", "?"),  # nobody from outside its group is in its blob
        ("adrift", "?"),  # its blob is far larger, and nothing in it looks much like this object
        ("usual", "?"),  # its blob is the size of one usual object
        ("cut", "?"),  # its blob was cut from a larger one
        ("anchored", "?"),  # it was detected so lately that its box is trusted over its blob
        ("occluded", "?"),  # the detector saw others where it should be
        ("distant", "?"),  # it has receded until it is a speck like any other
        ("ended", "?"),  # it is dropped at the end of this frame
        *((name, "f8") for name in _NUMBERS),
        ("votes", "f4", len(Label)),
        ("sure_colours", "f4", (BANDS, 3)),
        ("template", "f4", (TEMPLATE_ROWS, TEMPLATE_COLUMNS, 4)),  # Y, U, V and how often it is foreground
    ],
    align=True,
)
Hypothesis = Any  # one record of these, whose fields are attributes in a kernel
UNKNOWN = tuple(Label).index(Label.UNKNOWN)
