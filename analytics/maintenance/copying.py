"""Copying a site's rows between databases of either kind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.apps import apps
from django.core.management.color import no_style
from django.db import connections, transaction
from django.db.models import Field, Max, Min, Model

from analytics.accounts.encryption import decrypt, encrypt
from analytics.core.errors import InputError
from analytics.models.accounts import Attempt
from analytics.models.cameras import Camera
from analytics.models.index import IndexPage
from analytics.models.jobs import Job
from analytics.models.maintenance import Worker
from analytics.models.tracks import Track
from analytics.models.trees import Tree
from analytics.tracks.index import PAGE_IDS

BACKUP = "backup"
BATCH = 100  # rows in memory at a time; some hold megabytes


@contextmanager
def attached(path: Path) -> Iterator[None]:
    """A SQLite file as the database `BACKUP`."""
    config = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    connections.settings[BACKUP] = connections.configure_settings({"default": config})["default"]
    try:
        yield
    finally:
        connections[BACKUP].close()
        del connections[BACKUP], connections.settings[BACKUP]


def copy(source: str, target: str, advance: Callable[[int], None], sealed_under: str | None = None) -> None:
    """Replace the target's rows, all at once, by the source's as they were at one moment."""
    connection = connections[target]
    with transaction.atomic(source), transaction.atomic(target), connection.cursor() as cursor:
        if connections[source].vendor == "postgresql":
            connections[source].cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        # Sessions name their users by id, so they go too.
        tables = [Job._meta.db_table, "django_session", *(model._meta.db_table for model in _models())]
        for statement in connection.ops.sql_flush(no_style(), tables, allow_cascade=True):
            cursor.execute(statement)
        for model in _models():
            for rows in _batches(model, source):
                _insert(model, [_resealed(model, row, sealed_under) for row in rows], target)
                advance(len(rows))
        with _past_expired_tracks(target):
            for statement in connection.ops.sequence_reset_sql(no_style(), _models()):
                cursor.execute(statement)
        _requeue(source, target)


def count(database: str) -> int:
    return sum(model._base_manager.using(database).count() for model in _models())


def _models() -> list[type[Model]]:
    """Those that are copied as they are. Django's groups and permissions are not in use."""
    return [
        model
        for model in apps.get_app_config("analytics").get_models(include_auto_created=True)
        if model not in (Attempt, Job, Worker)
        and not model._meta.db_table.endswith(("_groups", "_user_permissions"))
    ]


def _fields(model: type[Model]) -> tuple[Field[Any, Any], ...]:
    return tuple(model._meta.concrete_fields)


def _batches(model: type[Model], database: str) -> Iterator[list[tuple[Any, ...]]]:
    names = [field.attname for field in _fields(model)]
    rows = model._base_manager.using(database).order_by().values_list(*names).iterator(BATCH)
    return iter(lambda: list(islice(rows, BATCH)), [])


def _resealed(model: type[Model], row: tuple[Any, ...], key: str | None) -> list[Any]:
    values = list(row)
    for column, field in enumerate(_fields(model) if key else ()):
        if field.name.startswith("sealed_"):
            with suppress(InputError):  # it could not be read on the old site either
                values[column] = encrypt(decrypt(values[column], key))
    return values


def _insert(model: type[Model], rows: list[list[Any]], database: str) -> None:
    """Not `bulk_create`, which would stamp `auto_now_add` columns with today."""
    connection, fields = connections[database], _fields(model)
    table, *columns = map(
        connection.ops.quote_name, [model._meta.db_table, *(it.column or "" for it in fields)]
    )
    statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(fields))})"
    prepared = [
        [field.get_db_prep_save(value, connection) for field, value in zip(fields, row, strict=True)]
        for row in rows
    ]
    with connection.cursor() as cursor:
        cursor.executemany(statement, prepared)


@contextmanager
def _past_expired_tracks(database: str) -> Iterator[None]:
    """Trees and the archive remember the ids of tracks that have gone, so new ones must come after them."""
    last = Tree.objects.using(database).aggregate(last=Max("last_track", default=0))["last"]
    page = IndexPage.objects.using(database).aggregate(page=Min("number", default=0))["page"]
    tracks, last = Track.objects.using(database), max(last, -page * PAGE_IDS)
    if not last or tracks.filter(id__gte=last).exists():
        yield
        return
    camera_id = Camera.objects.using(database).values_list("id", flat=True)[0]
    marker = tracks.create(id=last, camera_id=camera_id, run=uuid4(), number=0, start_s=0, duration=0)
    yield
    marker.delete()


def _requeue(source: str, target: str) -> None:
    """Jobs get new ids, so that whatever the target's workers are doing loses its lease."""
    Job.objects.using(target).bulk_create(
        Job(kind=job.kind, subject=job.subject, queue=job.queue, due_at=job.due_at or job.leased_until)
        for job in Job.objects.using(source).all()
    )
