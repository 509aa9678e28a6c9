"""The switch in the header."""

from datetime import datetime, time, timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from ninja import Field, Schema

from analytics.accounts import access
from analytics.models.accounts import Role
from analytics.notifications import arming
from analytics.web.forms.validation import parse


class Change(Schema):
    armed: bool
    minutes: int | None = Field(None, gt=0, le=366 * 24 * 60)
    clock: time | None = None

    def end(self) -> datetime | None:
        """A time of day means its next occurrence on the site's clock."""
        if self.minutes:
            return timezone.now() + timedelta(minutes=self.minutes)
        if self.clock is None:
            return None
        now = timezone.localtime().replace(tzinfo=None)
        today = datetime.combine(now, self.clock, tzinfo=None)
        return today if today > now else today + timedelta(days=1)


def switch(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        user, change = access.require(request, Role.OPERATOR), parse(Change, request.POST)
        arming.change(change.armed, str(user), change.end())
    return render(request, "notifications/arming.html")


urlpatterns = [path("arming", switch, name="arming")]
