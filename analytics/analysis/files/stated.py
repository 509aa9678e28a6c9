"""From the starts that files state, in their names or metadata, to the starts that they are given."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import QuerySet

from analytics.analysis.files import invalidation
from analytics.models.cameras import Camera
from analytics.models.footage import Footage, StartSource
from analytics.models.site import Site
from analytics.video.channels import MAX_OVERLAP
from analytics.video.survey import same_moment, same_view

AROUND_A_CHANGE = timedelta(hours=3)  # of the clocks


def take(footage: Footage, start: datetime, source: str, site: Site) -> None:
    footage.stated_start, footage.start_source = start.isoformat(), source
    footage.started_at = site.aware(start)


def of_metadata(recorded_at: datetime) -> StartSource:
    return StartSource.METADATA if recorded_at.tzinfo else StartSource.CLOCK


def reconcile(footage: Footage) -> None:
    """Check a newly inspected file's start against those of its camera's other files."""
    site = Site.get()
    if not footage.stated_start or footage.start_source == StartSource.USER:
        return
    if footage.started_at and repeats(footage, site):
        near = (footage.started_at - AROUND_A_CHANGE, footage.started_at + AROUND_A_CHANGE)
        _move(footage.camera, footage.camera.footage.filter(started_at__range=near).exclude(sha256=""), site)
    elif sharing := _sharing_an_export_time(footage):
        invalidation.undate(sharing)


def follow_zone(camera: Camera, site: Site) -> None:
    """Starts that were read off a recorder's local clock keep their reading, in the site's new zone."""
    _move(camera, camera.footage.exclude(started_at=None), site)


def _move(camera: Camera, rows: QuerySet[Footage], site: Site) -> None:
    files = [file for file in rows.select_for_update().order_by("id") if _reading(file)]
    starts = _on_the_clock(files, site)
    if moved := {file: start for file, start in starts.items() if start != file.started_at}:
        invalidation.move(camera, moved)


def _reading(footage: Footage) -> datetime | None:
    if not footage.stated_start or footage.start_source == StartSource.USER:
        return None
    stated = datetime.fromisoformat(footage.stated_start)
    return None if stated.tzinfo else stated


def repeats(footage: Footage, site: Site) -> bool:
    reading = _reading(footage)
    return reading is not None and site.aware(reading) < site.aware(reading.replace(fold=1))


def _on_the_clock(files: Sequence[Footage], site: Site) -> dict[Footage, datetime]:
    """In the hour that repeats in autumn, a file whose first reading is taken gets the second."""
    starts = {file: site.aware(datetime.fromisoformat(file.stated_start)) for file in files}
    repeating = [file for file in files if repeats(file, site)]
    placed = set(files) - set(repeating)
    for file in repeating:
        first, second = (
            site.aware(datetime.fromisoformat(file.stated_start).replace(fold=n)) for n in (0, 1)
        )
        rivals = {it: starts[it] for it in placed if abs(starts[it] - first) < AROUND_A_CHANGE}
        if _overlap(file, first, rivals) > max(MAX_OVERLAP * file.length, _overlap(file, second, rivals)):
            starts[file] = second
        placed.add(file)
    return starts


def _overlap(file: Footage, start: datetime, others: dict[Footage, datetime]) -> timedelta:
    shared = (
        min(start + file.length, since + other.length) - max(start, since)
        for other, since in others.items()
        if other.sha256 != file.sha256 and same_view(file.picture, other.picture) is not False
    )
    return sum((max(it, timedelta()) for it in shared), timedelta())


def _sharing_an_export_time(footage: Footage) -> list[Footage]:
    """Different recordings of one view cannot start at one moment, so that is when they were exported."""
    alike = footage.camera.footage.filter(stated_start=footage.stated_start).exclude(sha256="")
    alike = alike.exclude(start_source__in=[StartSource.USER, StartSource.COPY]).select_for_update()
    # One that has lost this start already is proof enough.
    witnesses = [
        *alike.filter(started_at=None).exclude(sha256=footage.sha256)[:1],
        *alike.exclude(started_at=None),
    ]
    files = [it for it in witnesses if it.picture and same_view(footage.picture, it.picture) is not False]
    others = [it for it in files if it.sha256 != footage.sha256]
    # A name is seldom an export's time, and two exports of one moment may differ in length or quality.
    trusted = footage.start_source == StartSource.NAME and all(
        it.started_at and same_moment(footage.picture, it.picture) for it in others
    )
    return [] if trusted or not others else [it for it in files if it.started_at]
