"""The tracker on bare masks."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analytics.vision.tracking.hypotheses import MAX_HYPOTHESES
from analytics.vision.tracking.recorder import TrackRecorder
from analytics.vision.tracking.thumbnails import View
from analytics.vision.tracking.tracker import Tracker

WIDTH, HEIGHT = 160, 120


def follow(moments):
    """Each moment is a time and the boxes, as left, top, width and height, that are foreground then."""
    tracker, recorder, found, last = Tracker((WIDTH, HEIGHT), 8), TrackRecorder(), [], -0.1
    for t, boxes in moments:
        picture = np.zeros((3, HEIGHT, WIDTH), np.uint8)
        for left, top, right, bottom in (
            np.rint([(x, y, x + w, y + h) for x, y, w, h in boxes]).clip(0).astype(int)
        ):
            picture[:, top:bottom, left:right] = 255
        sightings, last = tracker.update(t, t - last, picture, picture[0]), t
        recorder.divide(tracker.divisions)
        found += recorder.update(t, sightings, View(picture, picture[0], lambda box: b"jpeg", sharp=True))
        assert len(tracker.hypotheses) <= MAX_HYPOTHESES
    return list({track.id: track for track in [*found, *recorder.tracks()]}.values())


@given(st.integers(0, 10**6), st.integers(1, 25), st.sampled_from([0.02, 0.1, 0.5, 5.0]))
def test_tracks_are_well_formed_whatever_the_masks_hold(seed, count, step):
    random = np.random.default_rng(seed)
    boxes = random.uniform((-20, -20, 4, 14), (WIDTH, HEIGHT, random.choice([7, 60]), 20), (count, 4))
    speeds = random.normal(0, (20, 8, 0.3, 0.3), (count, 4))
    times = np.cumsum(random.uniform(0.5, 1.5, 100) * step).tolist()
    for track in follow(
        (t, (boxes + np.sin(t / 3) * 3 * speeds)[random.random(count) > 0.05]) for t in times
    ):
        points = track.points
        assert len(points) and (np.diff(points["t"]) > 0).all() and track.thumbnail
        assert all(np.isfinite(points[name]).all() for name in points.dtype.names)
        for centre, length in ("xw", "yh"):
            assert (points[length] > 0).all()
            assert (abs(points[centre] - 0.5) + points[length] / 2 <= 0.5001).all()
        assert (np.diff([0, *track.segments.ravel(), len(points)]) >= 0).all()


def test_the_third_frame_settles_which_blobs_of_a_pair_belong_together():
    """Each moves further in a frame than they are apart, so the nearest blob is the wrong one."""
    found = follow((n / 2, [(18 * n, 40, 8, 20), (18 * n + 14, 52, 8, 20)]) for n in range(8))
    assert sorted(round(float(np.ptp(track.points["y"]) * HEIGHT)) for track in found) == [0, 0]


def test_blobs_that_come_and_go_at_random_make_no_track():
    random = np.random.default_rng(0)
    assert not follow(
        (n / 10, random.uniform((0, 0, 3, 3), (WIDTH, HEIGHT, 8, 8), (20, 4))) for n in range(600)
    )


def test_someone_cut_in_two_by_a_rail_is_one_object():
    whole = [(n / 10, [(2 * n, 10, 8, 24), (2 * n, 80, 8, 24)]) for n in range(80)]
    halved = [(8 + n / 10, [(2 * n, 40, 8, 9), (2 * n, 55, 8, 9)]) for n in range(80)]
    found = follow(whole + halved)
    assert len(found) == 3
    assert round(float(np.median(found[-1].points["h"])) * HEIGHT) == 24


def test_two_who_cross_behind_a_post_keep_their_tracks():
    """One waits behind it, so the other comes out first."""

    def beside_post(x):
        parts = (x, min(x + 10, 70)), (max(x, 84), x + 10)
        return [(left, 40, right - left, 28) for left, right in parts if right > left]

    def people(n):
        return beside_post(min(2 * n, 72) + 2 * max(n - 43, 0)) + beside_post(144 - 2 * n)

    found = follow((n / 10, people(n)) for n in range(72))
    assert sorted(np.sign(np.diff(track.points["x"][[0, -1]]).round()).item() for track in found) == [-1, 1]
