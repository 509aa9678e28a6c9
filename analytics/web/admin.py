"""Alarms in Django's admin. They are reviewed through actions, so that their history stays whole."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ActionForm
from django.contrib.auth import admin as _registers_groups  # noqa: F401
from django.contrib.auth.models import Group
from django.db.models import Max, QuerySet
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


class ReviewForm(ActionForm):
    """Notes the latest review at the time when the list was shown."""

    seen = forms.IntegerField(
        widget=forms.HiddenInput,
        label="",
        required=False,
        min_value=0,
        initial=lambda: Review.objects.aggregate(latest=Max("id", default=0))["latest"],
    )


def _action(action: Action, description: str) -> Callable[..., None]:
    @admin.action(description=description)
    def act(page: "AlarmAdmin", request: HttpRequest, alarms: QuerySet[Alarm]) -> None:
        user, seen = access.require(request, Role.OPERATOR), request.POST.get("seen")
        outcome = reviews.review(alarms, user, action, seen=ReviewForm.base_fields["seen"].clean(seen))
        page.message_user(request, f"{action.label}: {len(outcome.reviewed)} of {len(alarms)}.")
        for newer in outcome.conflicts:
            text = f"Alarm {newer.alarm_id} keeps a newer verdict: {newer}. Do this again to overrule it."
            page.message_user(request, text, messages.WARNING)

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
    action_form = ReviewForm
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
