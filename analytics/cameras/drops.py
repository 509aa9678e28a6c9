"""Where the files that a user drops on a page are sent. A drop that was interrupted is taken up again."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction

from analytics.accounts import access
from analytics.analysis.files import footage
from analytics.cameras import cameras, imports
from analytics.core.errors import InputError
from analytics.jobs import events
from analytics.media import disk
from analytics.models.accounts import User
from analytics.models.cameras import Camera
from analytics.models.footage import Footage, Status
from analytics.models.imports import Import, ImportFile, Stage
from analytics.video import folders

Upload = Footage | ImportFile


class Dropped(NamedTuple):
    name: str  # with its folders
    size: int
    fingerprint: str


class Drop(NamedTuple):
    page: Camera | Import
    uploads: dict[str, Upload]  # by name; none for what need not be sent


@transaction.atomic
def receive(user: User, files: Sequence[Dropped], camera: Camera | None) -> Drop:
    if len(files) > 1:
        files = [file for file in files if folders.may_be_video(file.name)]
    files = sorted({file.name: file for file in files}.values(), key=lambda it: folders.natural(it.name))
    if not files:
        raise InputError("There is no video among these files.")
    if large := next((file for file in files if file.size > settings.MAX_UPLOAD_BYTES), None):
        raise InputError(
            f"A file may have up to {settings.MAX_UPLOAD_BYTES // 10**9} GB. Split {large.name}."
        )
    if camera:
        camera.require_takes_video()
    drop = _route(user, files, camera)
    if not disk.has_room(sum(file.size - received(file) for file in drop.uploads.values())):
        raise InputError(disk.NO_ROOM)
    return drop


def _route(user: User, files: Sequence[Dropped], camera: Camera | None) -> Drop:
    fingerprints = {file.fingerprint for file in files}
    waiting = ImportFile.objects.filter(plan__user=user, plan__stage=Stage.RECEIVING, received=False)
    if file := next((it for it in waiting.defer("picture") if it.fingerprint in fingerprints), None):
        return _to_import(file.plan, files)
    unfinished = Footage.objects.filter(status=Status.UPLOADING, camera__in=access.cameras(user))
    if earlier := next((it for it in unfinished if it.fingerprint in fingerprints), None):
        return _to_camera(camera or earlier.camera, files, earlier)
    needs_sorting = any("/" in file.name or folders.is_archive(file.name) for file in files)
    if not needs_sorting and (camera or len(files) == 1):
        return _to_camera(camera or cameras.create(cameras.unused_name(), user), files, None)
    name = files[0].name.partition("/")[0] if needs_sorting else f"{len(files)} files"
    plan = user.imports.create(camera=camera, name=footage.printable(name), needs_consent=needs_sorting)
    return _to_import(plan, files)


def _to_camera(camera: Camera, files: Sequence[Dropped], earlier: Footage | None) -> Drop:
    """Every file gets its row at once, so that the camera shows what is missing."""
    batch = earlier.batch if earlier else uuid4()
    rows = {it.fingerprint: it for it in earlier.camera.footage.filter(batch=batch)} if earlier else {}
    uploads: dict[str, Upload] = {}
    for file in files:
        row = rows.get(file.fingerprint)
        if row and row.camera_id == camera.id and row.status != Status.UPLOADING:
            continue
        if not row or row.status != Status.UPLOADING:
            row = footage.announce(camera, file.name, file.size, batch)
        row.camera, row.fingerprint = camera, file.fingerprint
        row.save()
        uploads[file.name] = row
    events.publish("footage", camera.id)
    return Drop(camera, uploads)


def _to_import(plan: Import, files: Sequence[Dropped]) -> Drop:
    rows = {(it.name, it.fingerprint): it for it in plan.files.defer("picture")}
    # A missing file may be dropped by itself, without its folders.
    missing = {it.fingerprint: it for it in rows.values() if not it.received}
    dropped = {
        file.name: rows.get((footage.printable(file.name), file.fingerprint))
        or missing.get(file.fingerprint)
        or imports.new_file(plan, *file)
        for file in files
    }
    imports.note_known(plan, new := [row for row in dropped.values() if not row.id])
    ImportFile.objects.bulk_create(new, batch_size=imports.ROWS_A_QUERY)
    if not plan.files.filter(received=False).exists():
        imports.go_on(plan)
    return Drop(plan, {name: row for name, row in dropped.items() if not row.received})


def received(file: Upload) -> int:
    return file.path.stat().st_size if file.path.exists() else 0


def arrived(file: Upload) -> None:
    if not file.size:  # it is sent as no bytes at all
        file.path.write_bytes(b"")
    if isinstance(file, ImportFile):
        imports.arrived(file)
    elif file.status == Status.UPLOADING:
        footage.arrived(file)


@transaction.atomic
def forget_missing(camera: Camera, batch: UUID | None) -> None:
    missing = camera.footage.filter(status=Status.UPLOADING, **{"batch": batch} if batch else {})
    disk.discard(list(missing))
    missing.delete()
    events.publish("footage", camera.id)
