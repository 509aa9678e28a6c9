from dataclasses import replace
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest

from analytics.core import checkpoint
from analytics.simulation import Actor, Bag, Car, Route, Scene, carried, standing, walker
from analytics.simulation.demo import DEMO_ZONES, EPISODE_SECONDS, demo_scene
from analytics.video.files import VideoFile
from analytics.vision.detection.detector import DETECTION, LABELS
from analytics.vision.pipeline import Pipeline
from analytics.vision.records import AlarmRecord, Kind, Label, Snapshot, Track
from analytics.vision.settings import Settings
from analytics.vision.stationary import StationaryObjects, weights
from analytics.vision.stationary import scene as scoring
from analytics.vision.stationary.dual import DualForeground
from analytics.vision.stationary.regions import box_iou
from analytics.vision.stationary.score import Score, score
from analytics.vision.zones import Zone, ZoneKind, raster
from tests.support import effects
from tests.vision.stationary import stories
from tests.vision.stationary.stories import BAY, STORIES, WAIT

KINDS = (Kind.ABANDONED, Kind.REMOVED, Kind.PARKED)
MONDAY_NOON = datetime(2030, 1, 7, 12, tzinfo=UTC)
MIDDLE = ((0.3, 0.5), (0.7, 0.5), (0.7, 0.9), (0.3, 0.9))
CORNER = ((0, 0), (0.2, 0), (0.2, 0.2), (0, 0.2))


def watching(*zones, wait=WAIT, origin=MONDAY_NOON):
    return Pipeline(Settings(static_after=wait), zones, origin=origin)


def records(pipeline, frames, of=AlarmRecord):
    return [record for frame in frames for record in pipeline.push(frame) if isinstance(record, of)]


def alarms(pipeline, frames):
    """The latest word on each, without the possible ones."""
    given = records(pipeline, frames)
    return list({one.id: one for one in given if one.kind in KINDS and not one.possible}.values())


def seconds(start, stop, rate=5):
    return np.arange(start, stop, 1 / rate).tolist()


@pytest.mark.parametrize("name", STORIES)
def test_a_scene_raises_its_alarms_and_no_others(name):
    story = STORIES[name]()
    raised = alarms(watching(*story.zones), story.scene.frames(seconds(0, story.scene.seconds)))
    assert len(raised) == len(story.alarms)
    for expected in story.alarms:
        (alarm,) = (
            one
            for one in raised
            if box_iou(one.box, story.box(expected)) > 0.5
            and -2 < one.raised - expected.alone - WAIT < story.late
        )
        assert alarm.kind == expected.kind
        assert alarm.cleared == (expected.gone and pytest.approx(expected.gone + 1.5, abs=3))


def test_a_swap_of_part_of_the_scene_is_reported_once():
    thief = stories.visitor(11, 1)
    old, new = carried(Bag(), thief, taken=12), carried(stories.RED, thief, left=12)
    (alarm,) = records(watching(), Scene([thief, old, new]).frames(seconds(0, 24)))
    assert alarm.since == pytest.approx(11.5, abs=1.5)


@pytest.mark.parametrize("dropped", [3, 20])
def test_a_short_upload_on_defaults_shows_its_bag(dropped, tmp_path):
    owner = replace(stories.visitor(dropped, 0), route=stories.to_the_middle(dropped, speed=0.2).to(1.1, 0.7))
    pipeline = Pipeline(Settings())
    with VideoFile(
        Scene([owner, carried(Bag(), owner, left=dropped)], seconds=40).write(tmp_path / "a.mp4")
    ) as video:
        raised = alarms(pipeline, video.frames())
    (shown,) = raised if dropped == 3 else pipeline.stays()
    assert shown.since == pytest.approx(dropped, abs=1)
    assert len(raised) + len(pipeline.stays()) == 1
    if not raised:
        assert (shown.seconds, shown.wait) == (pytest.approx(19, abs=2), 30)


def test_an_alarm_shows_the_object_before_and_after_and_who_left_it():
    scene = stories.left_bag(shadow=0.4).scene
    given = records(watching(), scene.frames(), of=AlarmRecord | Track)
    (alarm,) = (record for record in given if isinstance(record, AlarmRecord))
    outline = raster([Zone(1, ZoneKind.WATCH, "", alarm.outline)], scene.size) > 0
    truth = scene.mask(19) > 0
    assert (outline & truth).sum() / (outline | truth).sum() > 0.7
    before, after = (
        cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1)[truth] for jpeg in (alarm.before, alarm.after)
    )
    empty, full = (scene.picture(t)[truth][:, ::-1].astype(int) for t in (0, 19))
    assert abs(before - empty).mean() < 10 and abs(after - full).mean() < 20 < abs(before - full).mean()
    owner = next(track for track in given if isinstance(track, Track) and track.id == alarm.track_id)
    assert owner.points["x"][0] < 0.1
    assert alarm.reason == "An object has been unattended for 6 s. Whoever left it has gone."


