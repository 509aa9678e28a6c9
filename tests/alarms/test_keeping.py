from datetime import timedelta
from uuid import uuid4

import numpy as np
import pytest

from analytics.alarms import alarms, reviews
from analytics.analysis import results
from analytics.analysis.files import dating
from analytics.media import stills
from analytics.models.alarms import Action, Alarm, Clip, State
from analytics.models.notifications import Delivery
from analytics.tracks.sources import Source
from analytics.vision.records import POINT, AlarmRecord, Kind, Track, trail
from tests.support.alarms import add_rule


def analyse_afresh(file):
    results.forget(file)
    file.run = uuid4()
    file.save()


def test_an_event_is_one_alarm_however_often_it_is_stored(found):
    first = found(after=b"picture")
    found(cleared=55.0)
    again = found()

    assert Alarm.objects.get() == first
    assert (again.since_s, again.raised_s, again.cleared_s) == (10, 40, 55)
    assert bytes(again.pictures.after) == b"picture"


def test_alarms_move_with_their_footage(found, file):
    alarm = found(cleared=50.0)
    start = file.started_at + timedelta(days=3)
    dating.set_start(file, start)

    alarm.refresh_from_db()
    assert [(moment - start).seconds for moment in (alarm.since_at, alarm.raised_at, alarm.cleared_at)] == [
        10,
        40,
        50,
    ]


@pytest.mark.parametrize("dated", [True, False])
def test_reviews_come_back_to_the_same_kind_time_and_place(found, file, operator, dated):
    file.started_at = file.started_at if dated else None
    left, right = found(1), found(2, box=(0.55, 0.5, 0.1, 0.1))
    reviews.review([left], operator.user, Action.CONFIRM, "A real bag")
    reviews.review([right], operator.user, Action.ACCEPT)
    analyse_afresh(file)
    assert list(file.alarms.all()) == [left]

    others = [found(1, kind=Kind.REMOVED), found(2, since=100.0), found(3, box=(0.1, 0.1, 0.1, 0.1))]
    new_right, new_left = found(4, box=(0.56, 0.5, 0.1, 0.1)), found(5, since=12.0, wait=90)

    assert [alarm.state for alarm in [*others, found(6)]] == [State.NEW] * 4
    assert (new_left.id, new_left.state, new_left.reviews.get().note) == (
        left.id,
        State.CONFIRMED,
        "A real bag",
    )
    assert (new_right.id, alarms.accepted(file.run)) == (right.id, [4])


def walk(number, x, y=0.5):
    """Drifts right by a hundredth of the picture a second, for 30 s."""
    points = np.zeros(31, POINT)
    points["t"], points["y"], points["w"], points["h"] = np.arange(31), y, 0.03, 0.1
    points["x"] = x + points["t"] / 100
    return Track(number, points, np.empty((0, 2), int), np.empty((0, 32, 32), bool), b"picture %d" % number)


def loitering(found, track, wait):
    so_far = track.points[: 6 + wait]
    box = (so_far["x"][-1] - 0.015, 0.45, 0.03, 0.1)
    return found(track.id, Kind.LOITERING, 5.0, wait, box, track_id=track.id, trail=trail(so_far, 5))


def test_a_verdict_follows_its_person_and_not_the_place_where_the_alarm_was_raised(found, file, operator):
    """With a wait that is 4 s shorter, the one in front is where the one behind was."""
    behind, ahead = walk(1, 0.3), walk(2, 0.34)
    first = [loitering(found, track, wait=10) for track in (behind, ahead)]
    results.store(Source.of(file), [behind, ahead])
    reviews.review(first[:1], operator.user, Action.CONFIRM, "The one behind")
    reviews.review(first[1:], operator.user, Action.DISMISS)
    analyse_afresh(file)

    stranger, ahead, behind = walk(1, 0.32), walk(2, 0.34), walk(3, 0.3)
    again = [loitering(found, track, wait=6) for track in (stranger, ahead, behind)]
    assert [alarm.state for alarm in again] == [State.NEW, State.DISMISSED, State.CONFIRMED]
    assert again[:0:-1] == first
    assert [(alarm.raised_s, stills.who(alarm, ())) for alarm in again[1:]] == [(11, b""), (15, b"picture 1")]


def test_verdicts_stay_with_their_frames_through_a_new_frame_rate_and_back(found, file, operator):
    file.frames, file.progress, file.spans = 6000, 1, [[0, 600]]
    file.save()
    dismissed, confirmed = found(1, since=100.0), found(2, since=200.0)
    reviews.review([dismissed], operator.user, Action.DISMISS)
    reviews.review([confirmed], operator.user, Action.CONFIRM)

    for file.rate, factor in (5, 2), (20, 0.5), (None, 1):
        analyse_afresh(file)
        again = [found(1, since=100.0 * factor), found(2, since=200.0 * factor)]
        assert again == [dismissed, confirmed]
        assert [(it.state, it.since_s / factor) for it in again] == [("dismissed", 100), ("confirmed", 200)]


def test_a_possible_change_is_listed_apart_and_notifies_only_once_it_is_an_alarm(found, file, admin):
    def listed(**filters):
        return [alarm["id"] for alarm in admin.get("/api/alarms", filters).json()["items"]]

    add_rule(admin, "https://alarms.example/hook", with_uploads=True, kinds=["abandoned"])
    raised, promoted = found(1, possible=True), found(2, box=(0.1, 0.1, 0.1, 0.1), possible=True)
    assert (listed(), len(listed(possible=True)), Delivery.objects.count()) == ([], 2, 0)
    assert "Possible left object" in admin.get(f"/footage/{file.id}/alarms").text

    reviews.review([raised], admin.user, Action.RAISE)
    assert found(2, wait=50).id == promoted.id
    assert (listed(), Delivery.objects.count()) == ([promoted.id, raised.id], 2)
    analyse_afresh(file)
    assert (found(possible=True).possible, Delivery.objects.count()) == (False, 2)


def test_candidates_are_shown_in_order_and_kept_with_a_confirmation(found, file, operator):
    results.store(Source.of(file), [walk(1, 0.3), walk(2, 0.5)])
    alarm = found(candidates=(2, 1))
    reviews.review([alarm], operator.user, Action.CONFIRM)
    analyse_afresh(file)
    assert "Not certain" in operator.get(f"/alarms/{alarm.id}/panel").text
    assert operator.get(f"/api/alarms/{alarm.id}/candidates/0.jpg").content == b"picture 2"


def test_a_review_outlasts_an_analysis_that_misses_its_event(found, file, operator):
    reviews.review([found()], operator.user, Action.DISMISS)
    analyse_afresh(file)
    results.finished(file)
    analyse_afresh(file)
    assert found().state == State.DISMISSED


def test_the_end_of_a_run_clears_only_its_own_alarms(found, camera, file):
    upload, source = found(), Source(camera, uuid4(), file.started_at)
    results.store(source, [AlarmRecord(Kind.TAMPER, 1, 0, 10, "Covered.")])
    alarms.end_run(source.run, file.when(25), "The camera was paused.")

    assert Alarm.objects.get(footage=None).lasted == 15
    assert Alarm.objects.get(id=upload.id).lasted is None


def test_an_alarm_about_a_period_is_raised_once_and_waits_for_no_clip(camera, file):
    for _ in range(2):
        alarm = alarms.raise_for_period(
            camera, Kind.UNUSUAL_VOLUME, "1", file.when(0), file.when(60), "Busy."
        )
    assert (Alarm.objects.count(), alarm.clip, alarm.waited) == (1, Clip.NONE, 60)
