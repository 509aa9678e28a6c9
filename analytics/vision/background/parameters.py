"""The background stage's tunable numbers. Kernels take them as arguments, so an edit needs no recompiling.

Levels are 8-bit video levels. Pixels are those of the analysis size. A contrast is the difference in Y plus
twice those in U and V. Thresholds marked * are for the middle sensitivity, and scale with that setting.
"""

from typing import Any, NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")


class Gate(NamedTuple):
    """Samples are two pixels apart."""

    rest: float = 2.0  # seconds for which every object must have kept its place, for the gate to apply
    change: float = 15.0  # * levels, in the mean of 2 x 2 samples
    share: float = 0.0015  # of the samples. Dust changes less, and so does what is too far off to be fast
    seconds: float = 0.39  # after which a frame passes anyway


class Skip(NamedTuple):
    """A frame is skipped unless it passes one of these limits."""

    change: float  # * levels, in the mean of a 4 x 4 cell
    cells: int  # that may change so much
    seconds: float  # since the last frame that was analysed


class Idle(NamedTuple):
    occupied: Skip = Skip(change=5.0, cells=0, seconds=0.27)
    empty: Skip = Skip(change=12.0, cells=10, seconds=0.55)  # dust and insects pass these
    empty_after: float = 0.5  # seconds without an object


class Shake(NamedTuple):
    reach: float = 1 / 20  # of the picture's width
    gain: float = 0.95  # a shift must cut the error to this share
    min_rows: float = 0.35  # and do so in this share of the rows


class Exposure(NamedTuple):
    samples: float = 600  # pixels in the fit
    clipped: float = 3.0  # levels from black or white, within which the true level is unknown
    max_offset: float = 100.0  # levels of brightness, divided by the fit's usual error in levels
    leak: float = 0.04  # share of the change that is left in, so that the background follows the light
    max_gain: float = 2.5  # undoing more than this, or its inverse, distorts noise and detail
    max_gain_seconds: float = 3.0  # after which the background is renewed
    hunting: float = 0.05  # share by which the brightness may swing without counting as new light


class Light(NamedTuple):
    noise: float = 2.5  # levels by which a cell's texture may differ from the background's
    noise_share: float = 0.04  # plus this share of its brightness
    misfit: float = 0.1  # plus this share of its variance; twice this if it is to show the light by itself
    texture: float = 4.0  # levels of deviation in a cell that can show the light by itself
    tint: float = 4.0  # levels by which a cell's colour may differ
    tint_share: float = 0.05  # plus this share of its change in brightness
    leak: float = 2.0  # levels that are left in, so that the background follows the light
    unchanged: float = 0.03  # share of a cell's brightness, beyond the leak, that is no change
    min_gain: float = 0.25  # the deepest shade
    step: float = 0.15  # * share by which the gain may differ between neighbouring cells
    slight: float = 0.04  # a gain this near to one is not undone


class Mixture(NamedTuple):
    match: float = 2.5  # sigmas
    # Variances, in squared levels. Without a floor, compressed video turns foreground at every keyframe.
    min_luma: float = 3.0**2
    min_chroma: float = 2.0**2
    new_luma: float = 8.0**2
    new_chroma: float = 4.0**2
    max_luma: float = 30.0**2
    max_chroma: float = 10.0**2


class Learning(NamedTuple):
    interval: float = 0.27  # seconds between updates; more samples add cost and nothing else
    under_objects: float = 20  # times slower
    young: float = 1 / 3  # a new background's time constant, as a share of its age
    new_light: float = 15.0  # share of the model that goes stale, for each unit of change in log brightness
    urgent: float = 0.05  # with more than this share stale, every frame is learned
    recovered: float = 0.002  # with less, the light has settled
    max_rate: float = 0.3  # alpha
    flood: float = 0.3  # share of the picture that, changing at once with its edges in place, means new light


