"""The review queue: which alarms it holds, in what order, and how their verdicts add up."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, Literal

from django.db.models import Case, Count, Prefetch, Q, QuerySet, When
from django.db.models.functions import Coalesce
from django.http import HttpRequest
from pydantic import BaseModel, Field, field_validator

from analytics.accounts import access
from analytics.core.checks import MAX_YEAR, MIN_YEAR, Id
from analytics.models.alarms import OPEN, URGENT, Alarm, Review, State
from analytics.models.cameras import Camera
from analytics.models.demo import REAL_CAMERAS
from analytics.models.footage import Footage
from analytics.models.site import Site
from analytics.vision.records import Kind

COLUMNS = (
    "id", "camera", "kind", "state", "since", "raised", "cleared", "file", "second", "reason", "history",
)  # fmt: skip


class Filter(BaseModel):
    camera: Id | None = None
    footage: Id | None = None
    kind: Kind | None = None
    state: Literal["any", "open", "new", "acknowledged", "confirmed", "dismissed"] = Field(
        default="any", description="`open` is new or acknowledged"
    )
    start: datetime | None = Field(
        default=None, description="Raised from then on; with no offset, on the site's clock"
    )
    end: datetime | None = Field(default=None, description="Raised before then")
    after: Id | None = Field(default=None, description="Only higher ids, which came later")
    up_to: Id | None = Field(default=None, description="Only this id and lower ones")
    possible: bool | None = Field(default=None, description="True for the possible changes instead")

    @field_validator("start", "end")
    @classmethod
    def _in_range(cls, moment: datetime | None) -> datetime | None:
        if moment and not MIN_YEAR <= moment.year <= MAX_YEAR:
            raise ValueError(f"the year must be from {MIN_YEAR} to {MAX_YEAR}")
        return moment

    def find(self, request: HttpRequest) -> QuerySet[Alarm]:
        alarms = access.visible(request, Alarm.with_possible.filter(possible=bool(self.possible)))
        lookups = {
            "camera": None if self.camera is None else access.camera(request, self.camera),
            "footage_id": self.footage,
            "kind": self.kind and self.kind.value,
            "state__in": {"any": None, "open": OPEN}.get(self.state, [self.state]),
            "raised_at__gte": self.start and Site.get().aware(self.start),
            "raised_at__lt": self.end and Site.get().aware(self.end),
            "id__gt": self.after,
            "id__lte": self.up_to,
        }
        return alarms.filter(**{name: value for name, value in lookups.items() if value is not None})


def in_order(alarms: QuerySet[Alarm]) -> QuerySet[Alarm]:
    """Urgent ones that await a verdict, then the rest, then the demo's; the latest first."""
    demo = Case(When(camera__in=Camera.objects.filter(REAL_CAMERAS).values("id"), then=0), default=2)
    rank = demo + Case(When(kind__in=URGENT, state__in=OPEN, then=0), default=1)
    # Fetched afterwards, or every alarm would be joined to these large rows before the sort.
    return alarms.order_by(rank, Coalesce("raised_at", "created_at").desc(), "-id").prefetch_related(
        Prefetch("camera", Camera.objects.defer("picture")),
        Prefetch("footage", Footage.with_deleted.only("name", "status")),
    )


def table(alarms: QuerySet[Alarm]) -> Iterator[tuple[object, ...]]:
    """Rows of `COLUMNS`."""
    names = ("id", "camera__name", "kind", "state", "since_at", "raised_at", "lasted", "footage__name")
    # Plain values: making a model of each row would take most of the time.
    rows = in_order(alarms).prefetch_related(None).values_list(*names, "raised_s", "reason").iterator(500)
    while batch := list(islice(rows, 500)):
        histories = _histories([row[0] for row in batch])
        for *head, raised, lasted, file, second, reason in batch:
            cleared = None if raised is None or lasted is None else raised + timedelta(seconds=lasted)
            place = (None, None) if file is None else (file, second)
            yield *head, raised, cleared, *place, reason, " | ".join(histories.get(head[0], ()))


def _histories(alarm_ids: list[int]) -> dict[int, list[str]]:
    zone, histories = Site.get().zone, defaultdict(list)
    for it in Review.objects.filter(alarm__in=alarm_ids):
        entry = f"{it.at.astimezone(zone):%Y-%m-%d %H:%M:%S} {it}{it.note and ': '}{it.note}"
        histories[it.alarm_id].append(entry)
    return histories


def verdicts(alarms: QuerySet[Alarm], *by: str) -> QuerySet[Alarm, dict[str, Any]]:
    counts = {state.value: Count("id", filter=Q(state=state)) for state in (State.CONFIRMED, State.DISMISSED)}
    judged = alarms.exclude(state__in=OPEN).order_by(*by)
    rows: QuerySet[Alarm, dict[str, Any]] = judged.values(*by).annotate(**counts)
    return rows
