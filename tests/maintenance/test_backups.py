from datetime import UTC, datetime
from uuid import uuid4
from zipfile import ZipFile

import pytest
from rich.progress import Progress

from analytics.core.errors import InputError
from analytics.maintenance import backups
from analytics.models.cameras import Camera
from analytics.models.maintenance import Retention


def zipped(path, **members):
    with ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path.read_bytes()


WHOLE = {backups.KEY: "key", backups.DATABASE: "rows" * 100, "media/footage/file": "video" * 100}


@pytest.mark.parametrize(
    ("members", "damage", "cause"),
    [
        (WHOLE, lambda data: data[:-200], "cut short"),
        (WHOLE, lambda data: data.replace(b"videovideo", b"videovidEo"), "damaged"),
        ({"holiday.jpg": "picture"}, lambda data: data, "not a backup"),
    ],
)
def test_a_bad_backup_changes_nothing(camera, tmp_path, settings, members, damage, cause):
    settings.MEDIA_ROOT = tmp_path / "media"
    settings.MEDIA_ROOT.mkdir()
    path = tmp_path / "site.zip"
    path.write_bytes(damage(zipped(path, **members)))
    with pytest.raises(InputError, match=cause):
        backups.restore(path, True, Progress(disable=True))
    assert Camera.objects.get() == camera and not list(settings.MEDIA_ROOT.iterdir())


def test_a_backup_into_a_missing_folder_names_the_cause(db, tmp_path):
    with pytest.raises(InputError, match="No such file or directory"):
        backups.write(tmp_path / "missing" / "site.zip", True, Progress(disable=True))


def test_a_zip_with_an_empty_database_is_refused(new_site, tmp_path):
    zipped(tmp_path / "site.zip", **WHOLE | {backups.DATABASE: ""})
    refusal = new_site.run("restore", tmp_path / "site.zip", "--replace", check=False)
    assert refusal.returncode and "holds no site" in refusal.stderr


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("is_same_site", "hours"), [(True, [11, 12]), (False, [11])])
def test_a_restore_lists_the_recordings_on_the_disk(
    tmp_path, settings, django_db_blocker, is_same_site, hours
):
    def record(hour):
        start = datetime(2026, 6, 1, hour, tzinfo=UTC)
        path = camera.recordings.create(start=start, end=start, size=1, kept=True).path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        return path

    settings.MEDIA_ROOT, camera = tmp_path, Camera.objects.create(name="Gate")
    policy, expired, _ = Retention.get(), record(10), record(11)
    backups.write(tmp_path / "site.zip", False, Progress(disable=True))
    expired.unlink()
    record(12)
    Retention.objects.update(key=policy.key if is_same_site else uuid4())
    with django_db_blocker.unblock():  # it attaches a second database
        backups.restore(tmp_path / "site.zip", True, Progress(disable=True))
    assert [row.start.hour for row in camera.recordings.order_by("start")] == hours
