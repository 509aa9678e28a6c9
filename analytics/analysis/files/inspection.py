"""Storing what a first look at new files has found."""

from collections import Counter

from analytics.analysis.files import invalidation, sequence, stated
from analytics.analysis.files.process import FileInfo
from analytics.core.errors import InputError
from analytics.models.cameras import Camera
from analytics.models.footage import BUSY, Footage, StartSource, Status
from analytics.models.site import Site

_FIELDS = ("sha256", "duration", "strikes", "width", "height", "picture")
_START = ("started_at", "start_source", "stated_start")


def store(camera: Camera, found: dict[Footage, FileInfo | InputError]) -> None:
    """Call inside `lease.writing()`. Files that a user has changed meanwhile are passed over."""
    site, ids = Site.get(), [file.id for file in found]
    rows = camera.footage.filter(status__in=BUSY).select_for_update().in_bulk(ids)
    inspected = []
    for file, info in found.items():
        if not (row := rows.get(file.id)) or row.rate != file.rate:
            continue
        if isinstance(info, InputError):
            invalidation.stop(row, Status.FAILED, str(info))
        else:
            _note(row, info, site)
            inspected.append(row)
    _compare_starts(camera, inspected, site)


def _note(footage: Footage, info: FileInfo, site: Site) -> None:
    found = info.survey
    footage.sha256, footage.duration, footage.strikes = info.sha256, found.duration, 0
    (footage.width, footage.height), footage.picture = found.size, found.picture
    # A name is trusted over the metadata, which often holds the time of the export.
    if found.recorded_at and not footage.start_source:
        stated.take(footage, found.recorded_at, stated.of_metadata(found.recorded_at), site)


def _compare_starts(camera: Camera, files: list[Footage], site: Site) -> None:
    """Each is saved in its turn, and so compared with those before it. Most have nothing to compare."""
    stating = camera.footage.filter(stated_start__in={file.stated_start for file in files} - {""})
    known = stating.exclude(id__in=[file.id for file in files]).order_by()
    starts = Counter([*known.values_list("stated_start", flat=True), *(it.stated_start for it in files)])
    any_undated = camera.footage.filter(started_at=None).exists()
    for file in files:
        file.save(update_fields=[*_FIELDS, *_START])
        if starts[file.stated_start] > 1 or stated.repeats(file, site):
            stated.reconcile(file)
            file, any_undated = file.locked(), True
        if any_undated:
            _share_start(file)


def _share_start(footage: Footage) -> None:
    """Of two files with the same bytes, one that has a start dates one that has none."""
    files = [footage, *sequence.copies(footage).select_for_update()]
    dated = next((file for file in files if file.started_at), None)
    undated = [file for file in files if not file.started_at]
    # A start in the metadata would be in every copy. One that is missing it was found to be an export's time.
    if dated and dated.started_at and undated and dated.start_source != StartSource.METADATA:
        for file in undated:
            file.start_source, file.stated_start = StartSource.COPY, dated.stated_start
        invalidation.move(footage.camera, dict.fromkeys(undated, dated.started_at))