class Threshold(NamedTuple):
    alone: float = 4.25  # * sigmas that a changed pixel must reach
    together: float = 3.6  # * sigmas that its 5 x 5 neighbourhood must average
    cap: float = 10.0  # * sigmas, the most that one pixel adds to that
    min_area: float = 16  # pixels
    jump: float = 16.0  # * levels by which an arriving object changes a pixel, in Y, U and V together
    jump_seconds: float = 0.075  # at high frame rates, even objects arrive over several frames
    lasting: float = 0.5  # extra penalty that a blob may have if it was an object in the last frame
    edge: float = 12.0  # * contrast that counts as an edge
    clutter_seconds: float = 30.0  # time constant of the clutter map


class Ramp(NamedTuple):
    """A cue's penalty is 0 up to `usual` and 1 at `decisive`. A blob whose penalties reach 1 is no object."""

    usual: float
    decisive: float


class Cues(NamedTuple):
    """See `cues.py`. All are shares, unless they say otherwise."""

    outlined: Ramp = Ramp(0.4, 0.0)
    vacated: Ramp = Ramp(0.15, 0.5)
    crisp: Ramp = Ramp(0.4, 0.0)
    arrived: Ramp = Ramp(0.75, -0.15)  # never decisive alone, since a crisp object may creep in
    correlation: Ramp = Ramp(0.35, 0.85)
    swayed: Ramp = Ramp(0.38, 0.68)
    novel: Ramp = Ramp(0.45, 0.1)
    clutter: Ramp = Ramp(0.015, 0.04)  # over the blob's thickness in pixels
    thread: Ramp = Ramp(45.0, 80.0)  # perimeter over squared thickness, in pixels


class Snow(NamedTuple):
    max_area: float = 150  # pixels of a flake
    min_flakes: float = 4.0  # in each frame, on average
    seconds: float = 2.0  # time constant of that average


class Ghosts(NamedTuple):
    interval: float = 0.27  # seconds between checks
    still: float = 8.0  # levels by which a still pixel may change between checks, in Y, U and V together
    still_share: float = 0.25  # plus this share of its difference from the background
    min_area: float = 10  # pixels
    # Evidence runs from -1, for an outline that is all in the background, to 1, for one all in the picture.
    min_evidence: float = 0.1
    moving: float = 0.3  # evidence where a still region borders a moving one
    returned: float = -0.6  # evidence where the picture shows the background that was replaced there
    memory: float = 300.0  # seconds for which a replaced background is kept
    rate: float = 8.0  # doubt a second, for each unit of missing evidence; at 1 a pixel is absorbed
    rejected_rate: float = 1.0  # more doubt a second, where the blob is no object


class Shadows(NamedTuple):
    darkest: float = 0.3  # brightness over the background's
    palest: float = 1.1
    tint: float = 7.0  # levels
    strays: float = 0.1  # share of a column that may look otherwise
    flat_beside: float = 0.8  # width over height, beside a body that could cast it
    flat_alone: float = 4.0  # and with none
    body: float = 4  # columns


class Edges(NamedTuple):
    """For comparing two views, in 4 x 4 blocks."""

    edge: float = 8.0  # levels between the cells on either side
    detail: float = 5.0  # levels of deviation within a cell
    border: float = 10.0  # levels above black; letterboxes keep their edges whatever the camera sees
    faded: float = 0.15  # the least share of its slope that a kept edge has
    aligned: float = 0.8  # and the least cosine with its old direction
    exact: float = 0.35  # share of its slope by which an exact edge may differ
    mostly: float = 0.6  # share of its edges that an intact block keeps
    blurred: float = 0.25  # share of its detail below which a block is blurred
    min_edges: float = 0.03  # share of its cells that are edges, for a block to count
    min_blocks: float = 6  # edges in fewer may all belong to one object, which is free to leave


