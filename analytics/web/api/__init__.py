"""The HTTP API. Each module here has a `router`; lists are `@paginate`d into `{items, count}`."""

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.security import HttpBearer, django_auth

from analytics.accounts import tokens
from analytics.core.errors import Conflict, InputError
from analytics.models.accounts import User
from analytics.web.api import (
    alarms,
    bundle,
    calibration,
    cameras,
    counts,
    digest,
    exports,
    footage,
    learning,
    notifications,
    people,
    plan,
    privacy,
    report,
    search,
    study,
    system,
    tracks,
    tuning,
    zones,
)
from analytics.web.forms.validation import conflict


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = tokens.holder(token)
        if user:
            request.user = user
        return user


api = NinjaAPI(
    title="Surveil API", urls_namespace="api", auth=[TokenAuth(), django_auth], docs_decorator=login_required
)


@api.exception_handler(InputError)
def bad_input(request: HttpRequest, error: InputError) -> HttpResponse:
    return api.create_response(
        request, {"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400
    )


@api.exception_handler(IntegrityError)
def clashed(request: HttpRequest, error: IntegrityError) -> HttpResponse:
    return bad_input(request, conflict(error))


@api.exception_handler(PermissionDenied)
def not_allowed(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=403)


for module in (
    alarms,
    bundle,
    calibration,
    cameras,
    counts,
    digest,
    exports,
    footage,
    learning,
    notifications,
    people,
    plan,
    privacy,
    report,
    search,
    study,
    system,
    tracks,
    tuning,
    zones,
):
    api.add_router("", module.router)
