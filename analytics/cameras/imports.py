"""Sorting the files of an import into cameras, and handing them over when the user agrees."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet

from analytics.accounts import access
from analytics.analysis.files import dating, footage, stated
from analytics.analysis.files import job as analysis
from analytics.cameras import cameras
from analytics.core import checks
from analytics.core.errors import Conflict, InputError
from analytics.jobs import child, events
from analytics.jobs.leases import Lease, job
from analytics.media import disk
from analytics.models.cameras import Camera
from analytics.models.demo import REAL_CAMERAS
from analytics.models.footage import Footage, StartSource, Status
from analytics.models.imports import Import, ImportFile, ImportGroup, Stage
from analytics.models.site import Site
from analytics.video import channels, folders
from analytics.video.starts import numbered, start_from_name
from analytics.video.survey import same_view, survey

T = TypeVar("T")

MAX_GROUPS = 500
ROWS_A_QUERY = 500
SURVEY_PATIENCE = 60.0  # seconds


def targets(plan: Import) -> QuerySet[Camera]:
    """The stored cameras that its files may go to."""
    return (access.cameras(plan.user) if plan.user else Camera.objects.all()).filter(REAL_CAMERAS)


def new_file(plan: Import, name: str, size: int, fingerprint: str, full_name: str = "") -> ImportFile:
    file = ImportFile(plan=plan, name=footage.printable(name), size=size, fingerprint=fingerprint)
    if start := start_from_name(full_name or name):
        file.stated_start, file.start_source = start.isoformat(), StartSource.NAME
    return file


def note_known(plan: Import, files: Sequence[ImportFile]) -> None:
    """Those that a camera already has need not be sent or read."""
    for file, known in zip(files, _stored(plan, files), strict=True):
        if known:
            file.known_on_id, file.received = known.camera_id, True
            file.duration, file.picture = known.duration, known.picture


def _stored(plan: Import, files: Sequence[ImportFile]) -> list[Footage | None]:
    rows = Footage.objects.filter(camera__in=targets(plan)).exclude(status=Status.UPLOADING)
    rows = rows.only("camera_id", "duration", "picture", "fingerprint", "start_source", "stated_start")
    same = defaultdict(list)
    for some in _batches(list({file.fingerprint for file in files})):
        for row in rows.filter(fingerprint__in=some):
            same[row.fingerprint].append(row)
    return [next((it for it in same[file.fingerprint] if not _other_day(file, it)), None) for file in files]


def _other_day(file: ImportFile, row: Footage) -> bool:
    """Its folder may give the same name another start."""
    return file.start_source == row.start_source == StartSource.NAME and file.stated_start != row.stated_start


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[first : first + ROWS_A_QUERY] for first in range(0, len(items), ROWS_A_QUERY))


def add_entry(
    plan: Import, entry: folders.Entry, opener: folders.Opener, beat: Callable[[], None]
) -> ImportFile:
    """The unsaved row for a file on this machine's disk. Only a member of an archive is copied."""
    file = ImportFile(plan=plan, name=footage.printable(entry.name), size=entry.size)
    try:
        file = new_file(plan, entry.name, entry.size, opener.fingerprint(entry), entry.full_name)
        note_known(plan, [file])
        if not file.known_on_id:
            file.path.parent.mkdir(exist_ok=True)
            _bring(entry, file.path, opener, beat)
    except InputError as error:
        file.error = footage.printable(str(error))  # it may quote a name that is not UTF-8
        file.path.unlink(missing_ok=True)
    file.received = True
    return file


def _bring(entry: folders.Entry, target: Path, opener: folders.Opener, beat: Callable[[], None]) -> None:
    if not entry.member:
        target.symlink_to(entry.path)
    elif disk.has_room(entry.size):
        opener.unpack(entry, target, beat)
    else:
        raise InputError(disk.NO_ROOM)


@transaction.atomic
def arrived(file: ImportFile) -> None:
    plan = _locked(file.plan)
    plan.files.filter(id=file.id).update(received=True)
    if not plan.files.filter(received=False).exists():
        go_on(plan)
    events.publish("imports")


@transaction.atomic
def go_on(plan: Import) -> None:
    """Sort what has arrived, and wait no longer for the rest."""
    if Import.objects.filter(id=plan.id, stage=Stage.RECEIVING).update(stage=Stage.SORTING):
        plan.files.filter(received=False).update(error="It did not arrive.")
        sort.request(plan.id)
        events.publish("imports")


