"""The first start: a one-time link makes the first admin, who also sets the site's time zone and address."""

import secrets
import socket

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


def note_address(host: str, port: int) -> None:
    """Notices link to the web server's own address until the site is given another."""
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    Site.objects.filter(id=Site.get().id).update(server_url=f"http://{name}:{port}")


def accepts(code: str) -> bool:
    expected = Site.get().setup_code
    return bool(expected) and secrets.compare_digest(code.encode(), expected.encode()) and needed()


def use_up(code: str) -> bool:
    """False for the second of two people who send the form at once."""
    return bool(Site.objects.filter(setup_code=code).update(setup_code=""))
