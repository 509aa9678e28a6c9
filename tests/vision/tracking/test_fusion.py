"""Tracking with a detector."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from analytics.simulation import Actor, Car, Person, Route, Scene, walker
from analytics.vision import descriptors
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import Colour, Label
from analytics.vision.settings import Settings
from analytics.vision.tracking import tracker
from analytics.vision.zones import Zone, ZoneKind
from tests.support import effects
from tests.support.detectors import PAINTS, PaintDetector, painted
from tests.vision.test_pipeline import resumed
from tests.vision.tracking.running import alarms, one_each, pushed, records, tracks

YARD = Zone(1, ZoneKind.INTRUSION, "Yard", ((0.4, 0.3), (0.6, 0.3), (0.6, 1.0), (0.4, 1.0)))
ROUTE = Route.across(0.8, 0.5, 0.2)
ABREAST = [painted(paint, ROUTE.shifted(0.03 * n, 0.01 * n)) for n, paint in enumerate(("red", "blue"))]


def detecting(zones=()):
    return Pipeline(Settings(), zones, detector=PaintDetector())


def test_people_who_never_part_are_told_apart_from_the_start():
    frames = list(Scene(ABREAST, seconds=7).frames())
    found = tracks(frames, detecting())
    assert one_each(found, ABREAST, within=0.025) and len(tracks(frames)) == 1
    assert {(it.label, it.colours[0]) for it in found} == {("person", "red"), ("person", "blue")}


def test_what_the_detector_cannot_name_has_the_track_that_it_has_without_one():
    frames = list(Scene([Actor(Car((240, 240, 240)), ROUTE)], seconds=7).frames())
    (named,), (plain,) = tracks(frames, detecting()), tracks(frames)
    assert named.label == Label.UNKNOWN
    np.testing.assert_equal(named.points, plain.points)


def test_a_dummy_that_the_detector_takes_for_a_person_has_no_track():
    dummy = painted("red", Route.at(0.5, 0.55).wait())
    passer = painted("blue", Route.across(0.8, 0.5, 0.2))
    assert one_each(tracks(Scene([dummy, passer], seconds=8).frames(), detecting()), [passer])


@pytest.mark.parametrize("kind", [ZoneKind.IGNORE, ZoneKind.PRIVACY])
def test_nobody_is_detected_in_an_ignore_or_privacy_zone(kind):
    lower = Zone(1, kind, "Street", ((0, 0.55), (1, 0.55), (1, 1), (0, 1)))
    above = painted("yellow", Route.across(0.5, 0, 0.2))
    assert one_each(tracks(Scene([*ABREAST, above], seconds=7).frames(), detecting([lower])), [above])


@pytest.mark.parametrize(
    ("labels", "expected"),
    [((), ["A person", "Someone or something"]), ((Label.PERSON,), ["A person"]), ((Label.CAR,), [])],
)
def test_a_zone_names_what_entered_and_may_be_limited_by_label(labels, expected):
    scene = Scene([ABREAST[0], Actor(Car((240, 240, 240)), Route.across(0.4, 0.5, 0.2))], seconds=5, rate=5)
    raised = alarms(scene.frames(), [replace(YARD, labels=labels)], detector=PaintDetector())
    assert sorted(it.reason for it in raised) == [f"{who} entered “Yard”." for who in expected]
    assert all(it.reason.startswith(it.label.subject) for it in raised)


def test_resuming_gives_the_result_of_one_run():
    late = [replace(actor, route=actor.route.shifted(dt=8)) for actor in ABREAST]
    frames, pipeline = list(Scene(late, seconds=14, rate=6).frames()), detecting()
    given = pushed(frames[:70], pipeline) + records(frames[70:], resumed(pipeline, detecting()))
    assert len(given) == 2
    np.testing.assert_equal(list(map(astuple, given)), list(map(astuple, records(frames, detecting()))))


def test_the_detector_keeps_to_its_budget_and_still_labels(monkeypatch):
    small = tracker.DEFAULTS._replace(pixel_rate=20e3, pixel_reserve=100e3)
    monkeypatch.setattr("analytics.vision.stages.DEFAULTS", small)
    pipeline = detecting()
    found = tracks(Scene(ABREAST, seconds=7).frames(), pipeline)
    assert pipeline.detector.pixels < 100e3 + 7 * 20e3 + 50e3
    assert found and {it.label for it in found} == {Label.PERSON}


def test_a_pipeline_that_economises_still_labels_and_looks_far_less():
    after_warm_up = [replace(it, route=it.route.shifted(dt=11)) for it in ABREAST]
    usual, sparing, frames = detecting(), detecting(), list(Scene(after_warm_up, seconds=18).frames())
    tracks(frames, usual)
    found = tracks((sparing.economise() or frame for frame in frames), sparing)
    assert found and {it.label for it in found} == {Label.PERSON}
    assert sparing.detector.pixels < usual.detector.pixels / 2


def test_colours_are_upper_then_lower_and_absent_in_infrared():
    someone = Actor(Person(PAINTS["yellow"], PAINTS["blue"]), ROUTE)
    (seen,), (at_night,) = (
        tracks(Scene([someone], light, seconds=4).frames()) for light in ([], [effects.infrared()])
    )
    assert set(seen.colours) == {Colour.YELLOW, Colour.BLUE} and at_night.colours == ()


def test_the_same_person_in_another_place_is_the_most_similar():
    here = [walker(Route.across(0.3 + 0.2 * n, 0, 0.2), seed=n) for n in range(4)]
    there = [walker(Route.across(0.9 - 0.2 * n, 0, -0.2), seed=n) for n in range(4)]
    first, second = (
        sorted(tracks(Scene(actors, seconds=4).frames()), key=lambda it: it.points["y"][0])
        for actors in (here, there)
    )
    others = [it.descriptor for it in second[::-1]] + [b"", b"\x00" * descriptors.LENGTH]
    scores = np.array([descriptors.similarity(it.descriptor, others) for it in first])
    assert scores.argmax(axis=1).tolist() == [0, 1, 2, 3] and not scores[:, 4:].any()
