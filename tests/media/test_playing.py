"""The player's pieces, and exports."""

import re
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest

from analytics.analysis import results
from analytics.media import exports, track_clips
from analytics.models.exports import Export, folder
from analytics.models.previews import Preview
from analytics.models.site import Site
from analytics.tracks.sources import Source
from analytics.vision.records import AlarmRecord, Kind
from tests.media.test_privacy import add_zone, is_hidden
from tests.support.alarms import JSON
from tests.support.rows import run_jobs
from tests.support.stored_video import NOON, RATE, body, decoded, record, stored_file, stored_track, write

START = NOON.timestamp()


@pytest.fixture
def file(camera, tmp_path):
    """24 s of an upload from noon, 6 s without video, then 14 s recorded live in two segments."""
    record(camera, write(tmp_path / "live.mp4", 14), START + 30)
    return stored_file(camera, 24)


def played(client, camera, at, **query):
    """Each piece's period, counted from `at`, with its video."""
    pieces, time = [], at
    while "src" in (piece := client.get(f"/cameras/{camera.id}/piece", {"at": time, **query}).json()):
        pieces.append((round(piece["start"] - at), round(piece["end"] - at), body(client.get(piece["src"]))))
        assert len(decoded(pieces[-1][2])) == pytest.approx(RATE * (piece["end"] - piece["zero"]), abs=1.1)
        time = piece["end"]
    return pieces


def test_uploads_and_recordings_play_in_turn_and_in_black_pieces_under_a_zone(camera, file, operator):
    assert [it[:2] for it in played(operator, camera, START)] == [(0, 24), (30, 40), (40, 44)]
    add_zone(operator, camera)
    pieces = played(operator, camera, START + 5)
    assert [it[:2] for it in pieces] == [(0, 5), (5, 19), (25, 35), (35, 39)]
    assert all(is_hidden(video) for *_, video in pieces)
    assert [it[:2] for it in played(operator, camera, 0, footage=file.id)] == [(0, 10), (10, 24)]


def test_boxes_keep_fractions_of_a_second_in_unix_time(camera, file, viewer):
    stored_track(camera, None, 31.25, 9, (0.2, 0.8))
    [track] = viewer.get(f"/cameras/{camera.id}/boxes", {"at": START + 35}).json()["tracks"]
    assert [point[0] - START for point in track["points"][:2]] == pytest.approx([31.25, 32.25], abs=0.01)


@pytest.mark.parametrize(("raised", "boxed"), [(8, True), (20, False)])
def test_review_plays_an_alarm_with_only_its_track_boxed_while_that_is_in_view(
    camera, file, viewer, raised, boxed
):
    track = stored_track(camera, file, 1, 9, (0.2, 0.8))
    results.store(Source.of(file), [AlarmRecord(Kind.LOITERING, 1, 2, raised, "Loiters", track_id=1)])

    page = viewer.get("/review/viewer", {"alarm": camera.alarms.get().id}).text

    assert (f'track="{track.id}"' in page) == boxed
    assert float(re.search(r' at="(.*?)"', page)[1]) == raised - 5 + (0 if boxed else START)


def exported(client, camera, **fields):
    reply = client.post(f"/api/cameras/{camera.id}/exports", fields, JSON)
    assert reply.status_code == 202, reply.json()
    url = f"/api/exports/{reply.json()['id']}/video.mp4"
    assert client.get(url).status_code == 202
    run_jobs()
    return url, decoded(body(client.get(url)))


def is_sharp(frame, x):
    return cv2.Laplacian(frame[95:120, int(320 * x) - 12 : int(320 * x) + 12], cv2.CV_32F).std() > 30


def test_an_export_crosses_a_gap_with_a_clock_and_follows_new_privacy_zones(camera, file, operator):
    url, frames = exported(operator, camera, since=NOON + timedelta(seconds=20), duration_s=22)
    assert len(frames) == pytest.approx(RATE * (4 + 12), abs=2)
    clocks = [frame[:10, 100:220].astype(int) for frame in frames[:: RATE * 2]]
    assert all(np.median(it) < 60 for it in clocks) and np.abs(clocks[1] - clocks[0]).max() > 100
    add_zone(operator, camera)
    assert operator.get(url).status_code == 202
    run_jobs()
    assert is_hidden(body(operator.get(url)))


@pytest.mark.parametrize(
    ("blur", "sharp"), [("none", [1, 1, 1]), ("others", [1, 1, 0]), ("scene", [1, 0, 0])]
)
def test_an_export_blurs_all_but_the_chosen(camera, file, operator, blur, sharp):
    chosen, _ = (stored_track(camera, file, 1, 5, (x, x), number) for number, x in [(1, 0.2), (2, 0.8)])
    fields = {"footage_id": file.id, "start_s": 2, "duration_s": 3, "track_ids": [chosen.id]}
    frame = exported(operator, camera, blur=blur, boxes=True, **fields)[1][-1]
    assert [is_sharp(frame, x) for x in (0.2, 0.5, 0.8)] == sharp
    assert [frame[144, int(320 * x) - 12 : int(320 * x) + 12].std() < 15 for x in (0.2, 0.8)] == [
        1,
        not sharp[2],
    ]


