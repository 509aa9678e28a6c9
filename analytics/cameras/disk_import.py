"""An import from the server's own disk, for `surveil import`."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

from django.utils import timezone
from rich.progress import Progress

from analytics.cameras import imports
from analytics.core import checks
from analytics.core.errors import InputError
from analytics.models.footage import Footage
from analytics.models.imports import Import, ImportFile, Stage
from analytics.models.site import Site
from analytics.video import folders


@contextmanager
def planned(
    paths: Sequence[Path], camera_name: str | None, progress: Progress, dry_run: bool
) -> Iterator[Import]:
    """Whatever has not been handed to a camera by the end is forgotten."""
    entries = folders.entries(paths)
    name = camera_name and checks.name(camera_name, "camera")
    for killed in Import.objects.filter(user=None, created_at__lt=timezone.now() - timedelta(days=1)):
        imports.discard(killed)
    plan = Import.objects.create(name="From disk", stage=Stage.SORTING)
    try:
        with progress, closing(folders.Opener()) as opener:
            for entry in progress.track(entries, description="Looking at the files"):
                (file := imports.add_entry(plan, entry, opener, lambda: None)).save()
                if not (file.error or file.known_on_id):
                    imports.look_at(file, lambda: None)
                elif file.known_on_id and not (entry.member or dry_run):
                    _relink(file, entry.path)
        if not plan.files.filter(error="").exists():
            first = plan.files.first()
            raise InputError("There is no video there." + (f" {first.name}: {first.error}" if first else ""))
        imports.make_groups(plan, imports.sorted_files(plan, lambda: None))
        if name:
            plan.groups.update(name=name, camera=imports.targets(plan).filter(name=name).first())
        yield plan
    finally:
        imports.discard(plan)


def _relink(file: ImportFile, path: Path) -> None:
    """A disk may be mounted elsewhere the next time."""
    for row in Footage.objects.filter(camera=file.known_on_id, fingerprint=file.fingerprint).only("key"):
        if row.path.is_symlink() and not row.path.exists():
            row.path.unlink()
            row.path.symlink_to(path)


def describe(plan: Import, every_file: bool) -> Iterator[str]:
    site = Site.get()
    for group in plan.groups.all():
        files = list(group.files.defer("picture"))
        yield f"{group.camera or f'{group.name} (a new camera)'}: {len(files)} file{'s' * (len(files) > 1)}"
        for file in files if every_file else []:
            start = imports.start_of(file, site)
            when = f"{start.astimezone(site.zone):%Y-%m-%d %H:%M:%S}" if start else "start unknown"
            yield f"  {when:19}  {file.name}"
    for file in plan.files.exclude(error="").defer("picture"):
        yield f"Left out: {file.name}. {file.error}"
    if known := plan.files.exclude(known_on=None).count():
        yield f"Already in the site: {known} file{'s' * (known > 1)}"
