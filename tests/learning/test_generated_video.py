"""From encoded video of the generated site, through the tracker, to the trees and the alarms."""

import numpy as np
import pytest

from benchmarks import activities


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    scene = activities.story(seconds=380, rate=5)
    tracks = activities.tracks_in(scene.write(tmp_path_factory.mktemp("video") / "site.mp4"))
    return activities.outcome(scene, tracks, train_until=260)


@pytest.mark.parametrize("pair", ["directions", "road, path", "clutter, the rest"])
def test_the_activities_part(found, pair):
    assert activities.separations(found)[pair][0] > 0.95


@pytest.mark.parametrize("pair", ["cars, trucks", "individuals, groups", "clutter, the rest"])
def test_the_shapes_part(found, pair):
    assert activities.separations(found)[pair][1] > 0.85


def test_the_odd_ones_alarm_and_fresh_normal_traffic_does_not(found):
    assert (found.fresh & ~np.isin(found.flows, activities.ODD)).sum() > 60
    assert {flow: reason for flow, reason in zip(found.flows, found.alarms, strict=True) if reason} == {
        "wrong way": "Against the usual direction here",
        "runner": "Three times the usual speed here",
        "on the road": "Where almost nothing usually goes",
    }
