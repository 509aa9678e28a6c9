from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import SimpleTemplateResponse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme

from analytics.accounts import access
from analytics.core.errors import InputError
from analytics.models.site import Site
from analytics.web import submissions
from analytics.web.forms.validation import conflict

# Plotly writes style attributes, and draws its exported pictures from blobs.
CONTENT_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        if any(header in request.headers for header in ("HX-Request", "Tus-Resumable", "X-CSRFToken")):
            # The page stays and says so: a wall that turned into a sign-in form would hide that it is dead.
            return HttpResponse("You are signed out.", "text/plain", status=401)
        return super().handle_no_permission(request, view_func)


class SiteMiddleware:
    """Sets the time zone and content policy, acts once on a form, and tells the user of any `InputError`.

    It must come last, since it calls a form's view itself.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if "\x00" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return HttpResponse("An address cannot hold a null character.", "text/plain", status=400)
        access.renew_session(request)
        with timezone.override(Site.get().zone):
            response = self.get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        return response

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: Any
    ) -> HttpResponseBase | None:
        by_user = (
            request.method == "POST" and not hasattr(view, "csrf_exempt") and request.user.is_authenticated
        )
        if not (by_user and "csrfmiddlewaretoken" in request.POST):
            return None

        # The second click makes the browser drop the first request. Django would then cancel it and lose
        # the view's reply, though not what the view had done; a direct call cannot be cancelled.
        def respond() -> HttpResponseBase:
            response: HttpResponseBase = view(request, *args, **kwargs)
            return response.render() if isinstance(response, SimpleTemplateResponse) else response

        try:
            return submissions.once(request, respond)
        except (InputError, IntegrityError) as error:
            return self.process_exception(request, error)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, IntegrityError):
            error = conflict(error)
        if not isinstance(error, InputError):
            return None
        back = request.headers.get("Referer", "")
        is_plain_form = request.method == "POST" and request.headers.get("Sec-Fetch-Mode") == "navigate"
        if is_plain_form and url_has_allowed_host_and_scheme(back, request.get_host()):
            messages.error(request, str(error))
            return redirect(back)
        return HttpResponse(str(error), "text/plain; charset=utf-8", status=400)
