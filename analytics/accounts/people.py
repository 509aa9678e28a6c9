"""Adding people and tokens, and changing what they may do."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.db import transaction
from django.http import HttpRequest

from analytics.accounts import attempts
from analytics.core.errors import InputError
from analytics.models.accounts import Role, User
from analytics.models.site import Site


def change_password(request: HttpRequest, form: PasswordChangeForm) -> None:
    update_session_auth_hash(request, form.save())
    attempts.succeeded(request, form.user.get_username())


@contextmanager
def keeping_an_admin() -> Iterator[None]:
    admins = User.objects.people().filter(role=Role.ADMIN, is_active=True)
    with transaction.atomic():
        Site.objects.select_for_update().first()  # or two admins could demote each other at once
        had_one = admins.exists()
        yield
        if had_one and not admins.exists():
            raise InputError("This is the last admin. Make somebody else an admin first.")