def test_an_export_is_not_made_without_the_tracks_that_it_needs(camera, file, operator):
    chosen = stored_track(camera, file, 1, 5, (0.2, 0.2))
    fields = {"since": NOON, "duration_s": 2, "blur": "others"}
    url, _ = exported(operator, camera, track_ids=[chosen.id], **fields)

    add_zone(operator, camera)
    chosen.delete()
    operator.get(url)
    run_jobs()
    assert "analysed again" in operator.get(url).json()["detail"]

    camera.footage.update(status="analysing")
    refused = operator.post(f"/api/cameras/{camera.id}/exports", fields, JSON)
    assert "noon.mp4 is not fully analysed" in refused.json()["detail"]


def test_the_page_exports_the_hour_that_it_shows_when_the_clocks_go_back(camera, operator):
    Site.objects.update_or_create(id=1, defaults={"time_zone": "Europe/Berlin"})
    file = stored_file(camera, 1, start=datetime(2025, 10, 26, 1, 30, tzinfo=UTC))
    url = f"/cameras/{camera.id}/exports"

    page = operator.get(url, {"since": file.started_at.isoformat()}).text
    operator.post(url, dict(re.findall(r'name="(since|fold)"[^>]*value="(.*?)"', page)))

    assert Export.objects.get().start == file.started_at.timestamp()


def test_an_original_export_takes_an_admin_and_is_logged(camera, file, operator, admin):
    add_zone(operator, camera)
    fields = {"since": NOON, "duration_s": 1, "original": True}
    assert operator.post(f"/api/cameras/{camera.id}/exports", fields, JSON).status_code == 403
    url, frames = exported(admin, camera, **fields)
    assert frames[0][50:, :50].min() > 100
    assert operator.get(url).status_code == 403
    assert admin.get("/api/disclosures").json()["count"] == 2

    Export.objects.all().delete()
    exports.expire()
    assert not list(folder().iterdir())


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"duration_s": 3601}, "at most an hour"),
        ({"since": NOON + timedelta(seconds=25), "duration_s": 4}, "no video"),
        ({"since": None}, "either"),
        ({"track_ids": [99]}, "Track 99 is not in view"),
    ],
)
def test_an_export_that_cannot_be_made_says_why(camera, file, operator, fields, complaint):
    reply = operator.post(f"/api/cameras/{camera.id}/exports", {"since": NOON} | fields, JSON)
    assert reply.status_code == 400 and complaint in reply.json()["detail"]


@pytest.fixture
def delete(admin, django_capture_on_commit_callbacks):
    def delete(url):
        with django_capture_on_commit_callbacks(execute=True):
            assert admin.delete(url).status_code == 204

    return delete


def test_an_export_goes_with_a_file_that_it_shows_even_if_that_has_been_moved(camera, admin, delete):
    later = NOON + timedelta(hours=1)
    file, other = stored_file(camera, 1), stored_file(camera, 1, later)
    gone, kept = (exported(admin, camera, since=at, duration_s=1)[0] for at in (NOON, later))
    path = camera.exports.last().path
    camera.footage.filter(id=file.id).update(started_at=other.when(60))

    delete(f"/api/footage/{file.id}")

    assert [admin.get(url).status_code for url in (gone, kept)] == [404, 200]
    assert not list(folder().glob(f"{path.stem}*"))


def test_clips_that_reach_into_a_deleted_file_are_cut_again(camera, admin, delete):
    first = stored_file(camera, 3)
    second = stored_file(camera, 2, first.when(3), run=first.run, offset=3)
    track = stored_track(camera, first, 1.0, 1.0, (0.2, 0.8))
    results.store(Source.of(first), [AlarmRecord(Kind.INTRUSION, 1, 1, 1.5, "Came in", cleared=2)])
    camera.footage.filter(id=second.id).update(sha256="1" * 64)
    url = f"/api/alarms/{camera.alarms.get().id}/clip.mp4"
    assert admin.get(url).status_code == 202 and track_clips.ask(track)
    run_jobs()
    clips = [camera.alarms.get().clip_path, track_clips.path(track)]
    assert all(path.exists() for path in clips)

    delete(f"/api/footage/{second.id}")

    assert not any(path.exists() for path in clips) and admin.get(url).status_code == 202


def test_a_deleted_camera_leaves_no_export_or_preview(camera, admin, delete):
    stored_file(camera, 1)
    exported(admin, camera, since=NOON, duration_s=1)
    preview = Preview.objects.create(camera=camera, user=admin.user, tuning={})
    preview.path.parent.mkdir(exist_ok=True)
    preview.path.touch()
    paths = [preview.path, camera.exports.get().path]

    delete(f"/api/cameras/{camera.id}")

    assert not any(path.exists() for path in paths)


@pytest.mark.parametrize(("start", "shown"), [(NOON, 'value="2026-03-02T12:00:00"'), (None, 'value="0"')])
def test_the_page_starts_where_a_files_video_does_and_on_the_clock_if_it_is_dated(
    camera, operator, start, shown
):
    query = {"footage_id": stored_file(camera, 1, start).id, "start_s": -3, "duration_s": 8}
    page = operator.get(f"/cameras/{camera.id}/exports", query).text
    assert shown in page and 'value="5"' in page and ("From (seconds)" in page) == (start is None)
