"""The tunable numbers of this stage. Pixels are those of its grid, and levels are summed over Y, U and V."""

from typing import NamedTuple

import numpy as np


class LayerParameters(NamedTuple):
    """Of a Bayesian layer. Kernels take them as an argument, since Numba's cache would freeze constants."""

    prior: np.float32 = np.float32(10)  # samples
    prior_variance: np.float32 = np.float32(16**2)  # squared levels
    cap: np.float32 = np.float32(100)  # samples; without it nothing would adapt after a day
    luma_floor: np.float32 = np.float32(16)  # squared levels: still, compressed video has no noise to measure
    chroma_floor: np.float32 = np.float32(9)
    interval: np.float32 = np.float32(11.345)  # 99% of chi-squared in three dimensions


# The dual foregrounds
LAYER = LayerParameters()
TICK = 0.4  # seconds between updates
MAX_BRIDGED = 3.0  # seconds of lost or damaged video that still count towards a wait
MIN_ROWS = 120  # pixels; the grid is half the analysis size unless that leaves fewer
SHORT_RATE = 20.0  # samples a second: a new colour becomes short-term background in about 1.6 s
LONG_RATE = SHORT_RATE / 30
LONG_PERIOD = 1.9  # seconds between updates of the long-term background; rounding would swallow smaller ones
FORGET_PERIOD, FORGET_SECONDS = 30.0, 1800.0  # between steps in which rare layers fade; its time constant
MAX_EVIDENCE = 8.0  # seconds
FADE = 1.2  # seconds for full evidence to go once the background shows
STEADY = 12  # levels of Y from one update to the next
IDLE_PERIOD = 4.0  # seconds between updates while nothing changes

# Light
LIGHT_STEP = 0.5  # of the step in gain that the masks allow between cells: less erodes fewer objects
MIN_GAIN_CHANGE = 0.025  # smaller changes of exposure are left to the layers
SWITCH_CHANGED, SWITCH_UNEXPLAINED = 0.3, 0.06  # shares of the picture: changed, and still so once levelled
SWITCH_TIME = 2.0  # seconds that tell a switch of lights from a smear or a flash

# The background's fine detail
DETAIL_ZOOM = 4  # times the grid's size, if the source has as much
DETAIL_PERIOD, DETAIL_RETRY = 20.0, 2.0  # seconds between updates, and while much of it is missing
DETAIL_MISSING = 0.01  # of the picture, which is much

# Objects
MIN_EVIDENCE = 0.7  # seconds that propose an object
SETTLING = 1.6  # seconds for which it has stood by then, at the least
MIN_AREA = 4  # pixels
MAX_AREA = 0.3  # of the picture
JOIN = 2  # pixels by which parts are grown to find those of one object
SAME = 24  # levels by which a pixel may differ from an object's template
OTHER_COLOUR = 35  # levels by which the mean colours of two objects differ
MAX_CHANGED = 0.25  # of an object's pixels, beyond which it is segmented again
RESTING = 0.6  # of a region's pixels, which must be static and steady
MIN_OVERLAP, SAME_SHAPE = 0.05, 0.6  # intersection over union, to continue an object, and unchanged
SAME_ONSET = 3.0  # seconds within which the parts of one object appear
FIX_AFTER = 1.9  # seconds alone, after which an object keeps its shape whatever comes beside it
GONE_AFTER = 2.3  # seconds for which its ground must show: a passer-by may be as grey as the floor
MAX_HIDDEN = 120.0  # seconds, for an object that has not been reported
ABSORB_GHOST_AFTER = 4.0  # seconds; also for a change of light
ABSORB_AFTER = 600.0  # seconds, for a door or a lawfully parked car
NEARER = 3  # times nearer to a replaced background than to the present one, for it to have returned
MAX_OBJECTS = 64
MIN_STOP, MAX_STOPS = 5.0, 20  # seconds that make a vehicle's stop worth listing, and how many are listed

# The score
MEASURE_PERIOD, SLOW_MEASURE_PERIOD = 1.5, 5.0  # seconds: at first, and once it has long been alone
MEASURES = 3  # of which the median counts
HOPELESS = 0.01  # a confidence under which an object is not worth the detector's time
LIKELY = 0.5  # a confidence from which it keeps its pixels
SEE_THROUGH, SOFT = 0.5, 0.2  # of the cues `see_through` and `sharp`, beyond which a change may be light
SIZES = 400  # moving blobs that tell how tall things are at each row
CUE_SIZE = 28  # pixels across an object while its cues are measured
DETECTOR_SIDE = 128  # pixels
SOLID = 0.2  # of the cues for an outline, from -1 to 1
CAPTION_BAND, CAPTION_HEIGHT = 0.12, 0.06  # of the height: how far in a burnt-in digit lies, and its size
ALARM_CONFIDENCE, POSSIBLE_CONFIDENCE = 0.45, 0.05  # at the middle sensitivity
SENSITIVITY_STEP = 0.4  # log-odds

# Attendance
REACH = 0.7  # of the owner's height: about an arm's length and a step
STAYING = 1.5  # seconds in one place that tell someone who stays from someone who passes
PARTED = 1.1  # seconds unattended, after which the owner has gone
RETURNED = 3.0  # seconds for which someone like the owner must stay, to start the wait again
LEAVING = 2.0  # seconds that it takes to walk out of reach
SITTING = 0.6  # of their height, which someone who sits or crouches keeps
MAX_PERSON_WIDTH = 0.8  # of their height, with what they carry
RESEMBLANCE = 0.6  # intersection of colour histograms
