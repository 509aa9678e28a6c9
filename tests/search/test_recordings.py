"""Questions about video that has really been analysed."""

import hashlib
import io
import json
from zipfile import ZipFile

import av
import numpy as np
import psycopg
import pytest

from analytics.alarms import reviews
from analytics.analysis.files import dating
from analytics.analysis.files import footage as files
from analytics.cameras import zones
from analytics.models.alarms import Action
from analytics.simulation import Scene, walker
from analytics.vision.zones import Zone, ZoneKind
from tests.support.rows import analysed, run_jobs
from tests.support.search import DOWN_THE_MIDDLE, ask, rightwards
from tests.support.servers import wait_for
from tests.support.tracks import NOON

SCENE = Scene(
    [walker(rightwards(t, 0.7, speed), seed=t) for t, speed in ((11, 0.25), (30, -0.25))], seconds=40
)


@pytest.fixture(scope="module")
def two_walks(tmp_path_factory):
    return SCENE.write(tmp_path_factory.mktemp("video") / "two walks.mp4")


def test_counts_follow_a_recording_when_it_is_dated_and_deleted(camera, viewer, two_walks):
    footage = analysed(camera, two_walks)
    assert ask(viewer, camera, "crossings", line=DOWN_THE_MIDDLE) == {"forward": 1, "backward": 1}
    assert ask(viewer, camera, "counts")["undated"] == 2

    dating.set_start(footage, NOON, with_batch=False)
    assert [(item["start"], item["total"]) for item in ask(viewer, camera, "counts")["items"]] == [
        ("2026-06-01T12:00:00Z", 2)
    ]

    files.delete(footage)
    assert ask(viewer, camera, "counts")["total"] == 0


def test_exported_boxes_and_points_are_where_the_walkers_were(camera, viewer, outsider, two_walks):
    footage = analysed(camera, two_walks)
    urls = f"/api/footage/{footage.id}/tracks.txt", f"/api/cameras/{camera.id}/tracks.csv?direction=right"
    boxes, points = (viewer.get(url).getvalue().decode().splitlines() for url in urls)
    boxes, points = np.loadtxt(boxes, delimiter=","), np.loadtxt(points[1:], delimiter=",")
    left, top, width, height = truth = np.multiply(*SCENE.boxes(13).values(), SCENE.size * 2)

    assert boxes[boxes[:, 0] == 131, 2:6].ravel() == pytest.approx(truth, abs=5)
    assert [np.interp(13, points[:, 1], points[:, n]) for n in (2, 3)] == pytest.approx(
        [left + width / 2, top + height / 2], abs=4
    )
    assert [outsider.get(url).status_code for url in urls] == [404, 404]


def test_the_digest_is_one_video_of_only_the_active_stretches(camera, viewer, two_walks):
    url = f"/api/footage/{analysed(camera, two_walks).id}/digest"
    assert viewer.get(f"{url}.mp4").status_code == 404

    digest = viewer.post(url).json()
    run_jobs()

    assert np.array(digest["stretches"]) == pytest.approx(np.array([[9.5, 16.5], [28.5, 35.5]]), abs=0.6)
    assert viewer.get(f"{url}.mp4").status_code == 200
    with av.open(camera.footage.get().digest_path) as video:
        assert sum(1 for _ in video.decode(video=0)) == pytest.approx(10 * digest["duration_s"], abs=3)


def test_a_track_plays_from_its_recording_and_is_replayed_once_that_has_gone(
    camera, viewer, outsider, two_walks
):
    footage = analysed(camera, two_walks)
    url = f"/tracks/{footage.tracks.latest('start_s').id}/?t=2"

    assert viewer.get(url).context["playing"].at == pytest.approx(30.5, abs=0.5)
    footage.path.unlink()
    assert b"<path-replay" in viewer.get(url).content
    assert outsider.get(url).status_code == 404


def test_a_bundle_holds_the_evidence_and_its_checksums(camera, operator, outsider, two_walks):
    zones.add_all(camera, [Zone(1, ZoneKind.INTRUSION, "Yard", ((0.3, 0), (0.7, 0), (0.7, 1), (0.3, 1)))])
    alarm = analysed(camera, two_walks).alarms.first()
    reviews.review([alarm], operator.user, Action.CONFIRM, "=Called the guard")
    url = f"/api/alarms/{alarm.id}/bundle.zip"

    with ZipFile(io.BytesIO(operator.get(url).getvalue())) as bundle:
        contents = {name: bundle.read(name) for name in bundle.namelist()}

    sums = dict(line.split("  ")[::-1] for line in contents.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    assert {"clip.mp4", "marked.jpg", "who.jpg", "track.csv"} < contents.keys()
    assert json.loads(contents["alarm.json"])["state"] == "confirmed"
    assert b"operator,Confirmed,'=Called the guard" in contents["history.csv"]
    assert outsider.get(url).status_code == 404


def test_counts_come_from_written_pages_on_postgresql(scaled_site, two_walks):
    scaled_site.serve(command="web")
    scaled_site.spawn("worker")
    camera = scaled_site.add_camera()
    scaled_site.analysed(scaled_site.upload(camera, two_walks))
    with psycopg.connect(scaled_site.environment["DATABASE_URL"], autocommit=True) as database:
        wait_for(lambda: database.execute("SELECT bool_and(written) FROM analytics_indexpage").fetchone()[0])

    assert scaled_site.get(f"/api/cameras/{camera}/crossings", line=DOWN_THE_MIDDLE) == {
        "forward": 1,
        "backward": 1,
    }