@pytest.mark.parametrize("story", [stories.taken(Bag()), stories.parks()], ids=["taken", "parked"])
def test_an_alarm_names_the_track_that_caused_it(story):
    (alarm,) = alarms(watching(*story.zones), story.scene.frames(seconds(0, 21)))
    assert alarm.track_id == 1


def test_a_bag_that_came_during_a_gap_has_no_known_owner_and_the_gap_is_no_wait():
    scene = Scene([standing(Bag(), 0.5, 0.7, since=100)])
    frames = [
        replace(frame, after_gap=frame.t == 500) for frame in scene.frames(seconds(0, 11) + seconds(500, 512))
    ]
    (alarm,) = alarms(watching(), frames)
    assert (alarm.track_id, alarm.raised) == (None, pytest.approx(500 + WAIT, abs=2))
    assert alarm.reason.endswith("Owner unknown.")


def test_a_gap_neither_clears_an_alarm_nor_counts_towards_one():
    times = seconds(0, 11) + seconds(900, 906) + seconds(2000, 2010)
    frames = (
        replace(frame, after_gap=frame.t in (900, 2000)) for frame in stories.left_bag().scene.frames(times)
    )
    (alarm,) = alarms(watching(wait=8), frames)
    assert (alarm.raised, alarm.cleared) == (pytest.approx(904, abs=2), None)


def test_an_object_that_stays_for_hours_is_one_alarm_and_clears_when_it_goes():
    end = 3 * 3600
    dusk = [effects.light(0.55, ramp=end), effects.during(effects.lamp(0.5, 0.6), end / 2)]
    times = seconds(0, 20) + seconds(20, end - 20, rate=1 / 20) + seconds(end - 20, end + 15)
    raised, cleared = records(watching(), stories.fetched(light=dusk, at=end).scene.frames(times))
    assert (raised.kind, raised.id, raised.cleared) == (Kind.ABANDONED, cleared.id, None)
    assert cleared.cleared == pytest.approx(end + 2, abs=3)


def test_a_covered_lens_leaves_an_alarm_standing():
    scene = stories.left_bag(light=[effects.during(effects.covered(), 16, 30)]).scene
    (alarm,) = alarms(watching(), scene.frames(seconds(0, 42)))
    assert alarm.cleared is None


def test_restarts_change_nothing():
    scene = stories.swap().scene
    frames, pipeline, given = list(scene.frames(seconds(0, scene.seconds))), watching(), []
    for start in range(0, len(frames), 17):
        given += records(pipeline, frames[start : start + 17])
        saved, pipeline = checkpoint.dumps(pipeline.save()), watching()
        pipeline.restore(checkpoint.loads(saved))
    assert len(given) == 3
    assert given == records(watching(), frames)


def test_an_accepted_object_is_part_of_the_scene_and_can_be_taken():
    scene, pipeline = stories.fetched(at=28).scene, watching()
    (alarm,) = alarms(pipeline, scene.frames(seconds(0, 16)))
    pipeline.accept(alarm.id)
    cleared, taken = alarms(pipeline, scene.frames(seconds(16, 40)))
    assert (cleared.id, cleared.cleared) == (alarm.id, pytest.approx(16, abs=0.5))
    assert (taken.kind, taken.since) == (Kind.REMOVED, pytest.approx(28, abs=1.5))


def test_a_taken_thing_that_is_put_back_clears_its_alarm():
    there = [standing(Bag(), 0.46, 0.7, until=11.5), standing(Bag(), 0.46, 0.7, since=24.5)]
    scene = Scene([*there, stories.visitor(11, 1), stories.visitor(24, 1)])
    (alarm,) = alarms(watching(), scene.frames(seconds(0, 36)))
    assert (alarm.kind, alarm.cleared) == (Kind.REMOVED, pytest.approx(24, abs=1))


MORNINGS, NOONS = ((0, 8 * 60, 11 * 60),), ((0, 11 * 60, 13 * 60),)


