"""Files whose stated starts collide, none of which may be lost as an overlap."""

import zipfile
from datetime import UTC, datetime

import pytest

from analytics.analysis.files import dating
from analytics.models.site import Site
from tests.support.rows import run_jobs, upload


def analysed_all(camera, *files):
    for path, name in files:
        upload(camera, path, name)
    run_jobs()
    return list(camera.footage.order_by("id"))


@pytest.fixture
def paris(db):
    Site.get()
    dating.set_time_zone("Europe/Paris")


def test_another_view_at_the_same_time_is_analysed_and_goes_on_from_its_own_files(camera, views):
    names = [(views[n][part], f"{n} 2026030110000{4 * part}.mp4") for part in (0, 1) for n in (0, 1)]
    files = analysed_all(camera, *names)
    assert all(file.analysed and not file.skipped for file in files)
    assert files[0].run == files[2].run != files[1].run == files[3].run
    assert "another view" in files[1].warnings[-1]


def test_both_files_of_the_hour_that_repeats_are_analysed_and_no_change_of_zone_moves_them(
    paris, camera, views
):
    names = ["20251026023000.mp4", "20251026023000 (2).mp4", "20250330023000.mp4"]  # the last never was
    files = analysed_all(camera, *zip(views[0], names, strict=True))
    starts = [file.started_at for file in files]
    assert starts[:2] == [datetime(2025, 10, 26, hour, 30, tzinfo=UTC) for hour in (0, 1)]
    assert all(file.analysed for file in files)

    dating.set_time_zone("Asia/Tokyo")
    assert camera.footage.get(id=files[0].id).started_at == datetime(2025, 10, 25, 17, 30, tzinfo=UTC)
    dating.set_time_zone("Europe/Paris")
    assert [(it.started_at, it.analysed) for it in analysed_all(camera)] == [(it, True) for it in starts]


def test_an_export_time_that_files_share_dates_none_of_them_however_they_arrive(camera, views):
    for number, path in enumerate(views[0]):
        files = analysed_all(camera, (path, f"export 20260301100000 part {number}.mp4"))
    assert [(file.started_at, file.analysed) for file in files] == [(None, True)] * 3


def test_a_zip_sent_to_a_camera_gives_its_videos(camera, views, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("readme.txt", "Play it with our player.")
        archive.write(views[0][0], "20260301/100000.mp4")
    (file,) = analysed_all(camera, (path, None))
    assert (file.status, file.started_at) == ("done", datetime(2026, 3, 1, 10, tzinfo=UTC))
