"""Changes to people that reach beyond their own row."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth import SESSION_KEY, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.sessions.models import Session
from django.db import transaction
from django.http import HttpRequest

from analytics.accounts import attempts
from analytics.core.errors import InputError
from analytics.models.accounts import Role, User
from analytics.models.site import Site


def change_password(request: HttpRequest, form: PasswordChangeForm) -> None:
    update_session_auth_hash(request, form.save())
    attempts.succeeded(request, form.user.get_username())


def sign_out_everywhere(user: User) -> None:
    sessions = Session.objects.iterator()
    own = [session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) == str(user.id)]
    Session.objects.filter(pk__in=own).delete()


@contextmanager
def keeping_an_admin() -> Iterator[None]:
    admins = User.objects.people().filter(role=Role.ADMIN, is_active=True)
    with transaction.atomic():
        Site.objects.select_for_update().first()  # or two admins could demote each other at once
        had_one = admins.exists()
        yield
        if had_one and not admins.exists():
            raise InputError("This is the last admin. Make somebody else an admin first.")
