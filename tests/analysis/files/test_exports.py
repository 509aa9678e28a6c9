"""A recorder's export as it really comes: shuffled, overlapping, motion-only or sent twice."""

import io
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import pytest

from analytics.alarms import reviews
from analytics.analysis.files import dating, footage
from analytics.cameras import cameras
from analytics.media import playback
from analytics.media.timeline import Timeline
from analytics.models.alarms import Action
from analytics.models.footage import Footage, StartSource
from analytics.search import digest
from analytics.simulation import Bag, Route, Scene, carried, walker
from analytics.tracks import coverage
from analytics.video.clips import write_clip
from tests.support.rows import analysed, run_jobs, upload

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
PEOPLE = 3


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    """A minute in which a bag is left at 17 s, and people cross at 28 to 35 s and at 45 to 52 s."""
    folder = tmp_path_factory.mktemp("export")
    owner = walker(Route.at(-0.05, 0.85, t=12).to(0.45, 0.85, seconds=4).wait(2).to(1.05, 0.85, seconds=4), 1)
    others = [walker(Route.across(0.45, t=t, speed=0.16), seed=t) for t in (28, 45)]
    whole = Scene([owner, carried(Bag(), owner, left=17), *others], seconds=60).write(folder / "whole.mp4")

    def part(start, end):
        path = folder / f"ch1_{NOON + timedelta(seconds=start):%Y%m%d%H%M%S}_{end}.mp4"
        if not path.exists():
            write_clip([(whole, start, end - 0.05)], path)
        return path

    return part


def assert_one_story(camera):
    assert camera.tracks.filter(duration__gt=3).count() == PEOPLE
    (alarm,) = camera.alarms.all()
    assert alarm.kind == "abandoned"
    assert (alarm.since_at - NOON).total_seconds() == pytest.approx(18, abs=4)


def test_shuffled_files_continue_one_background_so_a_bag_left_in_one_alarms_in_the_next(camera, export):
    for start, end in [(31, 60), (0, 15), (15, 31)]:
        upload(camera, export(start, end))
    run_jobs()
    assert_one_story(camera)
    assert coverage.spans(camera) == [(NOON, NOON + timedelta(seconds=60))]


def test_a_file_that_arrives_after_its_successor_was_analysed_still_leads_into_it(camera, export):
    analysed(camera, export(31, 60))
    analysed(camera, export(0, 31))
    assert_one_story(camera)


def test_undated_files_that_are_laid_end_to_end_become_one_recording(camera, export):
    first = analysed(camera, export(0, 31), "a.mp4")
    analysed(camera, export(31, 60), "b.mp4", batch=first.batch)
    assert not camera.alarms.exists()
    dating.set_start(first, NOON, with_batch=True)
    run_jobs()
    assert_one_story(camera)


def test_overlapping_files_count_nothing_twice(camera, export):
    analysed(camera, export(0, 37))
    later = analysed(camera, export(25, 60))
    assert_one_story(camera)
    assert later.warnings == ["12 s of this file overlap other footage and are not counted again."]


def test_motion_only_files_keep_their_gaps(camera, export):
    for start, end in [(0, 24), (27, 37), (44, 60)]:
        upload(camera, export(start, end))
    run_jobs()
    assert camera.tracks.filter(duration__gt=3).count() == PEOPLE
    assert len(coverage.spans(camera)) == 3
    assert len({file.run for file in camera.footage.all()}) == 1


def test_a_file_sent_twice_counts_once_and_takes_over_if_the_first_is_deleted(camera, walk):
    first, second = analysed(camera, walk), analysed(camera, walk, "walk (1).mp4")
    assert (camera.tracks.count(), second.status) == (1, "done")
    assert "same recording as walk.mp4" in second.warnings[0]
    footage.delete(first)
    run_jobs()
    assert second.tracks.count() == 1


def state(camera):
    tracks = camera.tracks.order_by("started_at", "start_s")
    return [(track.started_at, round(track.duration, 1)) for track in tracks]


def in_quarters(camera, export):
    files = [upload(camera, export(*span)) for span in [(0, 15), (15, 29), (29, 31), (31, 60)]]
    run_jobs()
    return [file.locked() for file in files]