@pytest.mark.parametrize(
    ("zone", "raised"),
    [
        (Zone(3, ZoneKind.WATCH, "Hall", MIDDLE, 10), [17]),
        (Zone(3, ZoneKind.WATCH, "Hall", CORNER, 10), []),
        (Zone(3, ZoneKind.WATCH, "Hall", MIDDLE, 10, MORNINGS), []),
        (Zone(3, ZoneKind.IGNORE, "Bins", MIDDLE, 0, NOONS), []),
        (Zone(3, ZoneKind.IGNORE, "Bins", MIDDLE, 0, MORNINGS), [13]),
        (Zone(3, ZoneKind.NO_PARKING, "Bay", MIDDLE, 1), [13]),
    ],
    ids=["watched", "outside", "out of hours", "ignored", "ignored at other hours", "a bag is not parked"],
)
def test_zones_say_where_when_and_how_long(zone, raised):
    given = alarms(watching(zone), stories.left_bag().scene.frames(seconds(0, 20)))
    assert [alarm.raised for alarm in given] == pytest.approx(raised, abs=1.5)
    for alarm in given:
        own = zone.kind is ZoneKind.WATCH
        assert (alarm.kind, alarm.zone_id, zone.name in alarm.reason) == (
            Kind.ABANDONED,
            3 if own else None,
            own,
        )


def test_a_car_that_parked_lawfully_has_the_limit_from_the_start_of_the_hours():
    car = Actor(Car(), Route.at(-0.2, 0.55, 4, speed=0.25).to(0.5, 0.55).wait())
    bay = replace(BAY, schedule=((0, 12 * 60 + 20, 18 * 60),))
    times = seconds(0, 15) + seconds(15, 1195, rate=0.1) + seconds(1195, 1210)
    (alarm,) = alarms(watching(bay), Scene([car]).frames(times))
    assert (alarm.kind, alarm.zone_id, alarm.raised) == (Kind.PARKED, bay.id, pytest.approx(1205, abs=2))


@pytest.mark.parametrize("until", [20, 30], ids=["still there", "driven on"])
def test_a_vehicle_that_stopped_outside_any_zone_is_one_stay(until):
    pipeline, light = watching(), [effects.during(effects.light(1.35), 15)]
    assert not alarms(pipeline, stories.parks(light=light).scene.frames(seconds(0, until)))
    (stay,) = pipeline.stays()
    assert (stay.wait, stay.seconds) == (None, pytest.approx(min(until, 21) - 7, abs=2))


def test_a_clocks_digit_that_changes_as_someone_passes_is_only_possible():
    def digit(picture, t):
        picture[8:18, 152:164] = 0
        return picture

    passer = walker(Route.at(0.2, 0.16, 9, speed=0.1).to(0.5, 0.16).wait(1).to(1.1, 0.3))
    scene = Scene([passer], [effects.during(digit, 12.5)], seconds=26)
    given = records(watching(), scene.frames(seconds(0, 26)))
    assert [(one.possible, one.reason[-6:]) for one in given] == [(True, "clock.")]


def test_a_thing_moved_aside_is_only_possible_and_says_why():
    given = records(watching(), stories.shifted().scene.frames(seconds(0, 24)))
    assert {(one.kind, one.possible) for one in given} == {(Kind.REMOVED, True), (Kind.ABANDONED, True)}
    assert all(one.reason.endswith("moved aside.") and one.before and one.after for one in given)


@pytest.mark.parametrize(
    ("sensitivity", "confidence", "possible"),
    [(5, 0.3, [True]), (9, 0.3, [False]), (1, 0.6, [True]), (5, 0.03, []), (9, 0.03, [True])],
)
def test_sensitivity_moves_the_thresholds(sensitivity, confidence, possible, monkeypatch):
    monkeypatch.setattr(scoring, "score", lambda *_: Score(confidence=confidence, doubt="upright"))
    pipeline = Pipeline(Settings(static_after=3, sensitivity=sensitivity))
    given = records(pipeline, stories.left_bag().scene.frames(seconds(0, 14, rate=2.5)))
    assert [one.possible for one in given] == possible
    assert all(one.reason.endswith("it may be a person.") == one.possible for one in given)


def test_a_possible_change_is_promoted_and_cleared_under_one_id(monkeypatch):
    scene, pipeline = stories.fetched().scene, watching()
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "score", lambda *_: Score(confidence=0.2))
        (doubtful,) = records(pipeline, scene.frames(seconds(0, 16)))
    raised, cleared = records(pipeline, scene.frames(seconds(16, 30)))
    assert [one.possible for one in (doubtful, raised, cleared)] == [True, False, False]
    assert doubtful.id == raised.id == cleared.id
    assert doubtful.raised < raised.raised < cleared.cleared


