"""The limit on guessing passwords."""

import math
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from analytics.core.errors import InputError
from analytics.models.accounts import Attempt
from analytics.models.site import Site

WINDOW = timedelta(minutes=15)
# The low limit needs both name and address, so that a stranger cannot cheaply lock an admin out.
MAX_FOR_BOTH, MAX_FOR_EITHER = 10, 100


class TooMany(InputError):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        super().__init__(f"Too many wrong passwords. Try again in {math.ceil(self.seconds / 60)} min.")


@transaction.atomic
def count(request: HttpRequest, username: str) -> None:
    """Call before checking a password, so that guesses sent all at once are counted too."""
    Site.objects.select_for_update().first()
    Attempt.objects.filter(at__lte=timezone.now() - WINDOW).delete()
    name, address = _name(username), _address(request)
    _check(Q(name=name, address=address), MAX_FOR_BOTH)
    _check(Q(name=name), MAX_FOR_EITHER)
    _check(Q(address=address), MAX_FOR_EITHER)
    Attempt.objects.create(name=name, address=address)


def succeeded(request: HttpRequest, username: str) -> None:
    Attempt.objects.filter(name=_name(username), address=_address(request)).delete()


def forgive(username: str) -> None:
    Attempt.objects.filter(name=_name(username)).delete()


def _check(which: Q, limit: int) -> None:
    for attempt in Attempt.objects.filter(which).order_by("-at")[limit - 1 : limit]:
        raise TooMany(attempt.at + WINDOW - timezone.now())


def _name(username: str) -> str:
    return salted_hmac(__name__, username.casefold(), algorithm="sha256").hexdigest()


def _address(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))[:64]
