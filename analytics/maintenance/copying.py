"""Copying a site's rows between databases of either kind."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import connections, transaction
from django.db.models import Field, Model

from analytics.accounts.encryption import decrypt, encrypt
from analytics.core.errors import InputError
from analytics.maintenance import counters
from analytics.models.accounts import Attempt
from analytics.models.jobs import Job
from analytics.models.maintenance import Worker

BACKUP = "backup"
BATCH = 100  # rows in memory at a time; some hold megabytes

_attaching = threading.Lock()


@contextmanager
def attached(path: Path) -> Iterator[None]:
    """A SQLite file as the database `BACKUP`."""
    config = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    with _attaching:
        # A new dictionary, since other threads iterate over the old one at each request.
        before = connections.settings
        connections.settings = before | {
            BACKUP: connections.configure_settings({"default": config})["default"]
        }
        try:
            yield
        finally:
            connections[BACKUP].close()
            del connections[BACKUP]
            connections.settings = before


def copy(source: str, target: str, advance: Callable[[int], None], source_key: str | None = None) -> None:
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
                _insert(model, [_reencrypted(model, row, source_key) for row in rows], target)
                advance(len(rows))
        counters.raise_to(target, counters.read(source))
        _requeue(source, target)


def count(database: str) -> int:
    return sum(model._base_manager.using(database).count() for model in _models())


def _models() -> list[type[Model]]:
    """The models that are copied as they are. Django's groups and permissions are not in use."""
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


def _reencrypted(model: type[Model], row: tuple[Any, ...], key: str | None) -> list[Any]:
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


def _requeue(source: str, target: str) -> None:
    """Jobs get new ids, so that whatever the target's workers are doing loses its lease."""
    Job.objects.using(target).bulk_create(
        Job(kind=job.kind, subject=job.subject, queue=job.queue, due_at=job.due_at or job.leased_until)
        for job in Job.objects.using(source).all()
    )
