from datetime import timedelta
from uuid import uuid4

import pytest

from analytics.alarms import alarms, reviews
from analytics.analysis import results
from analytics.analysis.files import dating
from analytics.models.alarms import Action, Alarm, Clip, State
from analytics.tracks.sources import Source
from analytics.vision.records import AlarmRecord, Kind


def analyse_afresh(file):
    results.forget(file)
    file.run = uuid4()
    file.save()


def test_an_incident_is_one_alarm_however_often_it_is_stored(found):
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


def test_a_review_outlasts_an_analysis_that_misses_its_incident(found, file, operator):
    reviews.review([found()], operator.user, Action.DISMISS)
    analyse_afresh(file)
    results.finished(file)
    analyse_afresh(file)
    assert found().state == State.DISMISSED


def test_the_end_of_a_run_clears_only_its_own_alarms(found, camera, file):
    upload, source = found(), Source(camera, uuid4(), file.started_at)
    results.store(source, [AlarmRecord(Kind.TAMPER, 1, 0, 10, "Covered.")])
    alarms.end_run(source.run, file.when(25))

    assert Alarm.objects.get(footage=None).lasted == 15
    assert Alarm.objects.get(id=upload.id).lasted is None


def test_an_alarm_about_a_period_is_raised_once_and_waits_for_no_clip(camera, file):
    for _ in range(2):
        alarm = alarms.raise_for_period(
            camera, Kind.UNUSUAL_VOLUME, "1", file.when(0), file.when(60), "Busy."
        )
    assert (Alarm.objects.count(), alarm.clip, alarm.waited) == (1, Clip.NONE, 60)