class View(NamedTuple):
    lost: float = 0.27  # of what is usually recognised: a passing lorry leaves more than this
    familiar: float = 0.7  # share of intact blocks that shows it is the same view
    usual_seconds: float = 60.0  # time constant of what is usually recognised
    sway: float = 1 / 50  # of the width
    sway_seconds: float = 0.75  # a camera that only sways is back sooner
    pan: float = 1 / 4  # of the width: how far a turned view is searched for
    pan_gain: float = 0.75  # as `Shake.gain`
    turned_seconds: float = 15.0  # that a new view must hold still before analysis goes on with it
    defocused_seconds: float = 60.0
    glare: float = 170.0  # levels
    monochrome: float = 4.0  # levels that U and V span


class Cover(NamedTuple):
    """Measured on a 64 x 48 copy, as the range of each 3 x 3 neighbourhood."""

    interval: float = 0.95  # seconds between checks
    flat: float = 8.0  # levels
    edge: float = 20.0  # levels
    black: float = 22.0  # level up to which flat areas are no part of the view, such as letterboxes
    area: float = 0.48  # share of the view that a cover fills; its rim is not flat, so this means a half
    edges: float = 0.25  # share of the view's edges that it hides
    release: float = 0.75  # of both, below which the cover has gone
    seconds: float = 60.0  # time constant of the reference view
    covered_seconds: float = 6 * 3600.0  # the same while covered, so that a new wall is accepted at last


class Freeze(NamedTuple):
    interval: float = 1.0  # seconds between checks
    noisy: float = 0.12  # share of pixels that change by over a level, in a camera with sensor noise
    min_noisy: float = 3  # checks that must have shown it
    quiet: float = 0.04  # share below which the noise has gone
    motion: float = 12.0  # levels of change in an object that moves
    seconds: float = 35.0


class Tamper(NamedTuple):
    seconds: float = 10.0  # that a fault lasts before the alarm
    damage_seconds: float = 30.0  # the same for damaged video
    clear_seconds: float = 2.0  # a glimpse of the scene neither clears the alarm nor restarts the wait


class Quality(NamedTuple):
    band: float = 1 / 8  # of the height, at the bottom, where a smear shows
    streaks: float = 1.0  # levels between neighbouring columns of a smear, on average
    streak_ratio: float = 10.0  # and how many times more than between its rows
    smear: float = 4.0  # levels by which a smear changes most of the bottom row
    striped_seconds: float = 2.0  # of stripes that were no smear, after which they are the scene's own
    green_u: float = 96.0  # levels; a decoder's empty buffer has less U and V than this
    green_v: float = 86.0
    damaged_share: float = 0.1  # of recent time, above which damage is a problem
    damaged_seconds: float = 30.0  # time constant of that share
    max_interval: float = 0.7  # seconds between frames, beyond which tracking is unreliable
    slow_seconds: float = 10.0  # at such a rate, before a recording gets a warning


class Drift(NamedTuple):
    interval: float = 1.0  # seconds between checks
    texture: float = 2.0  # levels of detail in a tile that counts
    min_tiles: float = 8
    same: float = 0.7  # correlation of a tile that is in place
    in_place: float = 0.25  # share of tiles below which the camera has moved
    moved_in: float = 5  # of the last ten checks; one turn or change of light spoils three at most


def _single(parameters: T) -> T:
    """In single precision: a double would halve the speed of a vectorised loop."""
    values: Any = parameters
    return values._make(map(np.float32, values))  # type: ignore[no-any-return]


IDLE, SHAKE, EXPOSURE, LIGHT = Idle(), Shake(), _single(Exposure()), _single(Light())
MIXTURE, LEARNING, THRESHOLD = _single(Mixture()), Learning(), Threshold()
CUES, SNOW, GHOSTS, SHADOWS = Cues(), Snow(), _single(Ghosts()), _single(Shadows())
EDGES, VIEW, COVER, FREEZE = _single(Edges()), View(), Cover(), Freeze()
GATE, TAMPER, QUALITY, DRIFT = Gate(), Tamper(), Quality(), Drift()
