"""The tracker's tunable numbers. Kernels take them as an argument, since Numba's cache freezes constants.

A `size` is the square root of an object's width times its height. A cost is a negative log likelihood.
"""

from typing import NamedTuple


class Parameters(NamedTuple):
    # The Kalman filter. Noises are standard deviations.
    speed_drift: float = 0.55  # sizes a second, in a second
    size_drift: float = 0.25  # of the logarithm of width and height, in a second
    outline_noise: float = 0.06  # sizes: of the centre of an object's own blob
    template_noise: float = 0.12  # sizes: of a place that was found by the template
    anchored_noise: float = 0.08  # the same between detections, when the template fits perfectly
    detection_noise: float = 0.04  # sizes: of the centre of a sure detection
    crowding_noise: float = 1.0  # times as much again, for a detection that is wholly overlapped
    outline_size_noise: float = 0.12  # of the logarithm of a lone blob's width and height
    partial_size_noise: float = 0.8  # the same, of a blob that does not fit its object
    detection_size_noise: float = 0.06  # the same, of a sure detection
    usual_size_seconds: float = 2.0  # in which a person who is not seen whole tends to the usual size
    max_speed: float = 15.0  # sizes a second: a car on a motorway. An insect by the lens is faster

    # Fitness, from 0 to 1: how well a hypothesis predicts its measurements.
    fitness_seconds: float = 0.4
    position_tolerance: float = 0.4  # sizes
    area_tolerance: float = 0.7  # of its logarithm
    good_fitness: float = 0.65
    min_fitness: float = 0.25
    steady_hits: int = 10  # after which a fit hypothesis may share a blob though it is not confirmed

    # Matching.
    null_cost: float = 7.0  # of matching nothing
    appearance_cost: float = 4.0  # of a blob that looks nothing like the template
    placement_cost: float = 16.0  # the same, of a place within a blob
    crowding_cost: float = 4.5  # of a blob that has no room left
    colour_range: float = 80.0  # levels: the distance at which two colours have nothing in common
    height_tolerance: float = 0.25  # of its logarithm, within which a blob fits. Twice that for the width
    known_height_tolerance: float = 0.15  # the same, when the detector or the usual size gave the height
    upright: float = 1.3  # height over width, above which something may be a person
    min_visible: float = 0.15  # share of an object's area
    min_similarity: float = 0.45  # of a template with a place, from 0 to 1
    template_seconds: float = 1.0  # in which a template is renewed
    min_crowding: float = 0.3  # share of `crowding_cost` that any shared blob costs
    min_room: float = 0.7  # share of its area that an unproven hypothesis needs, to share a blob
    confirmed_bonus: float = 1.0  # taken off the cost of an object that has an id
    covered_share: float = 0.7  # of its box inside a larger one's, above which an object may be behind that
    covered_area: float = 1.3  # times the larger one's: a blob below this has room for no other
    single_area: float = 1.2  # times the usual: a blob below this holds one object

    # Joining pieces. Pairs are the least and the most.
    halves_width: float = 1.4  # times a person's: the most for a head and legs together
    halves_height: tuple[float, float] = (0.85, 1.2)  # times a person's, with the gap between them
    halves_parts: tuple[float, float] = (0.45, 1.1)  # the same, without the gap
    fragment_reach: tuple[float, float] = (0.75, 0.7)  # widths and heights from an object's centre
    fragments_width: float = 1.1  # times the object's: the most for its fragments together
    fragments_height: float = 1.2
    fragments_area: float = 1.35  # times the usual
    fragment_gap: float = 0.25  # heights, between fragments that are side by side

    # Usual sizes, and splitting by them. Pairs are the least and the most, as shares of the usual.
    person_shape: float = 1.6  # height over width, above which a size is learned as a person's
    min_size_samples: int = 6
    min_people_samples: int = 60  # before groups are counted
    min_kind_share: float = 1 / 6  # of the samples, for upright things or the others to have a usual size
    size_spread: float = 0.35  # share of the median, within which half of them must lie
    min_row_change: float = 0.15  # heights: from which an object's growth tells the perspective
    max_slope: float = 20.0
    usual_width: tuple[float, float] = (0.55, 1.6)  # stride and turning change width most, and height least
    usual_height: tuple[float, float] = (0.8, 1.22)
    usual_area: tuple[float, float] = (0.6, 1.45)
    split_excess: float = 0.35  # usual areas beyond its owners', from which a blob may be cut
    min_piece: float = 0.5  # of the usual area, or of the owners'
    neck: float = 0.72  # between two objects, an outline narrows to this share of the narrower
    exposed_area: float = 1.6  # times its owners' area, from which a blob may hold a new person
    blind_exposed_area: float = 2.5  # the same while no usual size is known
    unusual_rest: float = 1.5  # times its owners' area, from which a rest of no usual size is new too

    # Groups, in a person's usual measures.
    group_height: tuple[float, float] = (0.85, 1.4)
    group_width: float = 1.2  # the least
    group_upper_area: float = 1.25
    group_breadths: tuple[float, float] = (1.33, 2.25)  # of two and of three; each hides a part of the next
    max_abreast: int = 3  # anything broader may be a vehicle
    group_checks: int = 3  # in a row, after which a group is divided
    group_overlap: float = 0.2  # neighbours overlap a little, or there would be a gap

    # Confirming.
    travel_sizes: float = 0.35  # this far, plus `travel_pixels`, is enough if it is well predicted
    travel_pixels: float = 5.0
    straightness: float = 0.7  # distance over path length, below which travel counts for less
    stir_seconds: float = 0.5  # of change all over an upright object, which is enough without travel
    stir_levels: float = 8.0  # of luma, in half a second
    stir_contrast: float = 3.0  # change within counts only above this many times the change around
    detection_evidence: float = 2.0  # for each unit of score above `birth_score`; 1 confirms
    min_age: float = 0.25  # seconds
    min_thickness: float = 0.1  # area over the square of the length: thinner is a thread or a streak
    clutter_seconds: float = 30.0  # for which a blob that came to nothing is remembered
    clutter_radius: float = 3.0  # sizes
    clutter_count: float = 4.0  # of such blobs nearby, at which the evidence needed has about doubled

    # Losing and finding again.
    coast_seconds: float = 1.5  # for which a hidden object is matched with blobs
    lost_seconds: float = 6.0  # for which a new object may take its id
    doubt_seconds: float = 4.0  # for which an object may be in a blob in which it cannot be made out
    max_join_cost: float = 4.0
    join_radius: float = 0.6  # sizes: how far from its course a lost object may come back
    join_drift: float = 0.25  # sizes more, for each second that it was lost
    join_height_tolerance: float = 0.4  # of its logarithm; half that between detections
    join_colour_levels: float = 35.0
    parting_seconds: float = 0.5  # alone, after which its velocity is its own again
    settle_seconds: float = 1.5  # alone, after which an object is surely the one that it is taken for
    claim_margin: float = 1.5  # by which a new object must fit an id's course better than its holder does
    overfull: float = 1.4  # the area of a blob's owners over its own, from which one of them is elsewhere
    rest_radius: float = 0.3  # sizes
    distant_share: float = 0.5  # of its greatest height, below which an object has gone into the distance
    distant_pixels: float = 20.0  # of height, below which two objects cannot be told apart

    # Detections.
    detection_null_cost: float = 11.0  # of matching no detection
    detection_appearance_cost: float = 6.0  # of one that looks nothing like the template
    detection_height_tolerance: float = 0.08  # of its logarithm
    detection_spread: float = 0.16  # sizes: how far from a sure prediction a detection may lie
    other_label_cost: float = 2.0
    unconfirmed_cost: float = 2.0
    low_score_cost: float = 4.0  # for each unit of score that it lacks
    occluded_cost: float = 1.0  # what was seen last has the first claim
    redetect_seconds: float = 3.0  # for which a hidden object is matched with detections
    redetect_spread: float = 2.0  # sizes: nor is one matched whose position is less certain than this
    birth_score: float = 0.35  # the least that starts a hypothesis
    nested_birth_score: float = 0.5  # the same for one inside another, which is often a part of that
    vote_score: float = 0.15  # only the score above this counts towards a label
    label_votes: float = 0.15  # which make a label
    sure_votes: float = 0.7  # after which the label needs no more looks
    min_support: float = 0.25  # share of a box that is foreground, for its detection to be of a moving thing
    min_explained: float = 0.6  # share of a hypothesis's foreground in detections, for it to be them
    anchor_seconds: float = 1.3  # for which a detection's box is trusted over the blobs
    unsupported_seconds: float = 10.0  # for which detections alone keep up something that is at rest

    # When the detector looks.
    ambiguous_interval: float = 0.19  # seconds, for something upright that has no blob of its own
    queue_interval: float = 0.55  # the same for something wide and slow
    queue_speed: float = 0.8  # its own heights a second. Faster traffic parts soon enough by itself
    promising_evidence: float = 0.35  # from which a hypothesis is looked at
    speck_pixels: float = 14.0
    label_interval: float = 0.5
    check_interval: float = 4.0
    min_survey_interval: float = 1.0  # between looks at the whole picture, while they find someone new
    max_survey_interval: float = 30.0
    known_height: float = 84.0  # pixels of the detector's input, for an object that it has found before
    unknown_height: float = 92.0  # the same for a blob, which may hold smaller objects
    min_detail: float = 0.65  # the share of those heights that is kept when the budget runs low
    survey_pixels: float = 90e3  # of a look at the whole picture
    pixel_rate: float = 75e3  # of the detector's input a second, in the long run, at the least
    source_share: float = 1 / 180  # of the source's pixels, if that is more: about half the cost of decoding
    first_credit: float = 9e6  # pixels
    pixel_reserve: float = 9e6  # the most that is saved up in quiet times, for busy ones
