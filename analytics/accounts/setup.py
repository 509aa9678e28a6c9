"""The first start: a one-time link makes the first admin, who also chooses the time zone."""

import secrets

from django.urls import reverse

from analytics.models.accounts import Role, User
from analytics.models.site import Site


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


def use_up(code: str) -> bool:
    """False for the second of two people who send the form at once."""
    return bool(Site.objects.filter(setup_code=code).update(setup_code=""))
