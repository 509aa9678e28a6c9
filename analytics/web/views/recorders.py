"""Adding a recorder. Every request repeats the form, so the server keeps no password between them."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.urls import path
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect
from ninja import Field, Schema

from analytics.accounts import access
from analytics.cameras.recorders import MAKERS, MAX_CHANNELS, Recorder
from analytics.core.errors import InputError
from analytics.models.accounts import Role
from analytics.video.logins import Refused
from analytics.web.forms.validation import parse


class RecorderIn(Schema):
    maker: str = Field(pattern=f"^({'|'.join(MAKERS)})$")
    host: str
    username: str = ""
    password: str = ""
    after: int = Field(0, ge=0, lt=MAX_CHANNELS)
    channel: list[int] = Field([], max_length=MAX_CHANNELS)

    @property
    def recorder(self) -> Recorder:
        return Recorder.at(self.maker, self.host, self.username, self.password)


@sensitive_post_parameters()
def add(request: HttpRequest) -> HttpResponse:
    user = access.require(request, Role.ADMIN)
    if request.method != "POST":
        return render(request, "streams/recorder.html", {"makers": MAKERS})
    form, typed = parse(RecorderIn, request.POST), request.POST
    if not form.channel:
        raise InputError("Tick at least one channel.")
    chosen = [(typed.get(f"place-{n}", ""), typed.get(f"name-{n}") or f"Channel {n}") for n in form.channel]
    count = form.recorder.add(chosen, user)
    messages.success(request, f"{count} camera{pluralize(count, ' was,s were')} added.")
    return HttpResponseClientRedirect("/")


@require_POST
@sensitive_post_parameters()
def channels(request: HttpRequest) -> HttpResponse:
    access.require(request, Role.ADMIN)
    try:
        form = parse(RecorderIn, request.POST)
        found = form.recorder.channels(form.after)
    except InputError as error:
        return render(request, "streams/channels.html", {"error": error})
    after = form.after + len(found)
    is_listed = form.maker == "onvif"  # otherwise only a run of empty channels shows where they end
    is_promising = is_listed or not form.after or any(channel.sample for channel in found)
    context = {
        "channels": [it for it in found if it.sample or is_listed or isinstance(it.problem, Refused)],
        "after": after,
        "may_be_more": bool(found) and after < MAX_CHANNELS,
        "goes_on": is_promising and not any(isinstance(it.problem, Refused) for it in found),
    }
    return render(request, "streams/channels.html", context)


urlpatterns = [
    path("recorders/new", add, name="recorder-new"),
    path("recorders/channels", channels, name="recorder-channels"),
]
