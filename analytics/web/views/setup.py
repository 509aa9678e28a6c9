from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import BaseUserCreationForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from analytics.accounts import setup
from analytics.analysis.files import dating
from analytics.models.accounts import Role, User
from analytics.models.site import Site
from analytics.web.forms.fields import time_zone_field
from analytics.web.forms.people import PASSWORD_HELP
from analytics.web.forms.site import SiteUrlField


class SetupForm(BaseUserCreationForm):  # type: ignore[type-arg]
    time_zone = time_zone_field()
    url = SiteUrlField()

    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def __init__(self, *args: Any) -> None:
        super().__init__(*args, label_suffix="")
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["password2"].help_text = ""
        if settings.SITE_URL:
            del self.fields["url"]


@login_not_required
@transaction.atomic
def first_admin(request: HttpRequest, code: str) -> HttpResponse:
    if not setup.accepts(code):
        return render(request, "accounts/setup.html", status=404)
    form = SetupForm(request.POST or None)
    if not (form.is_valid() and setup.use_up(code)):
        return render(request, "accounts/setup.html", {"form": form})
    dating.set_time_zone(form.cleaned_data["time_zone"])  # a script may have uploaded footage already
    Site.objects.update(url=form.cleaned_data.get("url", ""))
    form.instance.role = Role.ADMIN
    login(request, form.save())
    return redirect("home")


urlpatterns = [path("setup/<str:code>", first_admin, name="setup")]
