"""Who may see and do what. Pages, the API, sockets and media all ask here."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth import SESSION_KEY, get_user
from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import PermissionDenied
from django.db import DatabaseError
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone

from analytics.models.accounts import Role, User
from analytics.models.cameras import Camera

M = TypeVar("M", bound=Model)


def require(request: HttpRequest, role: Role = Role.VIEWER) -> User:
    user = request.user
    if not isinstance(user, User) or not user.acts_as(role):
        raise PermissionDenied(f"This needs the {role} role.")
    return user


def cameras(user: User) -> QuerySet[Camera]:
    every = Camera.objects.defer("picture")
    return every if user.is_admin or user.all_cameras else every.filter(id__in=user.cameras.values("id"))


def camera(request: HttpRequest, camera_id: int, role: Role = Role.VIEWER) -> Camera:
    """A camera that the user may not see does not exist for them."""
    return get_object_or_404(cameras(require(request, role)), id=camera_id)


def visible(request: HttpRequest, rows: QuerySet[M], role: Role = Role.VIEWER) -> QuerySet[M]:
    """Those of the rows whose `camera` the user may see."""
    user = require(request, role)
    return rows if user.is_admin or user.all_cameras else rows.filter(camera__in=user.cameras.values("id"))


def row(request: HttpRequest, rows: QuerySet[M], role: Role = Role.VIEWER, **lookup: Any) -> M:
    return get_object_or_404(visible(request, rows, role), **lookup)


def renew_session(request: HttpRequest) -> None:
    """Django ends a session 14 days after it was last saved, even on a wall display that is never closed."""
    today = timezone.now().date().isoformat()
    if SESSION_KEY in request.session and request.session.get("renewed") != today:
        request.session["renewed"] = today
        try:
            request.session.save()
        except (DatabaseError, UpdateError):  # on a full disk, pages must still open
            request.session.modified = False


def signed_in(cookies: Mapping[str, str]) -> User | None:
    """For code that runs outside Django's request cycle."""
    request = HttpRequest()
    request.session = SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    user = get_user(request)
    return user if isinstance(user, User) else None