def test_a_track_is_seen_and_played_in_every_file_that_it_crosses(camera, export, viewer):
    _, first, short, last = in_quarters(camera, export)
    track = first.tracks.get(start_s__gt=10)
    assert min(*short.activity, last.activity[0]) >= 0.9
    drawn = viewer.get(f"/cameras/{camera.id}/boxes", {"footage": last.id}).json()["tracks"]
    assert track.number in [it["id"] for it in drawn]
    assert digest.stretches(last)[0][0] == 0

    onward = next(Timeline(camera, first).parts(first.duration, 60))
    assert (onward.source, onward.first) == (short, pytest.approx(0, abs=0.01))
    assert viewer.get(f"/tracks/{track.id}/?t=6").context["source"].footage == last
    Footage.objects.filter(id=short.id).update(status="failed")
    assert playback.following(first) == (last, 0)

    panel = viewer.get(f"/alarms/{last.alarms.get().id}/panel").context
    assert panel["cause"][0].when(panel["cause"][1] + 6) == last.alarms.get().since_at


def test_a_confirmed_alarm_outlives_a_new_analysis_and_all_of_its_files(
    camera, export, operator, django_capture_on_commit_callbacks
):
    def evidence():
        with ZipFile(io.BytesIO(operator.get(f"/api/alarms/{alarm.id}/bundle.zip").getvalue())) as bundle:
            facts = json.loads(bundle.read("alarm.json")) | {"exported_at": None}
            return facts, {name: bundle.read(name) for name in bundle.namelist()[2:-1]}

    files = in_quarters(camera, export)
    alarm = camera.alarms.get()
    reviews.review([alarm], operator.user, Action.CONFIRM, "A rucksack")
    confirmed = evidence()
    assert {"clip.mp4", "who.jpg", "track.csv", "after.jpg"} < confirmed[1].keys()

    cameras.tune(camera, replace(camera.settings, static_after=5))
    footage.reanalyse_outdated(camera)
    run_jobs()
    assert (camera.alarms.get().withdrawn, camera.alarms.get().track.footage) == (False, files[0])
    assert evidence() == confirmed

    for file in files:
        with django_capture_on_commit_callbacks(execute=True):
            footage.delete(file)
    assert evidence() == confirmed
    assert not camera.footage.exists() and not list(file.path.parent.glob(f"{file.key.hex}*"))
    reviews.review([alarm], operator.user, Action.REOPEN)
    assert "A rucksack" in operator.get(f"/alarms/{alarm.id}/panel").text


def test_deleting_the_last_file_leaves_the_others_alone_unless_something_crosses_into_it(camera, export):
    files = [upload(camera, export(*span)) for span in [(0, 15), (15, 24), (24, 37)]]
    run_jobs()
    footage.delete(files[2])
    assert set(camera.footage.values_list("status", flat=True)) == {"done"}
    footage.delete(files[1])
    assert camera.footage.get().status == "queued"


def test_analysing_again_refuses_before_it_deletes_anything_if_a_video_is_missing(camera, export, operator):
    first, second = analysed(camera, export(0, 15)), analysed(camera, export(15, 31))
    before = state(camera)
    second.path.unlink()
    reply = operator.post(f"/api/footage/{first.id}/actions/reanalyse")
    assert (reply.status_code, second.name in reply.text, state(camera)) == (400, True, before)


def test_a_copy_takes_no_time_of_its_own_and_is_never_shown_as_done(camera, export, viewer):
    first = analysed(camera, export(0, 31), "a.mp4")
    copy = analysed(camera, export(0, 31), "a (1).mp4", batch=first.batch)
    analysed(camera, export(31, 60), "b.mp4", batch=first.batch)
    assert viewer.get(camera.get_absolute_url()).text.count(">Done<") == 2
    assert "This file was not analysed" in viewer.get(f"/footage/{copy.id}/digest").text
    dating.set_start(first, NOON, with_batch=True)
    run_jobs()
    assert_one_story(camera)


def test_a_dated_copy_dates_an_undated_file(camera, walk):
    first = analysed(camera, walk)
    analysed(camera, walk, start=NOON)
    assert camera.tracks.get().started_at == first.locked().when(camera.tracks.get().start_s) > NOON


def test_moving_a_file_off_another_brings_back_what_was_left_out(camera, export):
    analysed(camera, export(0, 37))
    later = analysed(camera, export(25, 60))
    dating.set_start(later, NOON + timedelta(hours=1))
    run_jobs()
    assert camera.tracks.filter(duration__gt=3).count() == PEOPLE + 1


def test_files_all_stamped_with_the_time_of_their_export_are_all_analysed(camera, export):
    files = [upload(camera, export(*span), f"part {span[0]}.mp4") for span in [(0, 31), (31, 60)]]
    camera.footage.update(started_at=NOON, start_source=StartSource.METADATA)
    run_jobs()
    files[1].refresh_from_db()
    assert files[1].started_at is None and files[1].tracks.exists()