def test_of_two_who_could_have_left_it_neither_is_named():
    friend = stories.walker(Route.at(0.42, 1.1, 3, speed=0.15).to(0.42, 0.7).wait(1.5).to(-0.1, 0.7), 2)
    (alarm,) = alarms(watching(), stories.left_bag(friend).scene.frames(seconds(0, 18)))
    assert (alarm.track_id, len(alarm.candidates)) == (None, 2)
    assert (alarm.settled, alarm.alone) == (pytest.approx(6, abs=1), pytest.approx(7.5, abs=1.5))


def test_a_bag_of_a_dozen_pixels_is_found_and_outlined_from_the_source():
    actors, expected = stories.dropped()
    story = stories.Story(Scene([replace(one, scale=0.45) for one in actors], size=(640, 480)))
    box = story.box(expected := replace(expected, actor=story.scene.actors[1]))
    assert max(box[2] * 640, box[3] * 480) < 16
    (alarm,) = alarms(watching(), story.scene.frames(seconds(0, 18, rate=2.5)))
    assert box_iou(alarm.box, box) > 0.6


def test_an_empty_scene_is_seldom_updated(monkeypatch):
    updates, update = [], DualForeground.update
    monkeypatch.setattr(DualForeground, "update", lambda *given: updates.append(update(*given)))
    assert not records(watching(), Scene().frames(seconds(0, 24, rate=2.5)))
    assert len(updates) < 10


@pytest.mark.parametrize("label", [Label.PERSON, Label.CAR])
def test_what_the_detector_sees_as_a_person_or_a_vehicle_is_no_luggage(label):
    class Sees:
        def detect(self, picture):
            return np.array([(0.5, 0.5, 0.4, 0.5, 0.9, LABELS.index(label))], DETECTION)

    frames = list(stories.left_bag().scene.frames(seconds(0, 16, rate=2.5)))
    confidences = []
    for detector in (None, Sees()):
        stage = StationaryObjects(Settings(), (), [frames[0].yuv((320, 240))], [0])
        for frame in frames:
            stage.update(frame.t, frame.yuv((320, 240)), frame, list, detector=detector)
        (bag,) = stage.scene.objects
        confidences.append(bag.score.confidence * (bag.kind is Kind.ABANDONED))
    assert confidences[1] < confidences[0] - 0.02


def test_the_live_view_has_both_foregrounds_and_the_evidence():
    scene, pipeline = stories.left_bag(stories.walker(Route.across(0.3, 10))).scene, watching()
    for frame in scene.frames(seconds(0, 14.1)):
        for record in pipeline.push(frame):
            if isinstance(record, Snapshot):
                layers = {name: record.layers[name]() for name in ("long", "short", "evidence")}
    upper = {name: layer[: len(layer) // 2].max() > 100 for name, layer in layers.items()}
    lower = {name: layer[len(layer) // 2 :].max() > 100 for name, layer in layers.items()}
    assert upper == {"long": True, "short": True, "evidence": False}  # the walker
    assert lower == {"long": True, "short": False, "evidence": True}  # the bag


def test_the_demo_shows_each_kind_once():
    frames = (
        replace(frame, t=frame.t + episode * EPISODE_SECONDS)
        for episode in range(3)
        for frame in demo_scene(episode).frames(seconds(0, 25 if episode == 2 else EPISODE_SECONDS))
    )
    raised = alarms(Pipeline(Settings(), DEMO_ZONES), frames)
    assert [(alarm.kind, alarm.cleared is None) for alarm in raised] == [
        (Kind.ABANDONED, True),
        (Kind.PARKED, False),
        (Kind.REMOVED, True),
    ]


def test_what_a_person_carried_is_no_vehicle_unless_the_detector_sees_one():
    cues = {name: usual for name, (_, _, usual) in weights.SCORE.items()}
    cues |= {"came_outline": 0.7, "came_ground": 0.7, "gain": -1, "tint": 1, "unknown_ground": 0}
    cues |= {"small_for_row": 0, "carrier_taller": 0, "departed": 0, "flat": 0.3}
    assert score(cues).kind is Kind.PARKED
    assert score(cues, carried=True).kind is Kind.ABANDONED
    assert score(cues | {"vehicle_now": 0.6}, carried=True).kind is Kind.PARKED


def test_what_keeps_coming_back_to_one_place_never_becomes_background():
    ground, bag = np.full((3, 4, 4), 140, np.uint8), np.full((3, 4, 4), 60, np.uint8)
    dual = DualForeground(ground)
    for _ in range(60):
        for _ in range(60):
            dual.update(ground, 2.0, np.zeros((4, 4), bool))
        for _ in range(3):  # it is learned for a moment, before it is an object
            dual.update(bag, 2.0, dual.evidence > 0)
        assert (dual.states >= 2).all()