@job("sort_import", queue="batch")
def sort(lease: Lease) -> None:
    plan = Import.objects.filter(id=lease.subject, stage=Stage.SORTING).first()
    if not plan:
        return
    for archive in unsurveyed(plan).filter(name__iendswith=".zip"):
        _unpack(lease, plan, archive)
    for file in unsurveyed(plan):
        look_at(file, lease.beat)
        events.publish("imports")
    groups = sorted_files(plan, lease.beat)
    with lease.writing():
        make_groups(plan, groups)
        if not plan.needs_consent and plan.groups.count() == 1 and not left_out(plan).exists():
            start(plan)


def _unpack(lease: Lease, plan: Import, archive: ImportFile) -> None:
    try:
        if not (entries := folders.members(archive.path, archive.name)):
            raise InputError("There is no video in it.")
    except InputError as error:
        plan.files.filter(id=archive.id).update(error=str(error))
        return
    with closing(folders.Opener()) as opener:
        files = [add_entry(plan, entry, opener, lease.beat) for entry in entries]
    with lease.writing():
        ImportFile.objects.bulk_create(files, batch_size=ROWS_A_QUERY)
        _delete_files(plan.files.filter(id=archive.id))


def unsurveyed(plan: Import) -> QuerySet[ImportFile]:
    return plan.files.filter(picture=b"", error="", known_on=None)


def left_out(plan: Import) -> QuerySet[ImportFile]:
    return plan.files.exclude(error="", known_on=None).defer("picture")


def look_at(file: ImportFile, beat: Callable[[], None]) -> None:
    try:
        found = child.call(beat, survey, file.path, patience=SURVEY_PATIENCE)
        file.duration, file.picture = found.duration, found.picture
        if found.recorded_at and not file.stated_start:
            file.stated_start = found.recorded_at.isoformat()
            file.start_source = stated.of_metadata(found.recorded_at)
    except InputError as error:
        file.error = str(error)
    except child.ChildFailed:
        file.error = analysis.CRASHED
    fields = ("duration", "picture", "stated_start", "start_source", "error")
    ImportFile.objects.filter(id=file.id).update(**{name: getattr(file, name) for name in fields})


def start_of(file: ImportFile, site: Site) -> datetime | None:
    return site.aware(datetime.fromisoformat(file.stated_start)) if file.stated_start else None


def sorted_files(plan: Import, beat: Callable[[], None]) -> list[channels.Group]:
    """Files that a camera already has are sorted too, so that new ones of their group follow them.

    Comparing thousands of pictures takes too long to be done while the database is locked.
    """
    site, named = Site.get(), list(plan.files.filter(start_source=StartSource.NAME).only("name"))
    counters = numbered(file.name for file in named)
    for rows in _rows([file for file in named if file.name in counters]):
        rows.update(stated_start="", start_source="")
    files = [
        channels.File(
            it.id,
            it.name,
            when.timestamp() if (when := start_of(it, site)) else None,
            it.duration,
            bytes(it.picture),
        )
        for it in plan.files.filter(error="")
    ]
    return child.call(beat, channels.sort, files)


@transaction.atomic
def make_groups(plan: Import, groups: list[channels.Group]) -> None:
    rows, free = _locked(plan).files.filter(error="").defer("picture").in_bulk(), _views(plan)
    known = [Counter(filter(None, (rows[it.id].known_on_id for it in group.files))) for group in groups]
    free = {camera: views for camera, views in free.items() if not any(camera in counts for counts in known)}
    names = set(Camera.objects.values_list("name", flat=True))
    for group, counts in zip(groups, known, strict=True):
        camera_id = counts.most_common(1)[0][0] if counts else _take_camera(group, free)
        camera_id = plan.camera_id if plan.camera_id and len(groups) == 1 else camera_id
        if new := [rows[it.id] for it in group.files if not rows[it.id].known_on_id]:
            row = plan.groups.create(camera_id=camera_id, name=_take_name(group.source.title, names))
            _assign(row, new)
    plan.stage = Stage.PLANNED
    plan.save(update_fields=["stage"])
    events.publish("imports")


def _assign(group: ImportGroup, files: list[ImportFile]) -> None:
    """The time of their export dates no files."""
    site = Site.get()
    starts = {it: when.timestamp() for it in files if (when := start_of(it, site))}
    piled = channels.piled({it.fingerprint: (start, it.duration) for it, start in starts.items()}.values())
    shared = [it for it in starts if it.start_source == StartSource.METADATA and starts[it] in piled]
    for rows in _rows(files):
        rows.update(group=group)
    for rows in _rows(shared):
        rows.update(stated_start="", start_source=StartSource.EXPORT)


