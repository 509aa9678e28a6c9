"""The first start: a one-time link makes the first admin, who also chooses the time zone."""

import secrets

from django import forms
from django.urls import reverse

from analytics.ingest import dating
from analytics.models.accounts import Role, User
from analytics.models.site import Site
from analytics.web.forms import time_zone_field


class SiteForm(forms.ModelForm[Site]):
    time_zone = time_zone_field()

    class Meta:
        model = Site
        fields = ["time_zone"]

    def save(self, commit: bool = True) -> Site:
        dating.set_time_zone(self.instance.time_zone)
        return self.instance


def needed() -> bool:
    return not User.objects.people().filter(role=Role.ADMIN).exists()


def link() -> str | None:
    if not needed():
        return None
    Site.objects.filter(id=Site.get().id, setup_code="").update(setup_code=secrets.token_urlsafe(24))
    return reverse("setup", args=[Site.get().setup_code])


def accepts(code: str) -> bool:
    expected = Site.get().setup_code
    return bool(expected) and secrets.compare_digest(code.encode(), expected.encode()) and needed()


def use_up(code: str, time_zone: str) -> bool:
    """False for the second of two people who send the form at once."""
    if not Site.objects.filter(setup_code=code).update(setup_code=""):
        return False
    dating.set_time_zone(time_zone)  # a script may have uploaded footage already
    return True
