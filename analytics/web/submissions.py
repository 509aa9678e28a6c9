"""A form that arrives twice, as after a double click, is acted on once, and both requests get that reply.

Each rendering of a page masks its CSRF token anew, so two equal bodies come from one showing of one form.
"""

import json
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from datetime import timedelta

from cryptography.fernet import Fernet
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from analytics.accounts import access
from analytics.models.submissions import Submission

REPLAY_FOR = timedelta(seconds=10)  # after the reply; later, the user means to do it again
MAX_WAIT = timedelta(minutes=1)  # for the first request, whose process may have died
POLL_SECONDS = 0.05


def once(request: HttpRequest, respond: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    fingerprint = _hmac("fingerprint", request).hex()
    # A reply may hold a new API token. Its key cannot be derived from anything that is stored.
    cipher = Fernet(urlsafe_b64encode(_hmac("reply", request)))
    while True:
        row, is_first = _claim(request, fingerprint)
        if is_first:
            break
        if row.reply:
            return HttpResponse(**json.loads(cipher.decrypt(bytes(row.reply))))
        time.sleep(POLL_SECONDS)
    mine = Submission.objects.filter(id=row.id)
    try:
        response = respond()
        if isinstance(response, HttpResponse) and _is_final(request, response):
            reply = {
                "content": response.text,
                "status": response.status_code,
                "headers": dict(response.headers),
            }
            mine.update(reply=cipher.encrypt(json.dumps(reply).encode()), at=timezone.now())
        return response
    finally:
        mine.filter(reply=b"").delete()


def _claim(request: HttpRequest, fingerprint: str) -> tuple[Submission, bool]:
    user, now = access.require(request), timezone.now()
    superseded = Q(user=user) & ~Q(fingerprint=fingerprint)
    answered = ~Q(reply=b"") & (superseded | Q(at__lt=now - REPLAY_FOR))
    Submission.objects.filter(answered | Q(at__lt=now - MAX_WAIT)).delete()
    return Submission.objects.get_or_create(fingerprint=fingerprint, defaults={"user": user})


def _is_final(request: HttpRequest, response: HttpResponse) -> bool:
    """It takes the user off the form. A form that stays, such as a connection test, may be sent again."""
    if "HX-Request" in request.headers:
        return "HX-Redirect" in response.headers
    return response.status_code < 400 and response["Content-Type"].startswith("text/html")


def _hmac(purpose: str, request: HttpRequest) -> bytes:
    files = [(file.name, file.size) for _, several in request.FILES.lists() for file in several]
    sent = json.dumps([request.user.pk, request.get_full_path(), request.POST.urlencode(), files])
    return salted_hmac(f"{__name__}.{purpose}", sent, algorithm="sha256").digest()
