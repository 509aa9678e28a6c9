"""Alarms in Django's admin. They are reviewed through actions, so that their history stays whole."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as _registers_groups  # noqa: F401
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from analytics.accounts import access
from analytics.alarms import reviews
from analytics.media import stills
from analytics.models.accounts import Role
from analytics.models.alarms import Action, Alarm, Review

admin_site = admin.site
admin_site.site_header = admin_site.site_title = "Surveil admin"
admin_site.unregister(Group)  # roles decide what people may do


class ReadOnly:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


class History(ReadOnly, admin.TabularInline):  # type: ignore[type-arg]
    model = Review
    fields = ("at", "by", "action", "note")


def _action(action: Action, description: str) -> Callable[..., None]:
    @admin.action(description=description)
    def act(page: "AlarmAdmin", request: HttpRequest, alarms: QuerySet[Alarm]) -> None:
        count = len(reviews.review(alarms, access.require(request, Role.OPERATOR), action).reviewed)
        page.message_user(request, f"{action.label}: {count} of {len(alarms)}.")

    act.__name__ = action.value
    return act


@admin.register(Alarm)
class AlarmAdmin(ReadOnly, admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ("thumbnail", "kind", "camera", "raised_at", "state", "reason")
    list_display_links = ("thumbnail", "kind")
    list_filter = ("state", "kind", "camera", "raised_at")
    list_per_page = 50
    search_fields = ("reason", "reviews__note")
    fields = (
        "picture", "kind", "state", "reason", "camera", "footage",
        "since_at", "raised_at", "cleared_at", "accepted",
    )  # fmt: skip
    inlines = (History,)
    actions = (
        _action(Action.ACKNOWLEDGE, "Acknowledge the selected alarms"),
        _action(Action.CONFIRM, "Confirm the selected alarms"),
        _action(Action.DISMISS, "Dismiss the selected alarms"),
        _action(Action.REOPEN, "Reopen the selected alarms"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Alarm]:
        return access.visible(request, super().get_queryset(request))

    def thumbnail(self, alarm: Alarm) -> str:
        return _image(alarm, "thumbnail", height=60)

    def picture(self, alarm: Alarm) -> str:
        return _image(alarm, "marked", height=360)


def _image(alarm: Alarm, name: str, height: int) -> str:
    if not stills.has_scene(alarm):
        return "None"
    address = reverse("api:alarm_picture", args=[alarm.id, name])
    return format_html('<img src="{}" alt="{}" height="{}" loading="lazy">', address, alarm, height)