def _rows(files: Sequence[ImportFile]) -> Iterator[QuerySet[ImportFile]]:
    return (ImportFile.objects.filter(id__in=[file.id for file in some]) for some in _batches(files))


def _views(plan: Import) -> dict[int, list[bytes]]:
    latest = Footage.objects.exclude(picture=b"").order_by("-id").values_list("picture", flat=True)
    return {
        camera_id: [bytes(it) for it in [picture, *latest.filter(camera_id=camera_id)[: channels.RECENT]]]
        for camera_id, picture in targets(plan).values_list("id", "picture")
    }


def _take_camera(group: channels.Group, free: dict[int, list[bytes]]) -> int | None:
    for camera_id, views in free.items():
        if any(same_view(file.picture, view) for file in (group.files[0], group.files[-1]) for view in views):
            del free[camera_id]
            return camera_id
    return None


def _take_name(title: str, taken: set[str]) -> str:
    title = " ".join(title.split())[:90]
    numbered = (f"{title or 'Camera'} {number}" for number in count(2 if title else 1))
    name = title if title and title not in taken else next(it for it in numbered if it not in taken)
    taken.add(name)
    return name


def _locked(plan: Import) -> Import:
    if row := Import.objects.select_for_update().filter(id=plan.id).first():
        return row
    raise Conflict("This import has been discarded.")


def _require_planned(plan: Import) -> None:
    if _locked(plan).stage != Stage.PLANNED:
        raise Conflict("This import has been started already.")


@transaction.atomic
def change_group(group: ImportGroup, name: str, camera: Camera | None, leave_out: bool) -> None:
    _require_planned(group.plan)
    group.name, group.camera, group.left_out = checks.name(name, "camera"), camera, leave_out
    group.save()


@transaction.atomic
def move_file(file: ImportFile, group: ImportGroup | None) -> None:
    """With no group, it gets a new camera of its own."""
    plan = file.plan
    _require_planned(plan)
    if not group and plan.groups.count() >= MAX_GROUPS:
        raise InputError(f"An import can make at most {MAX_GROUPS} cameras.")
    names = {*Camera.objects.values_list("name", flat=True), *plan.groups.values_list("name", flat=True)}
    file.group = group or plan.groups.create(name=_take_name("", names))
    file.save(update_fields=["group"])
    plan.groups.filter(files=None).delete()


@transaction.atomic
def set_start(file: ImportFile, start: datetime) -> None:
    _require_planned(file.plan)
    file.stated_start, file.start_source = dating.checked(start).isoformat(), StartSource.USER
    file.save(update_fields=["stated_start", "start_source"])


@transaction.atomic
def start(plan: Import) -> None:
    """Starting it again changes nothing. New cameras of one name are one camera."""
    if _locked(plan).stage != Stage.PLANNED:
        return
    made: dict[str, Camera] = {}
    # Another import may have brought some of them since this one was sorted.
    listed = list(plan.files.defer("picture").order_by("id"))
    new = [file for file, known in zip(listed, _stored(plan, listed), strict=True) if not known]
    for group in plan.groups.filter(left_out=False):
        files = [file for file in new if file.group_id == group.id]
        if files and not (group.camera and targets(plan).contains(group.camera)):
            made[group.name] = group.camera = made.get(group.name) or cameras.create(group.name, plan.user)
            group.save()
        if files and group.camera:
            _hand_over(files, group.camera)
    _delete_files(plan.files.all())
    plan.stage = Stage.STARTED
    plan.save(update_fields=["stage"])
    events.publish("imports")


def _hand_over(files: list[ImportFile], camera: Camera) -> None:
    site, batch, queued = Site.get(), uuid4(), []
    for file in files:
        row = Footage(camera=camera, key=file.key, batch=batch, name=file.name, size=file.size)
        row.fingerprint, row.status, row.start_source = file.fingerprint, Status.QUEUED, file.start_source
        if file.stated_start:
            stated.take(row, datetime.fromisoformat(file.stated_start), file.start_source, site)
        queued.append(row)
    Footage.objects.bulk_create(queued, batch_size=ROWS_A_QUERY)
    for rows in _rows(files):
        rows.delete()
    analysis.wake(camera.id)


@transaction.atomic
def discard(plan: Import) -> None:
    sort.cancel(plan.id)
    _delete_files(_locked(plan).files.all())
    plan.delete()
    events.publish("imports")


def _delete_files(files: QuerySet[ImportFile]) -> None:
    """A file that is read in place loses only the link to it."""
    paths = [path for file in files.only("key") for path in (file.path, file.lock_path)]
    files.delete()
    transaction.on_commit(lambda: _unlink(paths))


def _unlink(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
